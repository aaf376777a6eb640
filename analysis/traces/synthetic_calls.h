/* Calls that a new trace gets although the program never made them. */
#pragma once

#include "analysis/traces/composer.h"
#include "model/graph/graph.h"

struct cltape_synthetic_calls {
    struct cltape_composer *composer;
    const struct cltape_graph *graph;
    uint64_t tickets, host_bytes; /* that have been handed out */
};

/* These give the new call's number. */
uint64_t cltape_synthetic_finish(struct cltape_synthetic_calls *synthetic, cltape_id queue);

/* A blocking transfer of a whole object: a write of `contents`, or with NULL a read. A read's
 * OUTPUT holds zeroes until the trace is blessed. */
uint64_t cltape_synthetic_transfer(struct cltape_synthetic_calls *synthetic, cltape_id queue,
                                   const struct cltape_memory *memory, GBytes *contents);

/* Makes a CREATE_MEM call that is about to be entered begin with these contents. */
void cltape_synthetic_initialise(struct cltape_synthetic_calls *synthetic,
                                 struct cltape_call *creation, GBytes *contents);
