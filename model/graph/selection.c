#include "model/graph/selection.h"

bool *cltape_selection_through(const struct cltape_graph *graph, uint64_t last)
{
    bool *calls = g_new0(bool, graph->calls + 1);
    memset(calls + 1, true, MIN(last, graph->calls));
    return calls;
}

/* Nearly all edges lead backwards, so one sweep in the right direction does nearly all. */
static void spread(const struct cltape_graph *graph, bool *calls, bool adds)
{
    guint count = graph->edges->len;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = 0; i < count; i++) {
            struct cltape_edge edge =
                g_array_index(graph->edges, struct cltape_edge, adds ? count - 1 - i : i);
            if (calls[edge.call] && !calls[edge.needed]) {
                calls[adds ? edge.needed : edge.call] = adds;
                has_changed = true;
            }
        }
    }
}

void cltape_selection_complete(const struct cltape_graph *graph, bool *calls)
{
    spread(graph, calls, true);
}

void cltape_selection_prune(const struct cltape_graph *graph, bool *calls)
{
    spread(graph, calls, false);
}

/* A kernel may follow a pointer from any allocation to any other, so they all count as one. */
static void *storage_key(const struct cltape_graph *graph, const struct cltape_access *access)
{
    cltape_id storage = cltape_memory_table_storage(graph->memory, access->object);
    return cltape_pointer(cltape_id_type(storage) == CLTAPE_ALLOCATION ? CLTAPE_ALLOCATION
                                                                       : storage);
}

void cltape_selection_slice(const struct cltape_graph *graph, bool *calls, uint64_t call)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    const struct cltape_access *accesses = (const void *)graph->accesses->data;
    calls[call] = true;
    for (guint end = graph->accesses->len, begin; end > 0; end = begin) {
        bool *is_kept = &calls[accesses[end - 1].call];
        for (begin = end; begin > 0 && accesses[begin - 1].call == accesses[end - 1].call; begin--)
            *is_kept |= accesses[begin - 1].writes &&
                        g_hash_table_contains(wanted, storage_key(graph, &accesses[begin - 1]));
        for (guint i = begin; *is_kept && i < end; i++)
            g_hash_table_add(wanted, storage_key(graph, &accesses[i]));
    }
}

void cltape_selection_add_allocations(const struct cltape_graph *graph, bool *calls, uint64_t last)
{
    for (uint64_t call = 1; call <= last; call++)
        calls[call] |= cltape_graph_node(graph, call)->function->operation == CLTAPE_OP_ALLOCATE;
}
