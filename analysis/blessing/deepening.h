/* Makes a blessed trace deep: it gets what each launch does on the target that blessed it.
 *
 * The trace is replayed with each fill of replayer/result/fills.h. Words that change from run to
 * run are masked, so that no replay compares them. */
#pragma once

#include "replayer/plan/plan.h"

/* Rewrites the setup's trace in place. If a run does not get to its end, the file stays as it is
 * and `*reason` says why. Free it. */
bool cltape_deepen(struct cltape_replay_setup setup, char **reason, struct cltape_error *error);
