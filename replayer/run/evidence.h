/* Gathers the evidence that a replay turns out to need: first facts, and then a measurement.
 * result/measurement.h has the overview. All that can fail here does so like cltape_run_make. */
#pragma once

#include "replayer/run/run.h"

/* Set the plan and the task, and zero the rest. The task gets the measurement as an input, until
 * the evidence is released. */
typedef struct cltape_evidence {
    struct cltape_plan *plan;
    struct cltape_task *task;
    struct cltape_log *latest; /* of the latest plain run */
    struct cltape_log *masks, *explanations;
    uint64_t horizon; /* the position up to which the explanations go, or 0 for all */
    bool has_printed; /* a run has shown what the kernels print */
} cltape_evidence;

void cltape_evidence_release(struct cltape_evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_evidence, cltape_evidence_release)

/* Makes plain runs until one needs no more evidence, and returns that. Only the first dumps
 * outputs: the task is changed not to ask for that again. */
struct cltape_run *cltape_evidence_run(struct cltape_evidence *evidence,
                                       struct cltape_error *error);

/* Whether a run has judged a difference without evidence that could still be had. */
bool cltape_evidence_is_lacking(const struct cltape_evidence *evidence,
                                const struct cltape_findings *findings);

/* Takes the next step: facts, then the masks of a deep trace, and then the measurement. */
bool cltape_evidence_gather(struct cltape_evidence *evidence,
                            const struct cltape_findings *findings, struct cltape_error *error);

/* Takes the masks from another target's runs, in the place of any earlier ones. */
bool cltape_evidence_take_masks(struct cltape_evidence *evidence, struct cltape_plan *plan,
                                struct cltape_error *error);
