/* Copies whole outputs into the log, for --dump-outputs and for a report. `start` is always a walk
 * that is at the output's start. */
#pragma once

#include "replayer/engine/checks/spans.h"

/* Logs the output as the driver delivered it, if the task dumps outputs. */
void cltape_output_dump(const struct cltape_spans *start, struct cltape_site site);

/* Returns a copy for a report, or NULL if none is wanted or the output is too large. Take it before
 * any differing byte is replaced with the recorded one. Unref it. */
GBytes *cltape_mismatch_data_copy(const struct cltape_spans *start, struct cltape_site site);

/* Logs such a copy, which may be NULL, once the output has turned out to be wrong. */
void cltape_mismatch_data_log(const struct cltape_engine *engine, struct cltape_site site,
                              GBytes *copy);
