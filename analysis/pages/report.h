/* Writes one HTML page about a replay, to attach to a bug. */
#pragma once

#include "analysis/check/result.h"
#include "replayer/run/replay.h"

/* What is known beyond the replay. Each may be NULL. */
struct cltape_report_extras {
    const struct cltape_check *check; /* of the launch that differs */
    const char *conclusion;           /* of a triage */
    const GPtrArray *evidence;        /* its sentences */
};

/* The replay must have kept its mismatch data. Returns NULL if the trace cannot be read. */
GString *cltape_report_create(const struct cltape_prescan *prescan,
                              const struct cltape_replay *replay,
                              const struct cltape_report_extras *extras,
                              struct cltape_error *error);
