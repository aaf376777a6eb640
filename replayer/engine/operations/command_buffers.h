/* Translates the sync points of command buffers, which each driver numbers as it likes. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Makes any call, whether or not it records into a command buffer. */
void cltape_command_buffers_run_call(struct cltape_engine *engine,
                                     struct cltape_invocation *invocation);

/* These note a new command buffer and a new sync point. They do nothing for other calls. */
void cltape_command_buffers_created(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation);
void cltape_command_buffers_bind(struct cltape_engine *engine,
                                 struct cltape_invocation *invocation);
