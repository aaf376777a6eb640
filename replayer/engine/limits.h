/* Tells a device that cannot do what the recorded one did from a driver that gets it wrong. */
#pragma once

#include "replayer/engine/invocation.h"

/* For a call whose status differs: what the target lacks, or NULL if it should have done the same.
 */
const char *cltape_limits_explain(const struct cltape_engine *engine,
                                  const struct cltape_invocation *invocation);
