/* Concludes for a trace on which all drivers agree. The program may be at fault all the same, and
 * the recording may have ended in a way that no replay repeats. */
#include "analysis/check/check.h"
#include "analysis/reports/summary.h"
#include "analysis/text/text.h"
#include "analysis/triage/steps.h"
#include "common/text.h"

/* Programs probe a driver with calls that may fail, so only one that gave up is blamed. */
static bool weigh_failures(struct cltape_triage *triage, const struct cltape_summary *summary)
{
    if (!summary->file.totals.failed && !summary->failed_later)
        return true;
    g_autoptr(cltape_failures) failures = cltape_triage_failures(triage);
    if (!failures || !failures->list->len)
        return failures;
    const struct cltape_failure *last =
        &g_array_index(failures->list, struct cltape_failure, failures->list->len - 1);
    g_autofree char *title = cltape_call_title(last->call, last->function, last->kernel);
    cltape_triage_say(triage, "'cltape errors' explains %u failed call%s. The last is %s: %.*s.",
                      COUNTED(failures->list->len), title, (int)strcspn(last->cause, "\n"),
                      last->cause);
    const struct cltape_state *state = &summary->walk->state;
    if (triage->is_judged && !summary->file.totals.launches && state->ending_code)
        cltape_triage_conclude(
            triage, CLTAPE_BLAME_PROGRAM,
            "The program is at fault: its %s fails on every driver that was tried.",
            last->function);
    return true;
}

static void weigh_ending(struct cltape_triage *triage, const struct cltape_summary *summary)
{
    const struct cltape_call_in_flight *last = &g_array_index(
        summary->in_flight, struct cltape_call_in_flight, summary->in_flight->len - 1);
    g_autofree char *title = cltape_call_title(last->call, last->function, last->kernel);
    triage->is_judged = true;
    cltape_triage_say(triage, "The recorded program was %s in %s, which returns here.",
                      summary->ended, title);
    cltape_triage_conclude(
        triage, CLTAPE_BLAME_UNKNOWN,
        "It is not known who is at fault. The recorded driver may have crashed or "
        "hung, or the program's own code. A triage with that driver as --bad "
        "would decide it.");
}

bool cltape_triage_blame_agreement(struct cltape_triage *triage, bool has_rounded)
{
    struct cltape_session *session = triage->session;
    g_clear_pointer(&triage->found, g_free);
    g_autoptr(cltape_summary) summary =
        cltape_summary_create(session->prescan->path, &session->error);
    struct cltape_check *check =
        summary ? cltape_check_trace(session, triage->sides[CLTAPE_GOOD]->device_list,
                                     CLTAPE_CHECK_SECONDS)
                : NULL;
    if (!check)
        return false;
    unsigned interpreted = cltape_check_count_interpreted(check), kernels = check->coverage->len;
    if (cltape_triage_blames_program(triage, check))
        return true;
    if (kernels)
        cltape_triage_say(
            triage, "'cltape check' finds no fault of the program; Oclgrind ran %u of %u kernel%s.",
            interpreted, COUNTED(kernels));
    if (session->prescan->was_killed && summary->in_flight->len)
        weigh_ending(triage, summary);
    else if (!weigh_failures(triage, summary))
        return false;
    if (triage->conclusion)
        return true;
    if (!triage->is_judged)
        return cltape_triage_conclude(
            triage, CLTAPE_BLAME_UNKNOWN,
            "Only the driver that made the trace vouches for its results. " CLTAPE_MORE_VOTERS);
    return has_rounded
               ? cltape_triage_conclude(triage, CLTAPE_BLAME_ROUNDING,
                                        "Nothing is wrong: the results differ only by rounding.")
               : cltape_triage_conclude(triage, CLTAPE_BLAME_NONE, "Nothing is wrong.");
}
