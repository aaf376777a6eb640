/* Which calls of a trace each call needs in order to be legal, and which memory it uses.
 *
 * A call needs the calls that made and last changed its objects; a launch also needs those that set
 * its arguments. A few calls need a later one: a user event must be set, and a map should be
 * unmapped. A *selection* is a set of calls, as a flag for each call number. */
#pragma once

#include "format/base/error.h"
#include "model/state/state.h"

struct cltape_edge {
    uint32_t call, needed;
};

struct cltape_node {
    const struct cltape_function *function;
    cltape_id queue; /* that it puts a command into, or 0 */
    bool has_input;  /* it uploads bytes that the trace holds */
};

typedef struct cltape_graph {
    char *path;
    uint64_t horizon; /* from this call on, an unmap or a free is not needed merely for tidiness */
    uint64_t calls;
    GArray *nodes;    /* of cltape_node, by call number */
    GArray *edges;    /* of cltape_edge, roughly by call */
    GArray *accesses; /* of cltape_access; those of one call are together */
    bool has_allocations;

    struct cltape_memory_table *memory;
    GHashTable *creators;     /* an id table of call numbers */
    GHashTable *tickets;      /* for cltape_call_of_ticket */
    GHashTable *builders;     /* the position of a BUILD record to its call */
    GHashTable *out_of_order; /* the queues that took a command while they were out of order */
    uint64_t free_ticket, free_address; /* the trace uses neither these nor any above */
} cltape_graph;

/* Returns NULL, with the error set, if the trace cannot be read. */
struct cltape_graph *cltape_graph_create(const char *trace, uint64_t horizon,
                                         struct cltape_error *error);
void cltape_graph_destroy(struct cltape_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_graph, cltape_graph_destroy)

static inline struct cltape_node *cltape_graph_node(const struct cltape_graph *graph, uint64_t call)
{
    return &g_array_index(graph->nodes, struct cltape_node, call);
}

/* Returns a new selection of the calls from 1 to `last`. Free it with g_free. */
bool *cltape_selection_through(const struct cltape_graph *graph, uint64_t last);

/* Adds all that the selected calls need. */
void cltape_selection_complete(const struct cltape_graph *graph, bool *calls);

/* Takes out the calls that need one that is not selected. */
void cltape_selection_prune(const struct cltape_graph *graph, bool *calls);

/* Adds a call, and the earlier commands whose results can reach it. */
void cltape_selection_slice(const struct cltape_graph *graph, bool *calls, uint64_t call);

/* Adds the calls up to `last` that allocate: any memory may hold pointers to theirs. */
void cltape_selection_add_allocations(const struct cltape_graph *graph, bool *calls, uint64_t last);

/* These use a hash table that has numbers on both sides. A missing key gives 0. */
static inline uint64_t cltape_number_for(GHashTable *table, uint64_t key)
{
    return (uintptr_t)g_hash_table_lookup(table, cltape_pointer(key));
}

static inline void cltape_number_set(GHashTable *table, uint64_t key, uint64_t number)
{
    g_hash_table_insert(table, cltape_pointer(key), cltape_pointer(number));
}
