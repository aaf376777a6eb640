/* A driver that the sandbox keeps from working must not be blamed for it. */
#pragma once

#include "replayer/plan/options.h"
#include "replayer/sandbox/sandbox.h"

/* Whether a kernel of our own builds and runs on these devices, confined as a replay with these
 * options would be. */
bool cltape_canary_runs(const struct cltape_confinement *confinement,
                        const struct cltape_replay_options *options);

/* Whether a kernel of our own runs on these devices outside the sandbox, but not inside. The answer
 * is kept with the first device. `timeout` is the user's, or 0. */
bool cltape_sandbox_hinders(const struct cltape_confinement *confinement, double timeout);
