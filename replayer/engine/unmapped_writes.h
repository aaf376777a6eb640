/* What the program wrote to CL_MEM_USE_HOST_PTR memory without a map. A driver need not see that,
 * so where this one may differ from the recorded one in it, later differences are not its fault. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Plays any INPUT record. */
void cltape_unmapped_writes_store(struct cltape_engine *engine, const struct cltape_record *record);

#define CLTAPE_SEEMS_UNMAPPED_WRITE "the program seems to have written without a map to "

/* Plays a CONTESTED record. A change to an object's host memory that the commands here do not make
 * was the host's, which puts later differences in doubt. */
void cltape_unmapped_writes_contest(struct cltape_engine *engine,
                                    const struct cltape_record *record);
