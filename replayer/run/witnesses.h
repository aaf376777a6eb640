/* Witnesses are other targets that replay the same trace, to settle what the target under test
 * cannot say of itself. They are looked for only when a verdict needs one.
 *
 * They are those that --witness names, the target's own driver without any experiment, and the
 * drivers that are installed here. An installed one is used only on a CPU, or if it is the build
 * that gave the trace's results: nobody expects a replay to run on a GPU that was not named. */
#pragma once

#include "replayer/run/evidence.h"

#define CLTAPE_WITNESS_ADVICE                                                                \
    "Name the recorded driver or one of another family with --witness, install one such as " \
    "rusticl or Oclgrind, or bless the trace on a good device"

struct cltape_witness {
    struct cltape_plan *plan;
    struct cltape_task task;         /* for a plain replay */
    struct cltape_evidence evidence; /* for that task */
    struct cltape_run *run;          /* the one whose printf text is compared, or NULL */
    char *title;
    bool is_named;       /* by the user */
    bool is_reference;   /* as for cltape_plan_is_reference */
    bool is_independent; /* that, or of another family than the target */

    struct cltape_device_list *device_list;
    struct cltape_replay_options options;
};

/* Set the plan, and zero the list. */
typedef struct cltape_witnesses {
    const struct cltape_plan *plan; /* the target's */
    GPtrArray *list;
    struct cltape_plan *refuter; /* of the one that has shown the target to lose writes; or NULL */
} cltape_witnesses;

void cltape_witnesses_release(struct cltape_witnesses *witnesses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_witnesses, cltape_witnesses_release)

/* Returns all that can run, as cltape_witness: named ones first, then those whose word counts most.
 * It fails only if a named one cannot be used. */
const GPtrArray *cltape_witnesses_list(struct cltape_witnesses *witnesses,
                                       struct cltape_error *error);

/* Whether the plan runs on the very build that gave the trace's results, with the same settings and
 * sources. `findings` are those of one of its runs, or NULL before the first. */
bool cltape_plan_is_reference(const struct cltape_plan *plan,
                              const struct cltape_findings *findings);

/* Whether their drivers are releases or builds of one implementation. */
bool cltape_plans_share_family(const struct cltape_plan *first, const struct cltape_plan *second);
