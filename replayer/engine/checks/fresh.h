/* Fresh memory in a worker: filling it, and noticing who gets it. See fills.h. */
#pragma once

#include "replayer/engine/operations/effects.h"

/* For a new object with no contents of its own. */
void cltape_fresh_fill(struct cltape_engine *engine, struct cltape_memory_ref ref);

/* For bytes that a launch or a copy gets, before it is noted as the writer of anything. `kernel` is
 * NULL for a copy. */
void cltape_fresh_expose(struct cltape_engine *engine, const struct cltape_place *place,
                         const char *kernel);
