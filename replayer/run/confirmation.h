/* Replays a trace until its verdict is sure. A difference is a mismatch only if it comes again, and
 * if uninitialised memory does not explain it. */
#pragma once

#include "replayer/run/witnesses.h"

/* Returns a run with the final findings, and the log and the text that go with them. Only the first
 * run keeps the results of calls, which go to `*results`, or dumps outputs: the task is changed to
 * ask for neither again. It fails like cltape_run_make. */
struct cltape_run *cltape_replay_confirmed(struct cltape_plan *plan, struct cltape_task *task,
                                           GArray **results, struct cltape_witnesses *witnesses,
                                           struct cltape_error *error);

/* Whether two runs ended alike, and computed the same on the way. */
bool cltape_findings_agree(const struct cltape_findings *first,
                           const struct cltape_findings *second);
