#include "replayer/trials.h"

#include <inttypes.h>
#include <string.h>

struct trials {
    struct cltape_job *job;
    struct cltape_error *error;
    struct cltape_findings *findings; /* the plain replay's, until the trials overturn them */
};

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

static struct cltape_attempt *hold(const struct trials *trials, enum cltape_stage stage)
{
    trials->job->playback.trial.stage = stage;
    return cltape_attempt_make(trials->job, trials->error);
}

static bool has_died(const struct cltape_attempt *attempt)
{
    return cltape_verdict_is_death(attempt->findings.verdict);
}

static bool leave_open(const struct trials *trials, const struct cltape_attempt *dead)
{
    const struct cltape_difference *death = &dead->findings.first;
    g_autofree char *reason = g_strdup_printf(
        "the replay differs, but the program seems to rely on memory that it never initialised: "
        "with other contents there, call %" PRIu64 " %s ended in a %s",
        death->call, death->function, cltape_verdict_name(dead->findings.verdict));
    cltape_findings_refuse(trials->findings, reason);
    return true;
}

/* A difference that was in doubt stays so. */
static bool call_unstable(const struct trials *trials)
{
    if (trials->findings->verdict == CLTAPE_VERDICT_MISMATCH)
        trials->findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

/* `*varies` is set if a stage gives other results than it did before. */
static bool control(const struct trials *trials, enum cltape_stage stage,
                    const struct cltape_attempt *before, bool *varies)
{
    g_autofree struct cltape_attempt *again = hold(trials, stage);
    *varies |= again && again->evidence.digest != before->evidence.digest;
    return again;
}

/* A driver that drops a write shows whatever was in the memory, which varies though the fault does
 * not. */
static bool confirm_with_zeroes(const struct trials *trials)
{
    g_autofree struct cltape_attempt *zeroes = hold(trials, CLTAPE_STAGE_CONTROL);
    bool varies = zeroes && !zeroes->evidence.digest;
    return zeroes && (varies || control(trials, CLTAPE_STAGE_CONTROL, zeroes, &varies)) &&
           (!varies || call_unstable(trials));
}

static bool confirm(const struct trials *trials)
{
    const struct cltape_findings *first = trials->findings;
    if (first->verdict != CLTAPE_VERDICT_MISMATCH || trials->job->playback.options->repeat > 1)
        return true;
    g_autofree struct cltape_attempt *again = hold(trials, CLTAPE_STAGE_PLAIN);
    if (!again || cltape_findings_agree(first, &again->findings))
        return again;
    bool is_wrong_again = first->first.is_data && again->findings.first.call == first->first.call;
    return is_wrong_again ? confirm_with_zeroes(trials) : call_unstable(trials);
}

/* If every hole is believed, the survey and the judge had the same fill. */
static bool shows_variation(const struct cltape_evidence *survey,
                            const struct cltape_attempt *judge)
{
    const struct cltape_evidence *evidence = &judge->evidence;
    bool is_match = judge->findings.verdict == CLTAPE_VERDICT_MATCH;
    if (is_match && evidence->unexplained_bytes)
        return true;
    return !survey->has_unbelieved_holes &&
           ((is_match && evidence->unexplained_zeroes) ||
            (evidence->sighted_digest && evidence->sighted_digest != survey->sighted_digest));
}

static bool judge_with_both_fills(const struct trials *trials, const struct cltape_evidence *survey)
{
    g_autofree struct cltape_attempt *zeroes = hold(trials, CLTAPE_STAGE_ZEROES);
    g_autofree struct cltape_attempt *judge = zeroes ? hold(trials, CLTAPE_STAGE_JUDGE) : NULL;
    if (!judge)
        return false;
    if (has_died(judge) && !has_died(zeroes))
        return leave_open(trials, judge);

    /* A copy of both fills is no chance result, but anything else could be. The order has no short
     * period, so that a fault which comes at regular intervals cannot keep step with it. */
    bool varies = shows_variation(survey, judge);
    for (const char *fill = "JZJZ"; *fill && !varies && judge->evidence.derived_bytes; fill++)
        if (!control(trials, *fill == 'J' ? CLTAPE_STAGE_JUDGE : CLTAPE_STAGE_CONTROL,
                     *fill == 'J' ? judge : zeroes, &varies))
            return false;
    if (varies)
        return call_unstable(trials);
    judge->findings.aftermath = trials->findings->aftermath;
    *trials->findings = judge->findings;
    return true;
}

static bool examine(const struct trials *trials)
{
    g_autofree struct cltape_attempt *survey = hold(trials, CLTAPE_STAGE_SURVEY);
    if (!survey)
        return false;
    switch (survey->evidence.sighting) {
    case CLTAPE_SEEN_CHANGED:
        return judge_with_both_fills(trials, &survey->evidence);
    case CLTAPE_SEEN_RIGHT: /* if so odd a fill gives the recorded bytes, it is the driver that
                               varies */
        return call_unstable(trials);
    case CLTAPE_SEEN_ALIKE:
        return true;
    default:
        return has_died(survey) ? leave_open(trials, survey) : call_unstable(trials);
    }
}

static bool hold_all(const struct trials *trials)
{
    struct cltape_job *job = trials->job;
    g_autofree struct cltape_attempt *plain = hold(trials, CLTAPE_STAGE_PLAIN);
    if (!plain)
        return false;
    job->results = NULL;
    job->playback.dump_folder = NULL;
    *trials->findings = plain->findings;
    job->playback.trial.suspect = plain->evidence.suspect;
    return plain->evidence.suspect.position ? examine(trials) : confirm(trials);
}

bool cltape_trials_hold(struct cltape_job *job, struct cltape_findings *findings,
                        struct cltape_error *error)
{
    struct cltape_trial *trial = &job->playback.trial;
    FILE **logs[] = {&trial->holes, &trial->plain_pieces, &trial->zeroed_pieces};
    bool is_held = true;
    for (size_t i = 0; is_held && i < G_N_ELEMENTS(logs); i++)
        is_held = (*logs[i] = cltape_attempt_log(error)) != NULL;
    is_held = is_held && hold_all(&(struct trials){job, error, findings});
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        g_clear_pointer(logs[i], fclose);
    return is_held;
}
