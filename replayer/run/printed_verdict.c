#include "replayer/run/confirmation.h"

#include "replayer/run/printed_numbers.h"

#define ADVICE "bless the trace on a good device, or name one with --witness"

static bool is_tolerant(const struct cltape_plan *plan)
{
    const struct cltape_tolerance *tolerance = &plan->options->tolerance;
    bool is_reference = !plan->fallback;
    for (size_t i = 0; i < plan->pairing_count; i++)
        is_reference &= plan->pairings[i].is_reference;
    return !tolerance->is_exact && (tolerance->is_given || !is_reference);
}

/* Sets the verdict by the run's text. An expected text that is not from the driver which gave the
 * trace's results may be rounded otherwise, even if the run is on that driver. */
static void judge(const struct cltape_run *run, GBytes *expected, bool is_from_reference,
                  struct cltape_findings *findings)
{
    const struct cltape_tolerance *tolerance = &run->plan->options->tolerance;
    bool tolerates = is_tolerant(run->plan) || (!is_from_reference && !tolerance->is_exact);
    struct cltape_printed_pair pair = {expected, run->printed, &run->plan->prescan->program_table,
                                       .tolerance = tolerates ? tolerance : NULL};
    struct cltape_difference difference;
    findings->verdict =
        cltape_printed_compare_measuring(run->plan, pair, &findings->printer, &difference);
    findings->launch_results_checked += expected && g_bytes_get_size(expected);
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH)
        findings->first = difference;
    else if (findings->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        cltape_findings_refuse(findings, difference.message);
}

void cltape_printed_judge_blessed(struct cltape_run *run)
{
    judge(run, run->plan->prescan->blessing.printed, true, &run->findings);
}

static bool prints_like(const struct cltape_run *run, const struct cltape_run *other,
                        bool is_from_reference)
{
    g_autofree struct cltape_findings *findings = g_memdup2(&run->findings, sizeof *findings);
    judge(run, other->printed, is_from_reference, findings);
    return findings->verdict == CLTAPE_VERDICT_MATCH;
}

/* Text that varies by itself, such as the order of atomics, says nothing about a driver. */
static bool print_again(const struct cltape_run *first, const struct cltape_task *task,
                        bool *is_alike, struct cltape_error *error)
{
    g_autoptr(cltape_run) again = cltape_run_make(first->plan, task, error);
    *is_alike = again && prints_like(again, first, true);
    return again;
}

/* A witness's text counts if it matches the recording, and prints the same twice. */
static bool ask(struct cltape_witness *witness, bool *counts, struct cltape_error *error)
{
    cltape_run_destroy(witness->run);
    witness->run = cltape_evidence_run(&witness->evidence, error);
    return witness->run && (witness->run->findings.verdict != CLTAPE_VERDICT_MATCH ||
                            print_again(witness->run, &witness->task, counts, error));
}

static bool judge_against(struct cltape_run *run, struct cltape_task task,
                          const struct cltape_witness *witness, struct cltape_error *error)
{
    struct cltape_findings *findings = &run->findings;
    judge(run, witness->run->printed, witness->is_reference, findings);
    cltape_remarks_add(&findings->notes, "%s gave the printf text to compare with", witness->title);
    bool is_alike = true;
    task.purpose = "confirming a difference";
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH && !print_again(run, &task, &is_alike, error))
        return false;
    if (!is_alike)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

/* Whether an earlier witness of another family printed the same as this one. */
static bool has_agreeing_family(const struct cltape_witness *witness, const GPtrArray *earlier)
{
    for (guint i = 0; i < earlier->len; i++) {
        const struct cltape_witness *other = earlier->pdata[i];
        if (!cltape_plans_share_family(witness->plan, other->plan) &&
            prints_like(witness->run, other->run, false))
            return true;
    }
    return false;
}

/* `differing` are the witnesses whose text counts, but is not the run's. */
static void report_undecided(struct cltape_run *run, const GPtrArray *differing)
{
    struct cltape_findings *findings = &run->findings;
    const struct cltape_witness *witness = differing->len ? differing->pdata[0] : NULL;
    if (witness) {
        judge(run, witness->run->printed, false, findings);
        g_autofree char *reason = g_strdup_printf(
            "the kernels print other text than on %s, and a recording does not hold the right "
            "one; " ADVICE,
            witness->title);
        cltape_findings_refuse(findings, reason);
    } else if (!run->printed || g_bytes_get_size(run->printed)) {
        cltape_remarks_add(&findings->notes, "the kernels' printf text was not compared, since a "
                                             "recording does not hold it; " ADVICE);
    }
}

bool cltape_printed_judge_by_witness(struct cltape_run *run, const struct cltape_task *task,
                                     struct cltape_witnesses *witnesses, struct cltape_error *error)
{
    if (!run->findings.printer.call ||
        (!run->plan->options->witnesses && cltape_plan_is_reference(run->plan, &run->findings)))
        return true;
    const GPtrArray *list = cltape_witnesses_list(witnesses, error);
    if (!list)
        return false;
    g_autoptr(GPtrArray) differing = g_ptr_array_new();
    for (guint i = 0; i < list->len; i++) {
        struct cltape_witness *witness = list->pdata[i];
        bool counts = false;
        if ((witness->is_named || witness->is_independent) && !ask(witness, &counts, error))
            return false;
        if (!counts)
            continue;
        if (witness->is_named || witness->is_reference || prints_like(run, witness->run, false) ||
            has_agreeing_family(witness, differing))
            return judge_against(run, *task, witness, error);
        g_ptr_array_add(differing, witness);
    }
    report_undecided(run, differing);
    return true;
}
