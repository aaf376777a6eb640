/* Tells a device that cannot do what the recorded one did from a driver that gets it wrong. */
#pragma once

#include "replayer/engine/invocation.h"

/* For a call whose status differs: what the target lacks, or NULL if it should have done the same.
 * Free it. */
char *cltape_limits_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);

/* For a command that failed when recorded: whether that may have been for a limit of that device.
 * Then it is left out, since here it could run and change memory. */
bool cltape_limits_excuse_command(struct cltape_engine *engine,
                                  const struct cltape_invocation *invocation);
