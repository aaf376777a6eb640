/* Replays a trace until its verdict is sure. A difference is a mismatch only if it comes again, and
 * if uninitialised memory does not explain it. */
#pragma once

#include "replayer/run/witnesses.h"

/* Returns the final findings, with the log of the run that they come from. The results of calls
 * and the dumps are kept from the first run only, and the job stops asking for them. It fails like
 * cltape_attempt_make. */
struct cltape_attempt *cltape_replay_confirmed(struct cltape_job *job,
                                               struct cltape_witnesses *witnesses,
                                               struct cltape_error *error);

/* Whether two runs ended alike, and computed the same on the way. */
bool cltape_findings_agree(const struct cltape_findings *first,
                           const struct cltape_findings *second);
