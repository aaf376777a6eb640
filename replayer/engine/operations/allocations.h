/* Making and freeing SVM and USM allocations. memory/addresses.h keeps them. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_allocations_created(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* A free does not wait for commands, and here they may be slower than they were. So it is made once
 * all are complete, and deferred while a user event is blocking. */
void cltape_allocations_free(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_allocations_freed(struct cltape_engine *engine, struct cltape_invocation *invocation);
