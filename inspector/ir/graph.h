/* A directed graph in which each node has all the marks of the nodes that lead to it. Any pointer
 * can be a node, and edges and marks may be added in any order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    CLTAPE_IR_SET_WORDS = 4,
    CLTAPE_IR_SET_SIZE = 64 * CLTAPE_IR_SET_WORDS
};

struct cltape_ir_set {
    uint64_t words[CLTAPE_IR_SET_WORDS];
};

struct cltape_ir_set cltape_ir_set_of(unsigned member);
bool cltape_ir_set_has(struct cltape_ir_set set, unsigned member);
bool cltape_ir_sets_meet(struct cltape_ir_set first, struct cltape_ir_set second);

static inline bool cltape_ir_set_is_empty(struct cltape_ir_set set)
{
    return !cltape_ir_sets_meet(set, set);
}

/* Returns whether the set has grown. */
bool cltape_ir_set_add(struct cltape_ir_set *set, struct cltape_ir_set more);

/* Removes the least member and gives it, unless the set is empty. */
bool cltape_ir_set_take(struct cltape_ir_set *set, unsigned *member);

struct cltape_ir_graph *cltape_ir_graph_create(void);
void cltape_ir_graph_destroy(struct cltape_ir_graph *graph);

void cltape_ir_graph_connect(struct cltape_ir_graph *graph, const void *from, const void *to);
void cltape_ir_graph_mark(struct cltape_ir_graph *graph, const void *node,
                          struct cltape_ir_set marks);
struct cltape_ir_set cltape_ir_graph_marks(const struct cltape_ir_graph *graph, const void *node);
