/* Concludes for a trace on which all drivers agree. The program may be at fault all the same, and
 * the recording may have ended in a way that no replay repeats. */
#include "analysis/check/check.h"
#include "analysis/reports/summary.h"
#include "analysis/text/text.h"
#include "analysis/triage/steps.h"
#include "common/text.h"

#include <signal.h>

static bool leave_open(struct cltape_triage *triage, const char *suspects)
{
    triage->is_judged = true;
    return cltape_triage_conclude(
        triage, CLTAPE_BLAME_UNKNOWN,
        "It is not known who is at fault. %s A triage with that driver as --bad would decide it.",
        suspects);
}

/* Sets `*fails` if the call fails on the good side too. */
static bool fails_again(struct cltape_triage *triage, const struct cltape_failure *failure,
                        bool *fails)
{
    g_auto(cltape_session) session =
        cltape_session_derive(triage->session, triage->session->prescan);
    session.options.keeps_results = true;
    g_autoptr(cltape_replay) replay =
        cltape_session_replay(&session, triage->sides[CLTAPE_GOOD]->device_list);
    *fails = replay && failure->call < replay->results->len &&
             (failure->kind == CLTAPE_FAILED_LATER ||
              g_array_index(replay->results, struct cltape_call_result, failure->call).status);
    return replay;
}

/* Sets `*goes_on` if a launch follows the call. */
static bool launches_after(struct cltape_session *session, uint64_t call, bool *goes_on)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(session->prescan->path, 0, &session->error);
    *goes_on = false;
    while (walk && !*goes_on && cltape_walk_next(walk, &session->error))
        *goes_on = walk->record.type == CLTAPE_RECORD_ENTER && walk->record.call->number > call &&
                   walk->record.call->function->operation == CLTAPE_OP_LAUNCH;
    return walk && !walk->failed;
}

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
    bool fails, goes_on;
    if (!fails_again(triage, last, &fails) ||
        !launches_after(triage->session, last->call, &goes_on))
        return false;
    bool gave_up = !goes_on && summary->walk->state.ending_code;
    if (!fails && (gave_up || !g_strcmp0(last->error, "CL_OUT_OF_RESOURCES"))) {
        cltape_triage_say(triage, "That call does not fail on %s.",
                          cltape_triage_name(triage, CLTAPE_GOOD));
        return leave_open(triage,
                          "The recorded driver may have been wrong, or may have lacked resources.");
    }
    if (triage->is_judged && gave_up)
        cltape_triage_conclude(
            triage, CLTAPE_BLAME_PROGRAM,
            "The program is at fault: its %s fails on every driver that was tried.",
            last->function);
    return true;
}

/* Whether the program ended by a fault of its own or its driver's, and not at somebody's wish. */
static bool has_crashed(const struct cltape_state *state)
{
    const uint32_t signals =
        1 << SIGILL | 1 << SIGTRAP | 1 << SIGABRT | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGSEGV;
    const uint64_t code = state->ending_code, ctrl_c = 0xC000013A;
    return state->ending == CLTAPE_ENDED_SIGNAL
               ? code < 32 && signals >> code & 1
               : state->ending == CLTAPE_ENDED_TERMINATED && code > INT32_MAX && code != ctrl_c;
}

/* A program may well exit while another of its threads waits in a call. */
static void weigh_ending(struct cltape_triage *triage, const struct cltape_summary *summary)
{
    const struct cltape_state *state = &summary->walk->state;
    const struct cltape_call_in_flight *last =
        summary->in_flight->len ? &g_array_index(summary->in_flight, struct cltape_call_in_flight,
                                                 summary->in_flight->len - 1)
                                : NULL;
    bool may_wait = last && (g_str_equal(last->function, "clWaitForEvents") ||
                             g_str_equal(last->function, "clFinish"));
    if (last ? may_wait && state->ending == CLTAPE_ENDED_EXIT && !state->ending_code
             : !has_crashed(state))
        return;
    g_autofree char *title =
        last ? cltape_call_title(last->call, last->function, last->kernel) : NULL;
    if (title)
        cltape_triage_say(triage, "The recorded program ended in %s, which returns here: %s.",
                          title, summary->ended);
    else
        cltape_triage_say(triage, "The recorded program was %s between two calls.", summary->ended);
    leave_open(triage, "The recorded driver may have crashed or hung, or the program's own code.");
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
    if (!summary->in_flight->len && !weigh_failures(triage, summary))
        return false;
    if (!triage->conclusion)
        weigh_ending(triage, summary);
    if (triage->conclusion)
        return true;
    if (triage->has_lone_overrun) {
        triage->is_judged = true;
        return cltape_triage_conclude(triage, CLTAPE_BLAME_UNKNOWN,
                                      "It is not known who is at fault. A recording with less data "
                                      "would let Oclgrind decide it.");
    }
    if (!triage->is_judged)
        return cltape_triage_conclude(
            triage, CLTAPE_BLAME_UNKNOWN,
            "Only the driver that made the trace vouches for its results. " CLTAPE_MORE_VOTERS);
    return has_rounded
               ? cltape_triage_conclude(triage, CLTAPE_BLAME_ROUNDING,
                                        "Nothing is wrong: the results differ only by rounding.")
               : cltape_triage_conclude(triage, CLTAPE_BLAME_NONE, "Nothing is wrong.");
}
