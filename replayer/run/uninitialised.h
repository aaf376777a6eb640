/* The parent's part of the check for uninitialised memory, which result/fills.h explains. All that
 * can fail here does so like cltape_run_make. */
#pragma once

#include "replayer/run/witnesses.h"

/* Runs of one trace on one target, of which each may read the logs of those before it. */
typedef struct cltape_fill_runs {
    struct cltape_plan *plan;
    struct cltape_task *task; /* to which each run adds its fill */
    struct cltape_error *error;
    struct cltape_log *logs[CLTAPE_INPUT_LOG_COUNT]; /* NULL until there is such a run */
} cltape_fill_runs;

void cltape_fill_runs_release(struct cltape_fill_runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_fill_runs, cltape_fill_runs_release)

/* Makes a run, and keeps its log if a later stage reads that. */
struct cltape_run *cltape_fill_run(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                   struct cltape_fill_plan plan);

/* Makes a run that goes only as far as one output, to learn that output's digest. */
struct cltape_run *cltape_fill_probe(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                     uint64_t output, uint64_t filled_objects);

/* `plain` is the last of `runs`, and ended at an output that uninitialised memory may explain. This
 * gives it the final findings, and the log that goes with them. */
bool cltape_uninitialised_judge(struct cltape_fill_runs *runs, struct cltape_witnesses *witnesses,
                                struct cltape_run *plain);
