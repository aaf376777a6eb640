#include "replayer/trials.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

struct trials {
    struct cltape_job *job;
    struct cltape_error *error;
    struct cltape_findings *findings; /* the plain replay's, until the trials overturn them */
};

/* Nameless, and shared with the workers. The parent never reads or writes it. */
static FILE *open_log(struct cltape_error *error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("cltape-XXXXXX", &path, NULL);
    FILE *log = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
    if (!log)
        cltape_error_set(error, "cannot make a temporary file in %s: %s; set TMPDIR",
                         g_get_tmp_dir(), g_strerror(errno));
    return log;
}

static struct cltape_attempt *hold(const struct trials *trials, enum cltape_stage stage,
                                   const struct cltape_attempt *before)
{
    trials->job->playback.trial.stage = stage;
    trials->job->playback.trial.suspect = before->evidence.suspect;
    return cltape_attempt_make(trials->job, trials->error);
}

static bool has_died(const struct cltape_attempt *attempt)
{
    enum cltape_verdict verdict = attempt->findings.verdict;
    return verdict == CLTAPE_VERDICT_CRASH || verdict == CLTAPE_VERDICT_HANG;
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

/* The first difference is known to change with the fill. What of the others? */
static bool judge_the_rest(const struct trials *trials, const struct cltape_attempt *zeroes)
{
    g_autofree struct cltape_attempt *judge = hold(trials, CLTAPE_STAGE_JUDGE, zeroes);
    if (!judge)
        return false;
    if (has_died(judge) && !has_died(zeroes))
        return leave_open(trials, judge);

    /* A copy of both fills is no chance result, but anything else could be. */
    if (judge->evidence.derived_bytes || !zeroes->evidence.logged_pieces) {
        g_autofree struct cltape_attempt *control = hold(trials, CLTAPE_STAGE_CONTROL, zeroes);
        if (!control)
            return false;
        if (control->evidence.digest != zeroes->evidence.digest) {
            cltape_remarks_add(&trials->findings->notes, "the results vary from run to run");
            return true;
        }
    }
    *trials->findings = judge->findings;
    cltape_remarks_add(&trials->findings->notes,
                       "some results depend on memory that the program never initialised");
    return true;
}

static bool examine(const struct trials *trials, const struct cltape_attempt *plain)
{
    g_autofree struct cltape_attempt *survey = hold(trials, CLTAPE_STAGE_SURVEY, plain);
    if (!survey)
        return false;
    if (!survey->evidence.suspect_changes)
        return !has_died(survey) || leave_open(trials, survey);
    g_autofree struct cltape_attempt *zeroes = hold(trials, CLTAPE_STAGE_ZEROES, survey);
    return zeroes && (!zeroes->evidence.suspect_changes || judge_the_rest(trials, zeroes));
}

bool cltape_trials_hold(struct cltape_job *job, struct cltape_findings *findings,
                        struct cltape_error *error)
{
    struct cltape_trial *trial = &job->playback.trial;
    g_autofree struct cltape_attempt *plain = cltape_attempt_make(job, error);
    if (!plain)
        return false;
    *findings = plain->findings;
    if (!plain->evidence.suspect.piece)
        return true;

    trial->holes = open_log(error);
    trial->pieces = trial->holes ? open_log(error) : NULL;
    bool is_held = trial->pieces && examine(&(struct trials){job, error, findings}, plain);
    g_clear_pointer(&trial->holes, fclose);
    g_clear_pointer(&trial->pieces, fclose);
    return is_held;
}
