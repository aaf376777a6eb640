/* What the program wrote to CL_MEM_USE_HOST_PTR memory without a map. A driver need not see that,
 * so where this one may differ from the recorded one in it, later differences are not its fault. */
#pragma once

#include "replayer/engine/engine.h"

/* Plays any INPUT record. */
void cltape_unmapped_writes_store(struct cltape_engine *engine, const struct cltape_record *record);
