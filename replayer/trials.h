/* Replays a trace, and holds the trials of checks/evidence.h before calling a wrong byte a
 * mismatch. */
#pragma once

#include "replayer/attempt.h"

/* Fails like cltape_attempt_make. */
bool cltape_trials_hold(struct cltape_job *job, struct cltape_findings *findings,
                        struct cltape_error *error);
