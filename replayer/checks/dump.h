/* Writes outputs to files, for --dump-outputs. */
#pragma once

#include "replayer/checks/spans.h"

/* As the driver delivered it and, if that differs, as it was recorded. `start` is at its start. */
void cltape_dump_output(const struct cltape_spans *start, struct cltape_site site);
