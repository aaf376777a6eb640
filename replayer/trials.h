/* Replays a trace. Before a difference is called a mismatch, the trials of checks/evidence.h are
 * held, and it must have come twice. */
#pragma once

#include "replayer/attempt.h"

/* Results and outputs are kept from the first attempt only, and the job stops asking for them.
 * Fails like cltape_attempt_make. */
bool cltape_trials_hold(struct cltape_job *job, struct cltape_findings *findings,
                        struct cltape_error *error);

/* Whether two runs ended alike, and computed the same on the way. */
bool cltape_findings_agree(const struct cltape_findings *first,
                           const struct cltape_findings *second);
