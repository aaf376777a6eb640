/* Judges an output that is not byte for byte as recorded. What is no fault is taken out in turn:
 * pointers to allocations, rounding, and what the current trial lets pass. */
#pragma once

#include "replayer/checks/tally.h"
#include "replayer/engine/engine.h"

/* Zero it, set the first two, and make the scale of the whole output. */
struct cltape_comparison {
    struct cltape_engine *engine;
    struct cltape_site site; /* the call that delivered the bytes */
    struct cltape_scale scale;
    struct cltape_tally tally;
};

/* False if the piece's bytes differ from the recorded ones, pointers aside. */
bool cltape_comparison_add(struct cltape_comparison *comparison, const struct cltape_piece *piece);

/* Ends the replay if anything was wrong. */
void cltape_comparison_finish(struct cltape_comparison *comparison);
