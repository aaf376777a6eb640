/* A plan is all that is settled about a trace on a target before anything runs: what the trace
 * needs, the user's options, which device replays each recorded one and under which rules, and the
 * programs that come from elsewhere.
 *
 * A verdict may take many runs of one plan (run/run.h). They differ only in their task (task.h),
 * and none of them changes the plan: each worker gets a copy of it. */
#pragma once

#include "model/prescan/prescan.h"
#include "replayer/plan/options.h"
#include "replayer/result/findings.h"
#include "replayer/targets/pairing.h"

/* A plan is made from these, which must outlive it. */
struct cltape_replay_setup {
    struct cltape_prescan *prescan;
    struct cltape_device_list *device_list;
    const struct cltape_replay_options *options;
};

typedef struct cltape_plan {
    struct cltape_prescan *prescan;
    const struct cltape_replay_options *options;

    struct cltape_pairing *pairings;
    size_t pairing_count;            /* 0 if the target cannot run anything */
    struct cltape_pairing *fallback; /* follows the others in their array; or NULL */

    GHashTable *replacements; /* cltape_replacement by program id; or NULL */
    char *rebuild_failure;    /* why --programs-from may have given no binary; or NULL */

    /* A worker's copy lacks the rest. */
    const struct cltape_target *target;
    struct cltape_findings *findings; /* of the planning; with no pairings, they say why */
    GPtrArray *stored_rules;          /* the trace's own */
    struct cltape_varied_texts {
        GPtrArray *texts; /* what varied runs print, once a text has needed that */
        char *obstacle;   /* why they cannot be had */
    } varied_texts;
    struct cltape_arena arena;
} cltape_plan;

/* Chooses the devices, their rules and the replaced programs. It fails only for a bad
 * --replace-program or --fallback. To run a plan, make it with cltape_plan_prepare instead. */
struct cltape_plan *cltape_plan_create(struct cltape_replay_setup setup,
                                       struct cltape_error *error);

/* Makes a plan in which one device of a target replays all the recorded ones. */
struct cltape_plan *cltape_plan_on_device(struct cltape_prescan *prescan,
                                          const struct cltape_replay_options *options,
                                          const struct cltape_target *target,
                                          struct cltape_device *device);

/* A plan is a GLib RcBox, and each of its runs holds a reference. */
void cltape_plan_unref(struct cltape_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_plan, cltape_plan_unref)

void cltape_plan_archive(struct cltape_archive *archive, void *member);

/* Counts the pairings with the fallback's. */
static inline size_t cltape_plan_all_pairings(const struct cltape_plan *plan)
{
    return plan->pairing_count + (plan->fallback != NULL);
}

/* Returns the device of the first pairing, by which reports name the target; or NULL. */
static inline struct cltape_device *cltape_plan_device(const struct cltape_plan *plan)
{
    return plan->pairing_count ? plan->pairings->device : NULL;
}

enum cltape_plan_side {
    CLTAPE_REFERENCE_SIDE = 1 << 0, /* the devices that gave the trace's results */
    CLTAPE_TARGET_SIDE = 1 << 1,
    CLTAPE_BOTH_SIDES = CLTAPE_REFERENCE_SIDE | CLTAPE_TARGET_SIDE,
};

/* Returns the cltape_math_options that hold, by the builds or by the nature of a side's devices. */
unsigned cltape_plan_math_options(const struct cltape_plan *plan, enum cltape_plan_side side);

/* Whether a rule applies on one of the plan's devices. */
bool cltape_rule_is_in_force(const struct cltape_plan *plan, const struct cltape_rule *rule);
