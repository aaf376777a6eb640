/* Calls that a new trace gets although the program never made them. */
#pragma once

#include "analysis/traces/composer.h"
#include "model/graph/graph.h"

struct cltape_synthetic_calls {
    struct cltape_composer *composer;
    const struct cltape_graph *graph;
    uint64_t tickets, host_bytes; /* that have been handed out */
};

/* Adds a clFinish, and returns its number. */
uint64_t cltape_synthetic_finish(struct cltape_synthetic_calls *synthetic, cltape_id queue);

/* Adds a blocking transfer of a whole object, and returns its number. It writes `contents`, or
 * reads if that is NULL. A read's OUTPUT holds zeroes until the trace is blessed. */
uint64_t cltape_synthetic_transfer(struct cltape_synthetic_calls *synthetic, cltape_id queue,
                                   const struct cltape_memory *memory, GBytes *contents);

/* Changes a CREATE_MEM call that is about to be entered, so that its object begins with these
 * contents. */
void cltape_synthetic_initialise(struct cltape_synthetic_calls *synthetic,
                                 struct cltape_call *creation, GBytes *contents);
