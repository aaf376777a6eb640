/* Looks for a difference that shows only in what the program read, in replays in which no command
 * is awaited or corrected. That is a race, or rounding that piles up. */
#pragma once

#include "analysis/faults/diff.h"

/* Leaves `found` as it is if the outputs agree. Returns false if the session fails. */
bool cltape_compare_outputs(struct cltape_session *session, struct cltape_pair pair, bool is_exact,
                            struct cltape_divergence *found);

/* Looks again at an output that was unlike the recording on the bad target alone, although the
 * targets agreed in a later run. If the next run gets it right, that was no rounding at the edge of
 * the tolerance, and it is reported as unstable. Returns false if the session fails. */
bool cltape_recheck_output(struct cltape_session *session, struct cltape_pair pair,
                           const struct cltape_outcome *wrong, bool is_exact,
                           struct cltape_divergence *found);
