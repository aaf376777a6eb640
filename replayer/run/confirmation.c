#include "replayer/run/confirmation.h"

#include "replayer/engine/host_memory.h"
#include "replayer/run/fresh_verdict.h"
#include "replayer/run/printed_verdict.h"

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

static struct cltape_attempt *run_plain(struct cltape_fill_runs *runs)
{
    struct cltape_attempt *attempt = cltape_fill_run(runs, (struct cltape_fill_plan){0});
    if (attempt && attempt->findings.verdict == CLTAPE_VERDICT_MATCH &&
        runs->job->playback.plan.prescan->blessing.is_present)
        cltape_printed_judge_blessed(runs->job, &attempt->findings);
    return attempt;
}

/* A driver that drops a transfer shows whatever was in the memory, which varies though the fault
 * does not. */
static bool repeat_with_fill(struct cltape_fill_runs *runs, uint64_t position, bool *is_stable)
{
    g_autofree struct cltape_attempt *first =
        cltape_fill_probe(runs, CLTAPE_FILL_HUGE, position, 0);
    g_autofree struct cltape_attempt *second =
        first ? cltape_fill_probe(runs, CLTAPE_FILL_HUGE, position, 0) : NULL;
    *is_stable = second && first->evidence.watched_digest &&
                 first->evidence.watched_digest == second->evidence.watched_digest;
    return second;
}

static bool confirm(struct cltape_fill_runs *runs, const struct cltape_attempt *plain,
                    struct cltape_findings *findings)
{
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH ||
        runs->job->playback.plan.options->repeat > 1)
        return true;
    runs->job->purpose = "confirming a difference";
    g_autofree struct cltape_attempt *again = run_plain(runs);
    if (!again)
        return false;
    bool is_stable = cltape_findings_agree(findings, &again->findings);
    bool is_wrong_again =
        findings->first.is_data && again->findings.first.call == findings->first.call;
    if (!is_stable && is_wrong_again &&
        !repeat_with_fill(runs, plain->evidence.reached, &is_stable))
        return false;
    if (!is_stable)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

/* A new object may get the memory of a freed one that held the right results already, and then a
 * lost write does not show. A run with zeroes there takes the place of the first if its data is
 * wrong. */
static bool look_behind_recycled_memory(struct cltape_fill_runs *runs, struct cltape_attempt *plain)
{
    struct cltape_job *job = runs->job;
    if (plain->findings.verdict != CLTAPE_VERDICT_MATCH || !plain->evidence.has_exposed ||
        !plain->evidence.may_be_recycled || job->playback.plan.prescan->blessing.fills ||
        cltape_job_is_reference(job, &plain->findings))
        return true;
    job->purpose = "checking for lost writes";
    g_autofree struct cltape_attempt *zeroed =
        cltape_fill_run(runs, (struct cltape_fill_plan){.fill = CLTAPE_FILL_ZERO});
    if (zeroed && zeroed->evidence.may_be_fresh)
        *plain = *zeroed;
    return zeroed;
}

/* A write that the target lost looks like one of the host's that the trace lacks. If a witness that
 * is judged as strictly gives the recorded results, the trace lacks none. */
static bool settle_contest(struct cltape_fill_runs *runs, struct cltape_witnesses *witnesses,
                           struct cltape_attempt *plain)
{
    struct cltape_playback *playback = &runs->job->playback;
    if (!g_str_has_prefix(plain->findings.reason, CLTAPE_IN_DOUBT CLTAPE_SEEMS_UNMAPPED_WRITE))
        return true;
    const GPtrArray *list = cltape_witnesses_list(witnesses, runs->error);
    for (guint i = 0; list && i < list->len && !playback->task.ignores_contests; i++) {
        struct cltape_witness *witness = list->pdata[i];
        if (playback->plan.pairings[0].is_reference && !witness->is_reference)
            continue;
        g_autofree struct cltape_attempt *heard =
            cltape_attempt_make(&witness->production->job, runs->error);
        if (!heard)
            return false;
        playback->task.ignores_contests = heard->findings.verdict == CLTAPE_VERDICT_MATCH;
    }
    if (!playback->task.ignores_contests)
        return list;
    g_autofree struct cltape_attempt *again = run_plain(runs);
    if (again)
        *plain = *again;
    return again;
}

bool cltape_replay_confirmed(struct cltape_job *job, struct cltape_witnesses *witnesses,
                             struct cltape_findings *findings, struct cltape_error *error)
{
    g_auto(cltape_fill_runs) runs = {job, error, {0}};
    job->purpose = NULL;
    g_autofree struct cltape_attempt *plain = run_plain(&runs);
    if (!plain)
        return false;
    job->results = NULL;
    job->playback.task.dump_folder = NULL;
    if (!settle_contest(&runs, witnesses, plain) || !look_behind_recycled_memory(&runs, plain))
        return false;
    *findings = plain->findings;
    /* A blessed trace says what fresh memory held, and which bytes stayed so. */
    const struct cltape_blessing *blessing = &job->playback.plan.prescan->blessing;
    bool is_done = plain->evidence.may_be_fresh && !blessing->fills
                       ? cltape_fresh_verdict(&runs, witnesses, &plain->evidence, findings)
                       : confirm(&runs, plain, findings);
    return is_done && (findings->verdict != CLTAPE_VERDICT_MATCH || blessing->is_present ||
                       cltape_printed_judge_by_witness(job, witnesses, findings, error));
}
