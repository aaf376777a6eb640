/* Checks an output of which the trace has only a hash for each chunk. */
#pragma once

#include "replayer/engine/checks/spans.h"

/* Another hash is a mismatch only where nothing in the chunk could rightly differ. */
void cltape_hashes_check(const struct cltape_spans *start, struct cltape_site site);

/* Returns why another hash of bytes with this writer would prove nothing, or NULL. */
const char *cltape_hashes_doubt(const struct cltape_engine *engine,
                                const struct cltape_writer *writer);
