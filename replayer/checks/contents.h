/* The bytes in a trace: inputs are put in place, and outputs are compared. */
#pragma once

#include "replayer/engine/engine.h"

void cltape_contents_store(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_contents_check(struct cltape_engine *engine, const struct cltape_record *record);

/* Either side may have written these, so they are neither stored nor compared. A change that the
 * kernels here do not make was the host's, which puts later differences in doubt. */
void cltape_contents_contest(struct cltape_engine *engine, const struct cltape_record *record);
