#include "replayer/run/confirmation.h"

#include "replayer/run/deep.h"
#include "replayer/run/observation.h"

#include <string.h>

bool cltape_findings_agree(const struct cltape_findings *first,
                           const struct cltape_findings *second)
{
    /* Where a crash is noticed depends on timing. */
    bool has_died = cltape_verdict_is_death(first->verdict);
    return first->verdict == second->verdict &&
           (has_died ||
            (first->first.call == second->first.call && first->fingerprint == second->fingerprint &&
             strcmp(first->first.actual.text, second->first.actual.text) == 0));
}

static struct cltape_run *judge_printed(struct cltape_run *run)
{
    if (run && run->findings.verdict == CLTAPE_VERDICT_MATCH &&
        run->plan->prescan->blessing.is_present)
        cltape_printed_judge_blessed(run);
    return run;
}

static struct cltape_run *run_plain(struct cltape_fill_runs *runs)
{
    return judge_printed(cltape_fill_run(runs, CLTAPE_FILL_NONE, (struct cltape_fill_plan){0}));
}

/* Later runs keep no results. */
static struct cltape_run *run_first(struct cltape_fill_runs *runs, struct cltape_evidence *evidence,
                                    GArray **results)
{
    runs->task->purpose = NULL;
    runs->task->keeps_results = results;
    struct cltape_run *first = judge_printed(cltape_evidence_run(evidence, runs->error));
    runs->task->keeps_results = false;
    if (first && first->log)
        runs->logs[CLTAPE_INPUT_PLAIN_LOG] = g_rc_box_acquire(first->log);
    if (first && results) {
        g_clear_pointer(results, g_array_unref);
        *results = g_steal_pointer(&first->results);
    }
    return first;
}

/* A driver that drops a transfer shows whatever was in the memory, which varies though the fault
 * does not. So the output is compared between two runs with one fill. */
static bool repeat_with_fill(struct cltape_fill_runs *runs, uint64_t output, bool *is_stable)
{
    g_autoptr(cltape_run) first = cltape_fill_probe(runs, CLTAPE_FILL_HUGE, output, 0);
    g_autoptr(cltape_run) second =
        first ? cltape_fill_probe(runs, CLTAPE_FILL_HUGE, output, 0) : NULL;
    *is_stable = second && first->fills.probed_digest &&
                 first->fills.probed_digest == second->fills.probed_digest;
    return second;
}

/* A run that judged the bytes of the one before it has repeated that output already. */
static bool repeat(struct cltape_fill_runs *runs, const struct cltape_findings *findings,
                   enum cltape_repetition *repetition)
{
    if ((*repetition = findings->repetition))
        return true;
    g_autoptr(cltape_run) again = run_plain(runs);
    if (again && cltape_findings_agree(findings, &again->findings))
        *repetition = CLTAPE_REPEATED_ALIKE;
    else if (again && findings->first.is_data && again->findings.first.call == findings->first.call)
        *repetition = CLTAPE_REPEATED_OTHERWISE;
    return again;
}

/* Makes a mismatch UNSTABLE unless it comes again. With --repeat, the caller sees to that. */
static bool confirm(struct cltape_fill_runs *runs, struct cltape_run *plain)
{
    struct cltape_findings *findings = &plain->findings;
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH || runs->plan->options->repeat > 1)
        return true;
    runs->task->purpose = "confirming a difference";
    enum cltape_repetition repetition;
    if (!repeat(runs, findings, &repetition))
        return false;
    bool is_stable = repetition == CLTAPE_REPEATED_ALIKE;
    if (repetition == CLTAPE_REPEATED_OTHERWISE &&
        !repeat_with_fill(runs, plain->fills.last_output, &is_stable))
        return false;
    if (!is_stable)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

/* A new object may get the memory of a freed one that held the right results already, and then a
 * lost write does not show. A run with zeroes there takes the place of the first if its data is
 * wrong. */
static bool check_recycled_memory(struct cltape_fill_runs *runs, struct cltape_run **plain)
{
    const struct cltape_run *first = *plain;
    if (first->findings.verdict != CLTAPE_VERDICT_MATCH || !first->fills.uses_uninitialised ||
        !first->fills.may_be_recycled || runs->plan->prescan->blessing.fills ||
        cltape_plan_is_reference(runs->plan, &first->findings))
        return true;
    runs->task->purpose = "checking for lost writes";
    g_autoptr(cltape_run) zeroed =
        cltape_fill_run(runs, CLTAPE_FILL_ZERO, (struct cltape_fill_plan){0});
    if (!zeroed || !zeroed->fills.may_be_uninitialised)
        return zeroed;
    cltape_run_destroy(*plain);
    *plain = g_steal_pointer(&zeroed);
    return true;
}

/* A write that the target lost looks like one of the host's that the trace lacks. If a witness that
 * is judged as strictly gives the recorded results, the trace lacks none, and the target runs again
 * without that excuse. */
static bool check_contested_memory(struct cltape_fill_runs *runs,
                                   struct cltape_witnesses *witnesses, struct cltape_run **plain)
{
    const struct cltape_findings *findings = &(*plain)->findings;
    if (!findings->is_in_doubt || !findings->doubts_unmapped_write)
        return true;
    const GPtrArray *list = cltape_witnesses_list(witnesses, runs->error);
    for (guint i = 0; list && i < list->len && !runs->task->ignores_contests; i++) {
        struct cltape_witness *witness = list->pdata[i];
        if (runs->plan->pairings[0].is_reference && !witness->is_reference)
            continue;
        g_autoptr(cltape_run) run = cltape_evidence_run(&witness->evidence, runs->error);
        if (!run)
            return false;
        runs->task->ignores_contests =
            run->findings.verdict == CLTAPE_VERDICT_MATCH && !run->findings.unjudged.verdict;
    }
    if (!runs->task->ignores_contests)
        return list;
    cltape_run_destroy(*plain);
    return (*plain = run_plain(runs)) != NULL;
}

/* It ends early at a run that lacks evidence. */
static struct cltape_run *judge_outputs(struct cltape_evidence *evidence, GArray **results,
                                        struct cltape_witnesses *witnesses,
                                        struct cltape_error *error)
{
    g_auto(cltape_fill_runs) runs = {evidence->plan, evidence->task, error, {0}};
    g_autoptr(cltape_run) plain = run_first(&runs, evidence, results);
    if (!plain || !check_contested_memory(&runs, witnesses, &plain) ||
        !check_recycled_memory(&runs, &plain))
        return NULL;
    struct cltape_findings *findings = &plain->findings;
    if (cltape_evidence_is_lacking(evidence, findings))
        return g_steal_pointer(&plain);
    /* A blessed trace says what new objects held, and which bytes stayed so. */
    bool is_done = plain->fills.may_be_uninitialised && !runs.plan->prescan->blessing.fills
                       ? cltape_uninitialised_judge(&runs, witnesses, plain)
                       : confirm(&runs, plain);
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH &&
        findings->repetition == CLTAPE_REPEATED_AS_RECORDED)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return is_done ? g_steal_pointer(&plain) : NULL;
}

/* All else has matched, so the first difference that could not be judged is the verdict. */
static void report_unjudged(struct cltape_findings *findings)
{
    if (findings->verdict != CLTAPE_VERDICT_MATCH || !findings->unjudged.verdict)
        return;
    g_autofree char *reason = g_strconcat(CLTAPE_IN_DOUBT, findings->unjudged.doubt, NULL);
    cltape_findings_refuse(findings, reason);
    findings->first = findings->unjudged.difference;
    findings->is_in_doubt = true;
    cltape_remarks_add(&findings->notes,
                       "all that could be judged matches; --ignore-kernel leaves out a kernel "
                       "whose results are free to differ");
}

static struct cltape_run *judge_with_evidence(struct cltape_evidence *evidence, GArray **results,
                                              struct cltape_witnesses *witnesses,
                                              struct cltape_error *error)
{
    for (;;) {
        g_autoptr(cltape_run) run = judge_outputs(evidence, results, witnesses, error);
        if (!run || !cltape_evidence_is_lacking(evidence, &run->findings))
            return g_steal_pointer(&run);
        if (!cltape_evidence_gather(evidence, &run->findings, error))
            return NULL;
    }
}

/* The target's own masks hide the writes that it loses, so those show only in an output. The masks
 * of a witness that makes the writes lead to the launch. */
static bool find_lost_writes(struct cltape_evidence *evidence, struct cltape_witnesses *witnesses,
                             struct cltape_run **deep, struct cltape_error *error)
{
    const struct cltape_findings *findings = &(*deep)->findings;
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH || findings->first.is_deep ||
        !evidence->masks || !witnesses->refuter)
        return true;
    g_autoptr(cltape_run) run = cltape_evidence_take_masks(evidence, witnesses->refuter, error)
                                    ? judge_with_evidence(evidence, NULL, witnesses, error)
                                    : NULL;
    if (!run || run->findings.verdict != CLTAPE_VERDICT_MISMATCH)
        return run;
    cltape_run_destroy(*deep);
    return (*deep = g_steal_pointer(&run));
}

/* A measurement holds for the plain replay too, unless it was made with restored inputs. */
static bool check_without_deep(struct cltape_evidence *evidence, struct cltape_witnesses *witnesses,
                               struct cltape_run **deep, struct cltape_error *error)
{
    if (!cltape_deep_needs_plain(&(*deep)->findings))
        return true;
    if ((*deep)->findings.deep.has_restored)
        cltape_evidence_release(evidence);
    evidence->task->ignores_deep = true;
    g_autoptr(cltape_run) plain = judge_with_evidence(evidence, NULL, witnesses, error);
    evidence->task->ignores_deep = false;
    if (!plain || !cltape_deep_yields_to(&(*deep)->findings, &plain->findings))
        return plain;
    if (plain->findings.verdict == CLTAPE_VERDICT_MISMATCH && !(*deep)->findings.deep.has_restored)
        cltape_remarks_add(&plain->findings.notes,
                           "no launch is found wrong when each is awaited, and has the recorded "
                           "bytes in new objects; suspect a race or a lost write");
    cltape_run_destroy(*deep);
    return (*deep = g_steal_pointer(&plain));
}

struct cltape_run *cltape_replay_confirmed(struct cltape_plan *plan, struct cltape_task *task,
                                           GArray **results, struct cltape_witnesses *witnesses,
                                           struct cltape_error *error)
{
    g_auto(cltape_evidence) evidence = {plan, .task = task};
    g_autoptr(cltape_run) run =
        judge_with_evidence(&evidence, task->keeps_results ? results : NULL, witnesses, error);
    if (run && plan->prescan->is_deep &&
        !(find_lost_writes(&evidence, witnesses, &run, error) &&
          check_without_deep(&evidence, witnesses, &run, error)))
        return NULL;
    if (!run ||
        (run->findings.verdict == CLTAPE_VERDICT_MATCH && !plan->prescan->blessing.is_present &&
         !cltape_printed_judge_by_witness(run, task, witnesses, error)))
        return NULL;
    report_unjudged(&run->findings);
    cltape_deep_add_notes(&run->findings);
    return g_steal_pointer(&run);
}
