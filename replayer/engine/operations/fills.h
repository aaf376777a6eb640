/* Fills new objects, and notices which commands get uninitialised memory; see result/fills.h. */
#pragma once

#include "replayer/engine/operations/memory_refs.h"

/* Puts the run's fill, if it has one, into a new object that has no contents of its own. */
void cltape_fills_apply(struct cltape_engine *engine, struct cltape_memory_ref ref);

/* Notes whether any of the bytes that a launch or a copy gets is uninitialised. Call it before the
 * command is noted as the writer of anything. `kernel` is NULL for a copy. */
void cltape_fills_note_use(struct cltape_engine *engine, const struct cltape_place *place,
                           const char *kernel);
