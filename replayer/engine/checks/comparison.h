/* Judges an output that is not byte for byte as recorded. What is no fault is taken out in turn:
 * pointers to allocations, rounding, and what fills.h lets pass. */
#pragma once

#include "replayer/compare/tally.h"
#include "replayer/engine/checks/spans.h"

struct cltape_comparison {
    struct cltape_engine *engine;
    struct cltape_site site; /* the call that delivered the bytes */
    struct cltape_scale scale;
    struct cltape_tally tally;
};

/* `walk` is at the output's start. Free it with g_free. */
struct cltape_comparison *cltape_comparison_begin(struct cltape_spans walk,
                                                  struct cltape_site site);

/* False if the piece's bytes differ from the recorded ones, pointers aside. */
bool cltape_comparison_add(struct cltape_comparison *comparison, const struct cltape_piece *piece);

/* Ends the replay if anything was wrong. */
void cltape_comparison_finish(struct cltape_comparison *comparison);

/* Compares the bytes with the walk's reference, and ends nothing. If they differ, `outcome` says
 * how. */
bool cltape_differs_from_reference(struct cltape_spans walk, struct cltape_site site,
                                   bool tolerates, struct cltape_outcome *outcome);
