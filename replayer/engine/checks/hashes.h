/* Checks an output of which the trace has only a hash for each chunk. */
#pragma once

#include "replayer/engine/checks/spans.h"

/* Another hash is a mismatch only where nothing in the chunk could rightly differ. If rounding,
 * padding, pointers or uninitialised bytes could explain it, the replay is inconclusive. */
void cltape_hashes_check(const struct cltape_spans *output, struct cltape_site site);
