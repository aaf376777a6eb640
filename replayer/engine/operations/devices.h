/* Sub-devices. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Where a device does not divide as the recorded one did, all of it stands in for each part. */
void cltape_contexts_create_sub_devices(struct cltape_engine *engine,
                                        struct cltape_invocation *invocation);
