/* The parent's part of a measurement, which result/measurement.h explains. */
#pragma once

#include "replayer/run/run.h"

/* Whose results are measured: those of a replay, or those of a lock-step. */
struct cltape_measured {
    /* Makes a run with this task, and fails like cltape_run_make. */
    struct cltape_run *(*run)(void *context, const struct cltape_task *task,
                              struct cltape_error *error);
    void *context;

    struct cltape_task task; /* of the survey, without `surveys` */

    /* The cltape_math_options of the side that runs the varied kernels, and of the other one. */
    unsigned own_options, other_options;
    bool is_other_vendor; /* so pixels may be rounded otherwise when they are written */
    bool varies_expected; /* the first of those sides gives the expected bytes */
};

/* Returns the log of explanations, for CLTAPE_INPUT_EXPLANATIONS_LOG. It fails as a run does. */
struct cltape_log *cltape_measure(struct cltape_measured measured, struct cltape_error *error);
