/* Replays a trace until its verdict is sure. A difference is a mismatch only if it comes again, and
 * if fresh memory does not explain it. */
#pragma once

#include "replayer/run/witnesses.h"

/* Results and outputs are kept from the first attempt only, and the job stops asking for them.
 * Fails like cltape_attempt_make. */
bool cltape_replay_confirmed(struct cltape_job *job, struct cltape_witnesses *witnesses,
                             struct cltape_findings *findings, struct cltape_error *error);

/* Whether two runs ended alike, and computed the same on the way. */
bool cltape_findings_agree(const struct cltape_findings *first,
                           const struct cltape_findings *second);
