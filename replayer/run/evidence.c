#include "replayer/run/evidence.h"

#include "replayer/inspection/inspection.h"
#include "replayer/run/deep.h"
#include "replayer/run/measurement.h"

enum {
    HORIZON_GROWTH = 3,
    LEAST_HORIZON_RECORDS = 200,
};

void cltape_evidence_release(struct cltape_evidence *evidence)
{
    if (evidence->task) {
        evidence->task->descriptors[CLTAPE_INPUT_EXPLANATIONS_LOG] = 0;
        evidence->task->descriptors[CLTAPE_INPUT_MASKS_LOG] = 0;
    }
    g_clear_pointer(&evidence->masks, cltape_log_unref);
    g_clear_pointer(&evidence->latest, cltape_log_unref);
    g_clear_pointer(&evidence->explanations, cltape_log_unref);
}

static bool lacks_masks(const struct cltape_evidence *evidence)
{
    const struct cltape_prescan *prescan = evidence->plan->prescan;
    return prescan->is_deep && !prescan->blessing.is_present && !evidence->task->ignores_deep &&
           !evidence->task->observer && !evidence->masks;
}

bool cltape_evidence_take_masks(struct cltape_evidence *evidence, struct cltape_plan *plan,
                                struct cltape_error *error)
{
    cltape_log_unref(evidence->masks);
    evidence->masks = cltape_deep_find_masks(plan, error);
    evidence->task->descriptors[CLTAPE_INPUT_MASKS_LOG] =
        evidence->masks ? evidence->masks->reader : 0;
    return evidence->masks;
}

/* Only a DEEP record is judged without runs that go on past it. */
static bool lacks_measurement(const struct cltape_evidence *evidence,
                              const struct cltape_findings *findings)
{
    if (!evidence->explanations)
        return findings->last_open;
    return evidence->horizon && (findings->last_open > evidence->horizon ||
                                 (findings->first.is_data && !findings->first.is_deep));
}

bool cltape_evidence_is_lacking(const struct cltape_evidence *evidence,
                                const struct cltape_findings *findings)
{
    if (!evidence->plan->prescan->is_inspected)
        return findings->needs_facts;
    return lacks_measurement(evidence, findings) ||
           (findings->deep.needs_masks && lacks_masks(evidence));
}

/* Behind a wrong launch all results are wrong, and measuring those would take most of the time. So
 * the measurement of a deep trace goes only a few times as far as the replay has come. */
static uint64_t choose_horizon(const struct cltape_prescan *prescan,
                               const struct cltape_findings *findings)
{
    uint64_t start = MIN(prescan->first_launch, findings->last_open);
    uint64_t span = HORIZON_GROWTH * (findings->last_open - start) + LEAST_HORIZON_RECORDS;
    return findings->first.is_deep && findings->last_open && span < (prescan->records - start) / 2
               ? start + span
               : 0;
}

static struct cltape_task recalling(const struct cltape_evidence *evidence)
{
    struct cltape_task task = *evidence->task;
    task.descriptors[CLTAPE_INPUT_DELIVERED_LOG] = evidence->latest ? evidence->latest->reader : 0;
    return task;
}

static struct cltape_run *run_task(void *plan, const struct cltape_task *task,
                                   struct cltape_error *error)
{
    return cltape_run_make(plan, task, error);
}

static bool is_other_vendor(const struct cltape_plan *plan)
{
    for (size_t i = 0; i < cltape_plan_all_pairings(plan); i++) {
        const struct cltape_pairing *pairing = &plan->pairings[i];
        if (!pairing->reference_platform_info ||
            !cltape_platforms_share_vendor(pairing->reference_platform_info,
                                           &pairing->device->platform_info))
            return true;
    }
    return false;
}

/* New objects must hold the same in all of a measurement's runs. A blessing says what. */
static struct cltape_log *measure(const struct cltape_evidence *evidence,
                                  struct cltape_error *error)
{
    struct cltape_plan *plan = evidence->plan;
    struct cltape_measured measured = {
        run_task,
        plan,
        recalling(evidence),
        .own_options = cltape_plan_math_options(plan, CLTAPE_TARGET_SIDE),
        .other_options = cltape_plan_math_options(plan, CLTAPE_REFERENCE_SIDE),
        .is_other_vendor = is_other_vendor(plan),
    };
    measured.task.plays_deep = !measured.task.observer;
    measured.task.observer = CLTAPE_OBSERVE_OUTCOMES;
    measured.task.horizon = evidence->horizon;
    measured.task.keeps_results = false;
    measured.task.fill = plan->prescan->blessing.fills ? CLTAPE_FILL_NONE : CLTAPE_FILL_ZERO;
    return cltape_measure(measured, error);
}

bool cltape_evidence_gather(struct cltape_evidence *evidence,
                            const struct cltape_findings *findings, struct cltape_error *error)
{
    if (!evidence->plan->prescan->is_inspected)
        return cltape_plan_inspect(evidence->plan, error);
    if (lacks_masks(evidence))
        return cltape_evidence_take_masks(evidence, evidence->plan, error);
    evidence->horizon = choose_horizon(evidence->plan->prescan, findings);
    evidence->task->descriptors[CLTAPE_INPUT_EXPLANATIONS_LOG] = 0;
    cltape_log_unref(evidence->explanations);
    if (!(evidence->explanations = measure(evidence, error)))
        return false;
    evidence->task->descriptors[CLTAPE_INPUT_EXPLANATIONS_LOG] = evidence->explanations->reader;
    return true;
}

static struct cltape_run *run_once(struct cltape_evidence *evidence, struct cltape_error *error)
{
    struct cltape_task task = recalling(evidence);
    task.logs_delivered = true;
    if (evidence->has_printed && !task.purpose)
        task.purpose = "judging a difference";
    struct cltape_run *run = cltape_run_make(evidence->plan, &task, error);
    evidence->task->dump_folder = NULL;
    if (!run || !run->log)
        return run;
    evidence->has_printed |= !run->printed || g_bytes_get_size(run->printed);
    cltape_log_unref(evidence->latest);
    evidence->latest = g_rc_box_acquire(run->log);
    return run;
}

struct cltape_run *cltape_evidence_run(struct cltape_evidence *evidence, struct cltape_error *error)
{
    for (;;) {
        g_autoptr(cltape_run) run = run_once(evidence, error);
        if (!run || !cltape_evidence_is_lacking(evidence, &run->findings))
            return g_steal_pointer(&run);
        if (!cltape_evidence_gather(evidence, &run->findings, error))
            return NULL;
    }
}
