#include "inspector/ir/graph.h"

#include <glib.h>

/* Nodes and edges are known by their indices. Index 0 of each array stands for none. */
struct graph_node {
    struct cltape_ir_set marks;
    guint first_edge;
};

struct graph_edge {
    guint target, next;
};

struct cltape_ir_graph {
    GHashTable *indices;
    GArray *nodes, *edges;
    GArray *due; /* the nodes whose new marks have yet to be passed on */
};

struct cltape_ir_set cltape_ir_set_of(unsigned member)
{
    struct cltape_ir_set set = {0};
    set.words[member / 64] = UINT64_C(1) << member % 64;
    return set;
}

bool cltape_ir_set_has(struct cltape_ir_set set, unsigned member)
{
    return set.words[member / 64] >> member % 64 & 1;
}

bool cltape_ir_sets_meet(struct cltape_ir_set first, struct cltape_ir_set second)
{
    uint64_t shared = 0;
    for (size_t i = 0; i < CLTAPE_IR_SET_WORDS; i++)
        shared |= first.words[i] & second.words[i];
    return shared;
}

bool cltape_ir_set_add(struct cltape_ir_set *set, struct cltape_ir_set more)
{
    uint64_t added = 0;
    for (size_t i = 0; i < CLTAPE_IR_SET_WORDS; i++) {
        added |= more.words[i] & ~set->words[i];
        set->words[i] |= more.words[i];
    }
    return added;
}

bool cltape_ir_set_take(struct cltape_ir_set *set, unsigned *member)
{
    for (unsigned i = 0; i < CLTAPE_IR_SET_WORDS; i++) {
        if (set->words[i]) {
            *member = 64 * i + (unsigned)__builtin_ctzll(set->words[i]);
            set->words[i] &= set->words[i] - 1;
            return true;
        }
    }
    return false;
}

struct cltape_ir_graph *cltape_ir_graph_create(void)
{
    struct cltape_ir_graph *graph = g_new(struct cltape_ir_graph, 1);
    *graph = (struct cltape_ir_graph){
        .indices = g_hash_table_new(NULL, NULL),
        .nodes = g_array_set_size(g_array_new(false, true, sizeof(struct graph_node)), 1),
        .edges = g_array_set_size(g_array_new(false, true, sizeof(struct graph_edge)), 1),
        .due = g_array_new(false, false, sizeof(guint)),
    };
    return graph;
}

void cltape_ir_graph_destroy(struct cltape_ir_graph *graph)
{
    g_hash_table_unref(graph->indices);
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    g_array_unref(graph->due);
    g_free(graph);
}

static struct graph_node *node_at(const struct cltape_ir_graph *graph, guint index)
{
    return &g_array_index(graph->nodes, struct graph_node, index);
}

static guint add_node(struct cltape_ir_graph *graph, const void *node)
{
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(graph->indices, node));
    if (!index) {
        index = graph->nodes->len;
        g_array_set_size(graph->nodes, index + 1);
        g_hash_table_insert(graph->indices, (void *)node, GUINT_TO_POINTER(index));
    }
    return index;
}

/* A node that already has these marks has passed them on before. */
static void spread(struct cltape_ir_graph *graph, guint first, struct cltape_ir_set marks)
{
    if (cltape_ir_set_add(&node_at(graph, first)->marks, marks))
        g_array_append_val(graph->due, first);
    while (graph->due->len) {
        guint index = g_array_index(graph->due, guint, graph->due->len - 1);
        g_array_set_size(graph->due, graph->due->len - 1);
        for (guint i = node_at(graph, index)->first_edge; i;) {
            struct graph_edge edge = g_array_index(graph->edges, struct graph_edge, i);
            if (cltape_ir_set_add(&node_at(graph, edge.target)->marks, marks))
                g_array_append_val(graph->due, edge.target);
            i = edge.next;
        }
    }
}

void cltape_ir_graph_connect(struct cltape_ir_graph *graph, const void *from, const void *to)
{
    guint target = add_node(graph, to);
    struct graph_node *source = node_at(graph, add_node(graph, from));
    struct graph_edge edge = {target, source->first_edge};
    source->first_edge = graph->edges->len;
    g_array_append_val(graph->edges, edge);
    spread(graph, target, source->marks);
}

void cltape_ir_graph_mark(struct cltape_ir_graph *graph, const void *node,
                          struct cltape_ir_set marks)
{
    spread(graph, add_node(graph, node), marks);
}

struct cltape_ir_set cltape_ir_graph_marks(const struct cltape_ir_graph *graph, const void *node)
{
    return node_at(graph, GPOINTER_TO_UINT(g_hash_table_lookup(graph->indices, node)))->marks;
}
