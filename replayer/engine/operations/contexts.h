/* Contexts and sub-devices, on the target's devices. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_contexts_describe(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_contexts_create(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Where a device does not divide as the recorded one did, the whole of it serves as each part. */
void cltape_contexts_create_sub_devices(struct cltape_engine *engine,
                                        struct cltape_invocation *invocation);
