/* Tells a device that cannot do what another one did from a driver that gets it wrong.
 *
 * An error code alone excuses nothing. The call must ask for more than the device that refused it
 * says it has, whether that is the target or the recorded device. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* For a call whose status differs: the limit that explains why, or NULL. Free it. */
char *cltape_limits_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);

/* For a command that failed when recorded: whether to leave it out, because a limit of that device
 * stopped it, and here it would run and change memory. */
bool cltape_limits_leave_out(struct cltape_engine *engine,
                             const struct cltape_invocation *invocation);
