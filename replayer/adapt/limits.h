/* Tells a device that cannot do what another one did from a driver that gets it wrong.
 *
 * An error code alone excuses nothing. The call must ask for more than the device that refused it
 * says it has, or for an optional feature, whether that is the target or the recorded device. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Returns the limit that explains why a call's status differs, or NULL. The caller frees it. */
char *cltape_limits_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);

/* Whether to leave out a command that failed when recorded, because a limit of that device
 * stopped it, and here it would run and change memory. */
bool cltape_limits_leave_out(struct cltape_engine *engine,
                             const struct cltape_invocation *invocation);

/* Ends the replay as unsupported if a launch in an imitated command buffer has failed for a limit.
 * The recorded call names no kernel, so cltape_limits_explain could not tell that. */
void cltape_limits_check_listed_launch(const struct cltape_request *launch);
