/* Retaining and releasing objects.
 *
 * A program can get away with using an object after its last release, while an unfinished command
 * keeps it alive. Timing differs here, so that release is deferred until the last use. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_references_retained(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_references_release(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Makes the releases that were deferred until the current record. */
void cltape_references_release_due(struct cltape_engine *engine);
