/* SVM and USM allocations. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_allocations_created(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Freeing does not wait for commands, and here they may be slower than they were. So it is done
 * when all are complete, which has to be later if there is a gate. */
void cltape_allocations_free(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_allocations_freed(struct cltape_engine *engine, struct cltape_invocation *invocation);
