/* Contexts, on the devices that stand in for the recorded ones. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_contexts_describe(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_contexts_create(struct cltape_engine *engine, struct cltape_invocation *invocation);
