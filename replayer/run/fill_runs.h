/* The parent's side of the runs that checks/fills.h describes. */
#pragma once

#include "replayer/run/run.h"

/* Runs of one trace on one target, which share their logs. */
typedef struct cltape_fill_runs {
    struct cltape_job *job;
    struct cltape_error *error;
    FILE *logs[CLTAPE_LOG_COUNT]; /* each is made when first needed */
} cltape_fill_runs;

void cltape_fill_runs_release(struct cltape_fill_runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_fill_runs, cltape_fill_runs_release)

/* The logs that the stage writes are emptied first. Fails like cltape_attempt_make. */
struct cltape_attempt *cltape_fill_run(struct cltape_fill_runs *runs, struct cltape_fill_plan plan);

/* The same, for a run that only goes as far as the output at `position` and logs nothing. */
struct cltape_attempt *cltape_fill_probe(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                         uint64_t position, uint64_t filled_objects);
