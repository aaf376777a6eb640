/* Decides whose fault a difference is. Any number of drivers may agree on what a faulty program
 * does, so a vote convicts only once `check` has cleared the command. */
#include "analysis/check/check.h"
#include "analysis/minimizing/culprit.h"
#include "analysis/minimizing/flat_source.h"
#include "analysis/reports/record_advice.h"
#include "analysis/text/text.h"
#include "analysis/triage/steps.h"
#include "common/text.h"

#define BEYOND_LIMITS                                                                          \
    "A device may refuse what is beyond its limits or its resources. See whether the program " \
    "keeps to those."

/* A write beyond a buffer that Oclgrind has not seen may be the target's own mistake. */
static bool is_confirmed(struct cltape_triage *triage, const struct cltape_fault *fault)
{
    const struct cltape_voter *good = triage->sides[CLTAPE_GOOD];
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        if (!voter->device || voter->is_interpreter ||
            (good->device && cltape_voter_is_of_family(voter, &good->device->platform_info)))
            continue;
        g_autoptr(cltape_check) check =
            cltape_check_launch(triage->session, voter->device_list, fault->call);
        if (check && cltape_check_find_fault(check, fault->kind, fault->kernel))
            return true;
    }
    cltape_triage_say(
        triage, "The kernel %s writes beyond a buffer on %s, but on no driver of another family.",
        fault->kernel, good->name);
    triage->has_lone_overrun = true;
    return false;
}

static const struct cltape_fault *find_sure_fault(struct cltape_triage *triage,
                                                  struct cltape_check *check)
{
    const struct cltape_fault *fault;
    while ((fault = cltape_check_first_fault(check)) && fault->rests_on_target &&
           !is_confirmed(triage, fault))
        g_ptr_array_remove(check->faults, (void *)fault);
    return fault;
}

bool cltape_triage_blames_program(struct cltape_triage *triage, struct cltape_check *check)
{
    const struct cltape_fault *fault = find_sure_fault(triage, check);
    if (!fault) {
        g_clear_pointer(&check, cltape_check_destroy);
        return false;
    }
    triage->check = check;
    triage->is_judged = true;
    g_autofree char *title = cltape_call_title(fault->call, fault->function, fault->kernel);
    g_autofree char *line =
        fault->line.number
            ? g_strdup_printf(", at %s:%" PRIu64, fault->line.file, fault->line.number)
            : g_strdup("");
    cltape_triage_say(triage, "'cltape check' finds %u fault%s of the program. In %s%s, %s.",
                      COUNTED(cltape_check_count_faults(check)), title, line, fault->message);
    return cltape_triage_conclude(triage, CLTAPE_BLAME_PROGRAM,
                                  "The program is at fault: %s in %s%s.",
                                  cltape_fault_kind_names[fault->kind],
                                  fault->kernel ? fault->kernel : fault->function, line);
}

static bool leave_open(struct cltape_triage *triage, const char *reason)
{
    return cltape_triage_conclude(triage, CLTAPE_BLAME_UNKNOWN,
                                  "It is not known who is at fault. %s", reason);
}

static bool fails(const struct cltape_triage *triage, enum cltape_role role)
{
    const struct cltape_outcome *outcome = &triage->found->sides[role].call_outcome;
    cl_int status =
        outcome->verdict <= CLTAPE_VERDICT_MATCH
            ? cltape_prescan_result(triage->session->prescan, triage->found->first.call).status
            : outcome->difference.status;
    return triage->found->kind == CLTAPE_WRONG_CALL_OUTCOME &&
           (cltape_verdict_is_death(outcome->verdict) || status != CL_SUCCESS);
}

/* Leaves `cut` NULL if no trace shows the difference again. */
static bool make_cut(struct cltape_triage *triage)
{
    struct cltape_session *session = triage->session;
    g_autofree char *path = g_build_filename(triage->scratch->path, "cut.cltape", NULL);
    g_clear_pointer(&triage->cut, cltape_prescan_destroy);
    return cltape_minimize(session, cltape_triage_pair(triage), triage->found,
                           &(struct cltape_minimize_goal){path, .wants_first_cut = true},
                           &triage->reduction) &&
           (!triage->reduction.calls ||
            (triage->cut = cltape_prescan_create(path, &session->error)));
}

/* Compilers accept some code that is not valid, and each other code. */
static bool doubt_source(struct cltape_triage *triage, char **doubt)
{
    struct cltape_session *session = triage->session;
    g_autoptr(cltape_culprit) culprit =
        cltape_culprit_find(triage->cut->path, triage->reduction.failing_call, "", &session->error);
    g_autoptr(cltape_flat_source) flat =
        culprit ? cltape_flat_source_create(session, triage->cut, culprit->program) : NULL;
    if (!flat)
        return false;
    if (flat->recursive)
        return cltape_triage_conclude(triage, CLTAPE_BLAME_PROGRAM,
                                      "The program is at fault: its function %s comes to call "
                                      "itself, which OpenCL C forbids.",
                                      flat->recursive);
    g_auto(GStrv) command =
        flat->text ? cltape_flat_source_warning_command(flat, flat->options) : NULL;
    g_autofree char *said = command ? cltape_source_warnings(session, command, flat->text) : NULL;
    const char *warning = said ? strstr(said, "warning: ") : NULL;
    if (warning)
        *doubt = g_strdup_printf("The source may not be valid, since clang has a %.*s. Mend that, "
                                 "and record again.",
                                 (int)strcspn(warning, "\n"), warning);
    else if (!said)
        *doubt = g_strdup_printf("Whether the code is valid is not known, since %s.",
                                 flat->why_none ? flat->why_none : "clang does not take it");
    else
        cltape_triage_say(triage, "clang takes the source with no warning of invalid code.");
    return true;
}

static struct cltape_coverage sum_coverage(const struct cltape_check *check)
{
    struct cltape_coverage sum = {0};
    for (guint i = 0; i < check->coverage->len; i++) {
        const struct cltape_coverage *coverage = check->coverage->pdata[i];
        sum.launches += coverage->launches;
        sum.cleared += coverage->cleared;
        sum.groups += coverage->groups;
        sum.interpreted_groups += coverage->interpreted_groups;
    }
    return sum;
}

/* Sets `*doubt` unless the program is cleared or blamed. No hardware minds a signed overflow or
 * aliasing, so those cannot explain a result which is wrong without the optimiser too. */
static bool doubt_program(struct cltape_triage *triage, const struct cltape_tally *tally,
                          char **doubt)
{
    const struct cltape_divergence *found = triage->found;
    if (cltape_is_in_build(&found->first) && found->verdict != CLTAPE_VERDICT_CRASH)
        return doubt_source(triage, doubt);
    g_autoptr(cltape_check) check =
        cltape_check_cut(triage->session, triage->sides[CLTAPE_GOOD]->device_list, triage->cut,
                         found->first.is_status ? NULL : &found->first);
    if (!check)
        return false;
    const struct cltape_fault *fault = cltape_check_first_fault(check);
    const bool *stays = tally->stays_unoptimised;
    guint harmless = stays[CLTAPE_GOOD] && stays[CLTAPE_BAD] ? check->optimiser_doubts : 0;
    struct cltape_coverage sum = sum_coverage(check);
    if (fault)
        *doubt = g_strdup_printf("The program may be: cut out alone, %s.", fault->message);
    else if (check->unchecked->len > harmless)
        *doubt =
            g_strdup_printf("The program could not be cleared: %s.",
                            ((const struct cltape_unchecked *)check->unchecked->pdata[0])->reason);
    else if (cltape_check_count_interpreted(check) < check->coverage->len)
        *doubt = g_strdup(
            "The program could not be cleared, since Oclgrind did not run all its kernels.");
    else if (!found->first.is_status && sum.cleared < sum.launches)
        *doubt = g_strdup("The program could not be cleared, since Oclgrind could not check all "
                          "work-groups that may be the cause. 'cltape minimize --reduce-source' "
                          "makes the launch smaller, and a triage of its result may decide it.");
    else if (sum.groups)
        cltape_triage_say(
            triage,
            "Oclgrind finds no undefined behaviour there%s, in %" PRIu64 " of %" PRIu64
            " work-group%s%s.",
            harmless ? " but a signed overflow or aliasing, which cannot explain a result that "
                       "is wrong without the optimiser too"
                     : "",
            sum.interpreted_groups, COUNTED(sum.groups),
            sum.interpreted_groups < sum.groups && found->first.is_data
                ? ", among them the one that writes the first wrong element"
                : "");
    return true;
}

/* A result code is weaker evidence than a result, since drivers check a call more or less closely.
 */
static bool convicts(const struct cltape_triage *triage, const struct cltape_tally *tally)
{
    bool is_status = triage->found->first.is_status && !cltape_is_in_build(&triage->found->first);
    return !tally->for_bad && !tally->changes_unoptimised[CLTAPE_GOOD] &&
           tally->for_good + tally->changes_unoptimised[CLTAPE_BAD] >
               tally->for_neither + is_status;
}

static bool convict(struct cltape_triage *triage)
{
    const struct cltape_divergence *found = triage->found;
    const struct cltape_difference *cause = cltape_triage_cause(triage);
    g_autofree char *recorded = cltape_recording_title(triage->session->prescan);
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    if (bad && bad->is_named && g_strcmp0(bad->target, triage->request.targets[CLTAPE_BAD]))
        cltape_triage_say(triage, "So it is the target of --good that is wrong.");
    const char *deed = found->verdict == CLTAPE_VERDICT_CRASH     ? "crashes in"
                       : found->verdict == CLTAPE_VERDICT_HANG    ? "hangs in"
                       : found->kind == CLTAPE_WRONG_CALL_OUTCOME ? "goes wrong in"
                       : found->kind == CLTAPE_WRONG_OUTPUT && !triage->sides[CLTAPE_BAD]
                           ? "gives a wrong result in or before"
                           : "gives a wrong result in";
    return cltape_triage_conclude(triage, CLTAPE_BLAME_DRIVER, "%s %s %s%s.",
                                  triage->sides[CLTAPE_BAD] ? triage->sides[CLTAPE_BAD]->name
                                  : recorded                ? recorded
                                                            : "The recorded driver",
                                  deed, *cause->kernel ? "the kernel " : "",
                                  *cause->kernel ? cause->kernel : cause->function);
}

static bool weigh(struct cltape_triage *triage, const struct cltape_tally *tally)
{
    g_autofree char *doubt = NULL;
    if (!doubt_program(triage, tally, &doubt))
        return false;
    if (triage->conclusion)
        return true;
    if (doubt)
        return leave_open(triage, doubt);
    if (convicts(triage, tally))
        return convict(triage);
    return leave_open(
        triage, tally->for_bad || tally->for_neither || tally->changes_unoptimised[CLTAPE_GOOD]
                    ? "The drivers are divided, so the program may count on something "
                      "that OpenCL leaves open. 'cltape minimize --reduce-source' "
                      "would show what."
                    : CLTAPE_MORE_VOTERS);
}

static bool hold_vote(struct cltape_triage *triage, bool may_swap)
{
    struct cltape_tally tally;
    if (!make_cut(triage))
        return false;
    if (!triage->cut) {
        cltape_triage_say(triage, "No cut of the trace shows the difference again; %s.",
                          triage->reduction.reason);
        return leave_open(triage, "If it shows only now and then, --repeat 20 may catch it.");
    }
    if (triage->reduction.needs_diff)
        return leave_open(triage, BEYOND_LIMITS);
    if (!cltape_triage_vote(triage, &tally) || (!convicts(triage, &tally) && !tally.for_bad &&
                                                !cltape_triage_ask_recording(triage, &tally)))
        return false;
    bool doubts_good = !tally.for_good && !tally.changes_unoptimised[CLTAPE_BAD] &&
                       (tally.for_bad || tally.changes_unoptimised[CLTAPE_GOOD]);
    if (!may_swap || !doubts_good || !triage->sides[CLTAPE_BAD] ||
        cltape_verdict_is_death(triage->found->verdict))
        return weigh(triage, &tally);
    /* The next vote says the same from the other side. */
    g_ptr_array_set_size(triage->evidence, (gint)triage->first_vote - 1);
    return cltape_triage_swap(triage) &&
           (triage->found->kind ? hold_vote(triage, false)
                                : leave_open(triage, "The difference did not come again."));
}

/* Returns the bad side's result code, with what is known of its cause; NULL if the session fails.
 */
static char *explain_failure(struct cltape_triage *triage)
{
    const struct cltape_divergence *found = triage->found;
    if (triage->sides[CLTAPE_BAD] &&
        found->sides[CLTAPE_BAD].call_outcome.verdict != CLTAPE_VERDICT_MATCH)
        return g_strdup(found->sides[CLTAPE_BAD].call_outcome.difference.message);
    g_autoptr(cltape_failures) failures = cltape_triage_failures(triage);
    for (guint i = 0; failures && i < failures->list->len; i++) {
        const struct cltape_failure *failure =
            &g_array_index(failures->list, struct cltape_failure, i);
        if (failure->call == found->first.call)
            return g_strdup_printf("it gave %s: %.*s", found->first.actual.text,
                                   (int)strcspn(failure->cause, "\n"), failure->cause);
    }
    return failures ? g_strdup(found->first.message) : NULL;
}

/* Concludes if the failure is one that a driver may give. */
static bool weigh_failure(struct cltape_triage *triage)
{
    if (!fails(triage, CLTAPE_BAD))
        return true;
    g_autofree char *text = explain_failure(triage);
    if (!text)
        return false;
    cltape_triage_say(triage, "On %s, %s.", cltape_triage_name(triage, CLTAPE_BAD), text);
    if (g_regex_match_simple(
            "CL_OUT_OF_|ALLOCATION_FAILURE|\\b(too (much|many|large)|exceed(s|ed))\\b", text,
            G_REGEX_RAW | G_REGEX_CASELESS, 0))
        leave_open(triage, BEYOND_LIMITS);
    return true;
}

static bool advise_recording(struct cltape_triage *triage)
{
    const struct cltape_difference *first = &triage->found->first;
    struct cltape_session *session = triage->session;
    if (triage->sides[CLTAPE_BAD] || !triage->found->kind || !first->is_data ||
        first->has_recorded_inputs || !*first->kernel)
        return true;
    triage->record_command = cltape_deep_record_command(
        session->prescan->path, session->prescan->is_deep ? first->kernel : "", &session->error);
    return triage->record_command;
}

bool cltape_triage_blame(struct cltape_triage *triage)
{
    if (triage->sides[CLTAPE_BAD] && fails(triage, CLTAPE_GOOD) && !fails(triage, CLTAPE_BAD)) {
        g_ptr_array_set_size(triage->evidence, (gint)triage->evidence->len - 1);
        if (!cltape_triage_swap(triage))
            return false;
    }
    const struct cltape_divergence *found = triage->found;
    triage->first_vote = triage->evidence->len;
    triage->is_judged = found->verdict != CLTAPE_VERDICT_UNSUPPORTED;
    if (found->first.call &&
        cltape_triage_blames_program(
            triage,
            cltape_check_difference(triage->session, triage->sides[CLTAPE_GOOD]->device_list,
                                    cltape_triage_cause(triage))))
        return true;
    if (cltape_workers_interruption())
        return false;
    if (!triage->is_judged)
        return cltape_triage_conclude(triage, CLTAPE_BLAME_UNKNOWN,
                                      "It is not known whether anything is wrong.");
    if (!found->kind)
        return leave_open(triage, "No target gets through the trace rightly. Name one that does "
                                  "with --good.");
    if (!weigh_failure(triage))
        return false;
    return triage->conclusion || (advise_recording(triage) && hold_vote(triage, true));
}
