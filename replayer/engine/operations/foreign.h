/* Objects that the program shared with another API, such as OpenGL, replay as plain ones. What the
 * other API put in them comes from the trace's snapshots. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_foreign_create(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_foreign_created(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Enqueues a marker in the place of an acquire or a release. */
void cltape_foreign_enqueue_marker(struct cltape_engine *engine,
                                   struct cltape_invocation *invocation);

/* Waits for all that such a call follows, as the recorder did before its snapshot. */
void cltape_foreign_await_dependencies(struct cltape_engine *engine,
                                       const struct cltape_call *call);
