/* Checks an output of which the trace has only a hash for each chunk. */
#pragma once

#include "replayer/engine/checks/spans.h"

void cltape_hashes_check(const struct cltape_spans *output, struct cltape_site site);
