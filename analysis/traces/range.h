/* Plans a cut that keeps a range of calls.
 *
 * Before the range comes its *opening*: the earlier calls that made the objects which it uses, with
 * a snapshot for their contents. An earlier command is there only as a mapping that is still open,
 * or as a marker that gives its event.
 *
 * A range cannot begin or end just anywhere. It grows until no call is open in another thread, no
 * command waits for a user event, and no write takes its bytes from a read that is left out. */
#pragma once

#include "model/graph/graph.h"

typedef struct cltape_range_plan {
    uint64_t first, last;
    uint64_t begin, end; /* the positions of its first record and of its last */
    bool *calls;         /* the selection, with the opening */
    bool *markers;       /* the calls of the opening that become markers */
    GArray *objects;     /* the ids that need a snapshot */
    GHashTable *queues;  /* such an id to a queue of its context, if there is one */
} cltape_range_plan;

/* The graph's horizon must be 0, and it loses the edges that markers do not need. Returns NULL,
 * with the error set, if the trace cannot be read. */
struct cltape_range_plan *cltape_range_plan_create(struct cltape_graph *graph, uint64_t first,
                                                   uint64_t last, struct cltape_error *error);
void cltape_range_plan_destroy(struct cltape_range_plan *range);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_range_plan, cltape_range_plan_destroy)
