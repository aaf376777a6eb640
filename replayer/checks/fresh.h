/* Fresh memory in the trials of evidence.h: filling it, and deciding which holes to believe.
 *
 * Bytes that stay as they were may be the program's business, or those of a write or a launch that
 * the driver dropped. A hole is believed only if the program never wrote it before a kernel got it,
 * and that kernel was seen to do something. */
#pragma once

#include "replayer/operations/effects.h"

void cltape_fresh_init(struct cltape_engine *engine);

/* For a new object with no contents of its own. */
void cltape_fresh_fill(struct cltape_engine *engine, struct cltape_holder holder);

/* For a launch that is about to be enqueued. */
void cltape_fresh_prepare(struct cltape_engine *engine, const struct cltape_use *uses,
                          size_t count);

/* For a launch that has been enqueued, before it is noted as the writer of anything. */
void cltape_fresh_expose(struct cltape_engine *engine, const struct cltape_use *uses, size_t count);

/* For bytes that the program uses as they are. */
void cltape_fresh_believe(struct cltape_engine *engine, const struct cltape_place *place);
