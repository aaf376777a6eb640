/* Writes one HTML page about a replay, to attach to a bug. */
#pragma once

#include "analysis/check/result.h"
#include "replayer/run/replay.h"

/* The replay must have kept its mismatch data. `check` is that of the launch that differs, or NULL.
 * Returns NULL if the trace cannot be read. */
GString *cltape_report_create(const struct cltape_prescan *prescan,
                              const struct cltape_replay *replay, const struct cltape_check *check,
                              struct cltape_error *error);
