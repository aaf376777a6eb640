#include "replayer/run/confirmation.h"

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

static struct cltape_run *run_plain(struct cltape_fill_runs *runs)
{
    struct cltape_run *run = cltape_fill_run(runs, CLTAPE_FILL_NONE, (struct cltape_fill_plan){0});
    if (run && run->findings.verdict == CLTAPE_VERDICT_MATCH &&
        runs->plan->prescan->blessing.is_present)
        cltape_printed_judge_blessed(run);
    return run;
}

/* Later runs neither keep results nor dump outputs. */
static struct cltape_run *run_first(struct cltape_fill_runs *runs, GArray **results)
{
    struct cltape_task *task = runs->task;
    task->purpose = NULL;
    g_autoptr(cltape_run) first = run_plain(runs);
    if (!first)
        return NULL;
    if (task->keeps_results)
        *results = g_steal_pointer(&first->results);
    task->keeps_results = false;
    task->dump_folder = NULL;
    return g_steal_pointer(&first);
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

/* Makes a mismatch UNSTABLE unless it comes again. With --repeat, the caller sees to that. */
static bool confirm(struct cltape_fill_runs *runs, struct cltape_run *plain)
{
    struct cltape_findings *findings = &plain->findings;
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH || runs->plan->options->repeat > 1)
        return true;
    runs->task->purpose = "confirming a difference";
    g_autoptr(cltape_run) again = run_plain(runs);
    if (!again)
        return false;
    bool is_stable = cltape_findings_agree(findings, &again->findings);
    bool is_wrong_again =
        findings->first.is_data && again->findings.first.call == findings->first.call;
    if (!is_stable && is_wrong_again &&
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
        g_autoptr(cltape_run) run = cltape_run_make(witness->plan, &witness->task, runs->error);
        if (!run)
            return false;
        runs->task->ignores_contests = run->findings.verdict == CLTAPE_VERDICT_MATCH;
    }
    if (!runs->task->ignores_contests)
        return list;
    cltape_run_destroy(*plain);
    return (*plain = run_plain(runs)) != NULL;
}

struct cltape_run *cltape_replay_confirmed(struct cltape_plan *plan, struct cltape_task *task,
                                           GArray **results, struct cltape_witnesses *witnesses,
                                           struct cltape_error *error)
{
    g_auto(cltape_fill_runs) runs = {plan, task, error, {0}};
    g_autoptr(cltape_run) plain = run_first(&runs, results);
    if (!plain || !check_contested_memory(&runs, witnesses, &plain) ||
        !check_recycled_memory(&runs, &plain))
        return NULL;
    /* A blessed trace says what new objects held, and which bytes stayed so. */
    const struct cltape_blessing *blessing = &plan->prescan->blessing;
    bool is_done = plain->fills.may_be_uninitialised && !blessing->fills
                       ? cltape_uninitialised_judge(&runs, witnesses, plain)
                       : confirm(&runs, plain);
    if (is_done && plain->findings.verdict == CLTAPE_VERDICT_MATCH && !blessing->is_present)
        is_done = cltape_printed_judge_by_witness(plain, task, witnesses, error);
    return is_done ? g_steal_pointer(&plain) : NULL;
}
