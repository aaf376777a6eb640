/* What each call of a trace needs in order to be legal, and which memory it uses. */
#pragma once

#include "format/base/error.h"
#include "format/call/record.h"

#include <glib.h>

struct cltape_edge {
    uint32_t call, needed;
};

struct cltape_access {
    uint32_t call;
    bool writes;
    cltape_id object; /* a mem object or an allocation */
};

struct cltape_node {
    const struct cltape_function *function;
    cltape_id queue; /* that it puts a command into, or 0 */
    bool has_input;
};

typedef struct cltape_graph {
    char *path;
    uint64_t horizon; /* no call needs a later one than this merely for tidiness */
    uint64_t calls;
    GArray *nodes;    /* by call number */
    GArray *edges;    /* roughly by call */
    GArray *accesses; /* a call's are together */
    bool has_allocations;

    GHashTable *creators;               /* an id table of call numbers */
    GHashTable *memories;               /* id to cltape_memory */
    GHashTable *tickets;                /* to the first call with it */
    GHashTable *builders;               /* the position of a BUILD record to its call */
    GHashTable *out_of_order;           /* queues */
    uint64_t free_ticket, free_address; /* these and all above are not used */
} cltape_graph;

struct cltape_graph *cltape_graph_create(const char *trace, uint64_t horizon,
                                         struct cltape_error *error);
void cltape_graph_destroy(struct cltape_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_graph, cltape_graph_destroy)

static inline struct cltape_node *cltape_graph_node(const struct cltape_graph *graph, uint64_t call)
{
    return &g_array_index(graph->nodes, struct cltape_node, call);
}

/* NULL if the trace does not describe it. */
const struct cltape_memory *cltape_graph_memory(const struct cltape_graph *graph, cltape_id object);

/* The object that owns its bytes. */
cltape_id cltape_graph_storage(const struct cltape_graph *graph, cltape_id object);

/* For tables with numbers on both sides; 0 if there is none. */
static inline uint64_t cltape_number_for(GHashTable *table, uint64_t key)
{
    return (uintptr_t)g_hash_table_lookup(table, cltape_pointer(key));
}

static inline void cltape_number_set(GHashTable *table, uint64_t key, uint64_t number)
{
    g_hash_table_insert(table, cltape_pointer(key), cltape_pointer(number));
}
