#include "replayer/run/printed_verdict.h"

#include "replayer/compare/printed.h"

#define ADVICE "bless the trace on a good device, or name one with --witness"

static bool is_tolerant(const struct cltape_playback *playback)
{
    const struct cltape_tolerance *tolerance = &playback->plan.options->tolerance;
    bool is_reference = !playback->plan.fallback;
    for (size_t i = 0; i < playback->plan.pairing_count; i++)
        is_reference &= playback->plan.pairings[i].is_reference;
    return !tolerance->is_exact && (tolerance->is_given || !is_reference);
}

static void judge(const struct cltape_job *job, GBytes *expected, bool is_from_reference,
                  struct cltape_findings *findings)
{
    const struct cltape_playback *playback = &job->playback;
    const struct cltape_tolerance *tolerance = &playback->plan.options->tolerance;
    bool tolerates = is_tolerant(playback) || (!is_from_reference && !tolerance->is_exact);
    struct cltape_printed_pair pair = {expected, job->printed,
                                       &playback->plan.prescan->program_table,
                                       tolerates ? tolerance : NULL};
    struct cltape_difference difference;
    findings->verdict = cltape_printed_compare(&pair, &findings->printer, &difference);
    findings->launch_results_checked += expected && g_bytes_get_size(expected);
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH)
        findings->first = difference;
    else if (findings->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        cltape_findings_refuse(findings, difference.message);
}

void cltape_printed_judge_blessed(const struct cltape_job *job, struct cltape_findings *findings)
{
    judge(job, job->playback.plan.prescan->blessing.printed, true, findings);
}

/* Text that varies by itself, such as the order of atomics, says nothing about a driver. */
static bool print_again(struct cltape_job *job, bool *is_alike, struct cltape_error *error)
{
    g_autoptr(GBytes) printed = g_steal_pointer(&job->printed);
    g_autoptr(cltape_attempt) again = cltape_attempt_make(job, error);
    if (!again)
        return false;
    again->findings.verdict = CLTAPE_VERDICT_MATCH;
    judge(job, printed, true, &again->findings);
    *is_alike = again->findings.verdict == CLTAPE_VERDICT_MATCH;
    return true;
}

/* The text counts if the witness matches the recording, and prints the same twice. */
static bool hear(struct cltape_witness *witness, bool *counts, struct cltape_error *error)
{
    struct cltape_job *job = &witness->production->job;
    g_autoptr(cltape_attempt) first = cltape_attempt_make(job, error);
    return first &&
           (first->findings.verdict != CLTAPE_VERDICT_MATCH || print_again(job, counts, error));
}

static bool judge_against(struct cltape_job *job, const struct cltape_witness *witness,
                          struct cltape_findings *findings, struct cltape_error *error)
{
    judge(job, witness->production->job.printed, witness->is_reference, findings);
    cltape_remarks_add(&findings->notes, "%s gave the printf text to compare with", witness->title);
    bool is_alike = true;
    job->purpose = "confirming a difference";
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH && !print_again(job, &is_alike, error))
        return false;
    if (!is_alike)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

static bool prints_like(const struct cltape_job *job, const struct cltape_witness *witness,
                        const struct cltape_findings *findings)
{
    g_autofree struct cltape_findings *trial = g_memdup2(findings, sizeof *findings);
    judge(job, witness->production->job.printed, false, trial);
    return trial->verdict == CLTAPE_VERDICT_MATCH;
}

/* Whether it is of another family than an earlier witness that printed the same. */
static bool is_seconded(const struct cltape_witness *witness, const GPtrArray *earlier,
                        const struct cltape_findings *findings)
{
    const struct cltape_job *job = &witness->production->job;
    for (guint i = 0; i < earlier->len; i++) {
        const struct cltape_witness *other = earlier->pdata[i];
        if (!cltape_jobs_share_family(job, &other->production->job) &&
            prints_like(job, other, findings))
            return true;
    }
    return false;
}

static void leave_open(const struct cltape_job *job, const GPtrArray *dissenters,
                       struct cltape_findings *findings)
{
    const struct cltape_witness *witness = dissenters->len ? dissenters->pdata[0] : NULL;
    if (witness) {
        judge(job, witness->production->job.printed, false, findings);
        g_autofree char *reason = g_strdup_printf(
            "the kernels print other text than on %s, and a recording does not hold the right "
            "one; " ADVICE,
            witness->title);
        cltape_findings_refuse(findings, reason);
    } else if (!job->printed || g_bytes_get_size(job->printed)) {
        cltape_remarks_add(&findings->notes, "the kernels' printf text was not compared, since a "
                                             "recording does not hold it; " ADVICE);
    }
}

bool cltape_printed_judge_by_witness(struct cltape_job *job, struct cltape_witnesses *witnesses,
                                     struct cltape_findings *findings, struct cltape_error *error)
{
    if (!findings->printer.call ||
        (!job->playback.plan.options->witnesses && cltape_job_is_reference(job, findings)))
        return true;
    const GPtrArray *list = cltape_witnesses_list(witnesses, error);
    if (!list)
        return false;
    g_autoptr(GPtrArray) dissenters = g_ptr_array_new();
    for (guint i = 0; i < list->len; i++) {
        struct cltape_witness *witness = list->pdata[i];
        bool counts = false;
        if ((witness->is_named || witness->is_independent) && !hear(witness, &counts, error))
            return false;
        if (!counts)
            continue;
        if (witness->is_named || witness->is_reference || prints_like(job, witness, findings) ||
            is_seconded(witness, dissenters, findings))
            return judge_against(job, witness, findings, error);
        g_ptr_array_add(dissenters, witness);
    }
    leave_open(job, dissenters, findings);
    return true;
}
