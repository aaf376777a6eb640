/* Writes one HTML page about a replay, to attach to a bug. */
#pragma once

#include "replayer/run/replay.h"

/* The replay must have kept its mismatch data. Returns NULL if the trace cannot be read. */
GString *cltape_report_create(const struct cltape_prescan *prescan,
                              const struct cltape_replay *replay, struct cltape_error *error);
