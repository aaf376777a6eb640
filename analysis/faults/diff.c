#include "analysis/faults/diff.h"

#include "analysis/faults/call_outcome.h"
#include "model/graph/graph.h"

#include <inttypes.h>

enum {
    STEADINESS_TRIES = 3,
    STEADINESS_TRIES_FOR_ROUNDING = 10, /* a sum by atomics often comes out the same */
};

/* The second fill may make a program loop for ever that counts on zeroes in new memory. */
static const double least_time_limit = 10, time_limit_factor = 10;

struct diff {
    struct cltape_session *session;
    struct cltape_pair pair;
    const struct cltape_divergence *sought; /* or NULL */
    struct cltape_divergence *found;
    struct cltape_run *runs[CLTAPE_ROLE_COUNT];
    uint64_t differing_call;          /* the first whose outcome differs, or UINT64_MAX */
    struct cltape_lockstep *lockstep; /* or NULL */
};

static struct cltape_task outcome_task(const char *synced_without)
{
    enum cltape_observer_kind kind = !*synced_without ? CLTAPE_OBSERVE_OUTCOMES
                                     : g_str_equal(synced_without, "clFinish")
                                         ? CLTAPE_OBSERVE_AWAIT_EACH
                                         : CLTAPE_OBSERVE_FINISH_EACH;
    return (struct cltape_task){.observer = kind, .compares_refusals = true};
}

struct cltape_task cltape_diff_outcome_task(const struct cltape_divergence *sought)
{
    return outcome_task(sought ? sought->synced_without : "");
}

struct cltape_lockstep *cltape_diff_again(struct cltape_session *session, struct cltape_pair pair,
                                          const struct cltape_divergence *sought)
{
    bool is_output = sought->kind == CLTAPE_WRONG_OUTPUT;
    struct cltape_task task = {
        .fill = sought->fill,
        .stop_before = sought->compared_until,
        .lockstep = {.focus = is_output ? sought->output : sought->first.call,
                     .is_exact = sought->is_exact,
                     .only_outputs = is_output,
                     .known_fault = sought->fingerprint,
                     .compares_printf = sought->first.is_printed},
    };
    return cltape_session_lockstep(session, pair, task);
}

/* Makes a further pass, and sets the verdict by whether the same wrong bytes come again. */
static struct cltape_lockstep *confirm(struct diff *diff, struct cltape_divergence *found)
{
    struct cltape_lockstep *again = cltape_diff_again(diff->session, diff->pair, found);
    const struct cltape_outcome *repeated = cltape_lockstep_found(again, CLTAPE_FOUND_FAULT);
    bool is_steady = repeated && repeated->fingerprint == found->fingerprint;
    found->verdict = is_steady ? CLTAPE_VERDICT_MISMATCH : CLTAPE_VERDICT_UNSTABLE;
    return again;
}

static void release_runs(struct diff *diff)
{
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        g_clear_pointer(&diff->runs[role], cltape_run_destroy);
}

static bool run_both(struct diff *diff, struct cltape_task task)
{
    struct cltape_session *session = diff->session;
    release_runs(diff);
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        diff->runs[role] = cltape_observe_start(
            cltape_session_plan(session, diff->pair.targets[role]), task, &session->error);
        if (!diff->runs[role])
            return false;
    }
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        if (!cltape_run_finish(diff->runs[role], &session->error))
            return false;
        diff->found->sides[role].device = cltape_plan_device(diff->runs[role]->plan);
        diff->found->sides[role].adaptations = diff->runs[role]->findings.adaptations;
    }
    /* Later replays would only print the same again. */
    session->options.is_quiet = true;
    return true;
}

static bool has_died_in_flight(const struct cltape_findings *findings)
{
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES; i++)
        if (findings->pending_launches[i].launches)
            return cltape_verdict_is_death(findings->verdict);
    return false;
}

/* A kernel crashes or hangs in whichever call the host has got to by then. So this replays again
 * and waits for each command. */
static bool find_fatal_command(struct diff *diff, enum cltape_role role)
{
    const struct cltape_findings *plain = &diff->runs[role]->findings;
    if (diff->sought || !has_died_in_flight(plain))
        return true;
    cltape_session_progress(diff->session,
                            "looking for the command that ends the %s target's replay",
                            diff->session->roles[role]);
    g_autoptr(cltape_run) synced = cltape_session_observe(diff->session, diff->pair.targets[role],
                                                          outcome_task(plain->first.function));
    if (!synced)
        return false;
    if (synced->findings.verdict == plain->verdict) {
        g_strlcpy(diff->found->synced_without, plain->first.function,
                  sizeof diff->found->synced_without);
        cltape_run_destroy(diff->runs[role]);
        diff->runs[role] = g_steal_pointer(&synced);
    } else {
        cltape_remarks_add(&diff->found->notes,
                           "the %s does not come when each command is awaited, so the call only "
                           "says where it was noticed",
                           cltape_verdict_name(plain->verdict));
    }
    return true;
}

static uint64_t end_of_both(const struct diff *diff)
{
    return MIN(cltape_call_outcome_end(diff->runs[CLTAPE_GOOD]),
               cltape_call_outcome_end(diff->runs[CLTAPE_BAD]));
}

static bool seeks(const struct diff *diff, enum cltape_divergence_kind kind)
{
    return !diff->sought || diff->sought->kind == kind;
}

static bool has_printed(const struct diff *diff)
{
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        GBytes *printed = diff->runs[role]->printed;
        if (diff->runs[role]->findings.printer.call && (!printed || g_bytes_get_size(printed)))
            return true;
    }
    return false;
}

/* A program that reads new memory can go astray with this fill, and not alike on both targets. So a
 * fault counts only if it comes again, and from the same inputs. */
static bool is_sure_fault(struct diff *diff, const struct cltape_outcome *fault, bool *is_sure)
{
    g_autofree struct cltape_divergence *suspected = g_new0(struct cltape_divergence, 1);
    suspected->kind = CLTAPE_WRONG_RESULT;
    suspected->first = fault->difference;
    suspected->fingerprint = fault->fingerprint;
    suspected->is_exact = diff->session->options.tolerance.is_exact;
    suspected->fill = CLTAPE_FILL_MODEST;
    suspected->compared_until = diff->found->compared_until;
    g_autofree struct cltape_lockstep *again = confirm(diff, suspected);
    *is_sure = again && suspected->verdict == CLTAPE_VERDICT_MISMATCH &&
               !cltape_lockstep_found(again, CLTAPE_FOUND_INPUT);
    return again;
}

/* In memory that begins as zeroes, a lost write of zeroes does not show. */
static bool compare_with_second_fill(struct diff *diff, struct cltape_task task, double seconds)
{
    struct cltape_session *session = diff->session;
    cltape_session_progress(session, "comparing them with other bytes in new memory");
    double given = session->options.timeout,
           time_limit = least_time_limit + time_limit_factor * seconds;
    task.fill = CLTAPE_FILL_MODEST;
    session->options.timeout = given > 0 ? MIN(given, time_limit) : time_limit;
    g_autofree struct cltape_lockstep *pass = cltape_session_lockstep(session, diff->pair, task);
    const struct cltape_outcome *fault = cltape_lockstep_found(pass, CLTAPE_FOUND_FAULT);
    bool is_sure = false, is_done = pass && (!fault || is_sure_fault(diff, fault, &is_sure));
    session->options.timeout = given;
    if (is_sure) {
        g_free(diff->lockstep);
        diff->lockstep = g_steal_pointer(&pass);
        diff->found->fill = CLTAPE_FILL_MODEST;
    } else if (is_done && (fault || (*pass->obstacle && !*diff->lockstep->obstacle))) {
        cltape_remarks_add(&diff->found->notes,
                           "a lost write of zeroes would not show, since the replays go astray "
                           "with other bytes in new memory; the program may read it: %s",
                           fault ? fault->difference.message : pass->obstacle);
    }
    return is_done;
}

static bool compare_each_command(struct diff *diff, uint64_t limit)
{
    struct cltape_task task = {.stop_before = limit,
                               .lockstep = {.is_exact = diff->session->options.tolerance.is_exact,
                                            .compares_printf = has_printed(diff)}};
    g_autoptr(GTimer) timer = g_timer_new();
    diff->lockstep = cltape_session_lockstep(diff->session, diff->pair, task);
    if (!diff->lockstep)
        return false;
    return cltape_lockstep_found(diff->lockstep, CLTAPE_FOUND_FAULT) ||
           diff->differing_call != UINT64_MAX || !diff->lockstep->totals.has_filled_memory ||
           compare_with_second_fill(diff, task, g_timer_elapsed(timer, NULL));
}

static bool compare_results(struct diff *diff)
{
    uint64_t limit = MIN(diff->differing_call, end_of_both(diff));
    if (!limit || !seeks(diff, CLTAPE_WRONG_RESULT))
        return true;
    cltape_session_progress(diff->session, "comparing each command's results");
    diff->found->compared_until = limit;
    if (diff->sought) {
        diff->found->fill = diff->sought->fill;
        diff->lockstep = cltape_diff_again(diff->session, diff->pair, diff->sought);
    }
    if (diff->sought ? !diff->lockstep : !compare_each_command(diff, limit))
        return false;
    diff->found->totals = diff->lockstep->totals;
    diff->found->drift = diff->lockstep->findings[CLTAPE_FOUND_DRIFT].difference;
    return true;
}

static bool report_undecided(struct diff *diff, const char *prefix, const char *reason)
{
    diff->found->verdict = CLTAPE_VERDICT_UNSUPPORTED;
    g_snprintf(diff->found->reason, sizeof diff->found->reason, "%s%s", prefix, reason);
    return true;
}

/* Returns the first output that differs from the recording. Its verdict is MATCH if there is
 * none. */
static struct cltape_outcome wrong_output_of(const struct diff *diff, enum cltape_role role)
{
    return cltape_run_outcome(diff->runs[role], CLTAPE_LOG_WRONG_OUTPUT, 0);
}

static bool has_wrong_output(const struct diff *diff)
{
    return wrong_output_of(diff, CLTAPE_GOOD).verdict != CLTAPE_VERDICT_MATCH ||
           wrong_output_of(diff, CLTAPE_BAD).verdict != CLTAPE_VERDICT_MATCH;
}

static void add_result_notes(struct diff *diff)
{
    struct cltape_divergence *found = diff->found;
    if (found->totals.first_suspect)
        cltape_remarks_add(&found->notes,
                           "a user event held back the commands from call %" PRIu64
                           " to call %" PRIu64 ", so any of them may be at fault",
                           found->totals.first_suspect, found->totals.last_suspect);
    if (found->fill)
        cltape_remarks_add(&found->notes,
                           "it shows only if new memory does not hold zeroes; here each byte "
                           "began as 0x%02x",
                           cltape_fill_byte(found->fill));
    if (*found->first.kernel && !found->first.is_printed && !found->is_exact && !found->fill &&
        found->inputs != CLTAPE_INPUTS_DIFFERENT && diff->differing_call == UINT64_MAX &&
        end_of_both(diff) == UINT64_MAX && !has_wrong_output(diff))
        cltape_remarks_add(&found->notes,
                           "all that the program read is right on both targets; if this kernel's "
                           "results may differ, as by the size of its work-groups, "
                           "--ignore-kernel %s looks past it",
                           found->first.kernel);
}

/* No earlier command differed in the objects that it was given, so one of them wrote beyond
 * those. */
static bool find_origin(struct diff *diff)
{
    struct cltape_divergence *found = diff->found;
    cltape_session_progress(diff->session, "looking for the command that spoiled %s",
                            cltape_object_label(found->input.object).text);
    g_autofree struct cltape_lockstep *pass =
        cltape_session_lockstep(diff->session, diff->pair,
                                (struct cltape_task){.stop_before = found->first.call,
                                                     .fill = found->fill,
                                                     .lockstep = {.is_exact = found->is_exact,
                                                                  .tracked = found->input.object}});
    const struct cltape_outcome *origin = cltape_lockstep_found(pass, CLTAPE_FOUND_FAULT);
    if (origin)
        found->origin = origin->difference;
    if (origin && *origin->difference.kernel && origin->difference.object == found->input.object)
        cltape_remarks_add(&found->notes, "%s was not given %s, so suspect a write out of bounds",
                           origin->difference.kernel,
                           cltape_object_label(found->input.object).text);
    return pass;
}

static bool report_result(struct diff *diff, const struct cltape_outcome *wrong, bool is_exact)
{
    struct cltape_divergence *found = diff->found;
    found->kind = CLTAPE_WRONG_RESULT;
    found->first = wrong->difference;
    found->fingerprint = wrong->fingerprint;
    found->is_exact = is_exact || diff->session->options.tolerance.is_exact;
    cltape_session_progress(diff->session, "confirming call %" PRIu64 ", and comparing its inputs",
                            found->first.call);
    g_autofree struct cltape_lockstep *again = confirm(diff, found);
    if (!again)
        return false;
    found->input = again->findings[CLTAPE_FOUND_INPUT].difference;
    if (cltape_lockstep_found(again, CLTAPE_FOUND_INPUT))
        found->inputs = CLTAPE_INPUTS_DIFFERENT;
    else if (again->totals.has_compared_inputs)
        found->inputs = CLTAPE_INPUTS_SAME;
    add_result_notes(diff);
    return found->inputs != CLTAPE_INPUTS_DIFFERENT || find_origin(diff);
}

static bool report_call_outcome(struct diff *diff)
{
    struct cltape_divergence *found = diff->found;
    struct cltape_outcome *good = &found->sides[CLTAPE_GOOD].call_outcome,
                          *bad = &found->sides[CLTAPE_BAD].call_outcome;
    *good = cltape_call_outcome_at(diff->runs[CLTAPE_GOOD], diff->differing_call);
    *bad = cltape_call_outcome_at(diff->runs[CLTAPE_BAD], diff->differing_call);
    found->first = cltape_call_outcome_difference(diff->session, good, bad);
    if (*good->doubt || *bad->doubt)
        return report_undecided(diff, CLTAPE_IN_DOUBT, *bad->doubt ? bad->doubt : good->doubt);
    found->kind = CLTAPE_WRONG_CALL_OUTCOME;
    found->verdict = cltape_verdict_is_death(bad->verdict)
                         ? bad->verdict
                         : MAX(good->verdict, CLTAPE_VERDICT_MISMATCH);
    if (diff->lockstep && *diff->lockstep->obstacle)
        cltape_remarks_add(&found->notes, "not all earlier results were compared: %s",
                           diff->lockstep->obstacle);
    else if (diff->lockstep && !cltape_lockstep_found(diff->lockstep, CLTAPE_FOUND_DOUBT) &&
             !found->totals.unreadable)
        found->inputs = found->totals.drifted ? CLTAPE_INPUTS_UNKNOWN : CLTAPE_INPUTS_SAME;
    if (found->verdict != CLTAPE_VERDICT_MISMATCH)
        return true;

    cltape_session_progress(diff->session, "confirming call %" PRIu64, diff->differing_call);
    if (!run_both(diff, cltape_diff_outcome_task(found)))
        return false;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        struct cltape_outcome again =
            cltape_call_outcome_at(diff->runs[role], diff->differing_call);
        if (!cltape_call_outcome_agrees(&again, &found->sides[role].call_outcome))
            found->verdict = CLTAPE_VERDICT_UNSTABLE;
    }
    return true;
}

/* Reports replays that agree for as long as both last. */
static bool report_early_end(struct diff *diff)
{
    struct cltape_divergence *found = diff->found;
    uint64_t end = end_of_both(diff);
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        const struct cltape_findings *findings = &diff->runs[role]->findings;
        if (findings->verdict != CLTAPE_VERDICT_UNSUPPORTED ||
            cltape_call_outcome_end(diff->runs[role]) != end)
            continue;
        g_strlcpy(found->sides[role].reason, findings->reason, sizeof found->sides[role].reason);
        g_autofree char *place = g_strdup_printf("on the %s target: ", diff->session->roles[role]);
        report_undecided(diff, place, findings->reason);
    }
    if (found->verdict != CLTAPE_VERDICT_UNSUPPORTED) {
        found->verdict = diff->runs[CLTAPE_BAD]->findings.verdict;
        found->first = diff->runs[CLTAPE_BAD]->findings.first;
        cltape_remarks_add(&found->notes, "both targets end in this way");
    }
    return true;
}

static bool are_identical(const struct diff *diff)
{
    return !diff->session->options.tolerance.is_given &&
           cltape_devices_are_identical(diff->found->sides[CLTAPE_GOOD].device,
                                        diff->found->sides[CLTAPE_BAD].device);
}

/* Tells whether some results are known to vary through no fault of a driver. */
static bool may_vary(const struct diff *diff)
{
    return *wrong_output_of(diff, CLTAPE_GOOD).doubt || *wrong_output_of(diff, CLTAPE_BAD).doubt ||
           g_hash_table_size(diff->session->ignored);
}

/* Names the command that differs most among those whose results reach the output. */
static bool blame(struct diff *diff)
{
    struct cltape_session *session = diff->session;
    struct cltape_divergence *found = diff->found;
    g_autoptr(cltape_graph) graph =
        cltape_graph_create(session->prescan->path, found->output, &session->error);
    if (!graph)
        return false;
    g_autofree bool *feeders = cltape_selection_through(graph, 0);
    cltape_selection_slice(graph, feeders, MIN(found->output, graph->calls));
    g_autoptr(GArray) judged = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t call = 1; call <= graph->calls; call++)
        if (feeders[call])
            g_array_append_val(judged, call);
    g_autofree struct cltape_lockstep *pass =
        cltape_session_lockstep(session, diff->pair, (struct cltape_task){.numbers = judged});
    const struct cltape_outcome *worst = cltape_lockstep_found(pass, CLTAPE_FOUND_WORST);
    if (worst)
        found->first = worst->difference;
    cltape_remarks_add(&found->notes, "the targets' outputs differ at call %" PRIu64 ", %s",
                       found->output,
                       worst ? "though each command is within the tolerance; of those that lead "
                               "there, this one differs most"
                             : "but not when each command is awaited and gets the same inputs; "
                               "suspect a race");
    return pass;
}

static void report_output(struct cltape_divergence *found, const struct cltape_outcome *wrong,
                          bool is_exact)
{
    found->kind = CLTAPE_WRONG_OUTPUT;
    found->is_exact = is_exact;
    found->first = wrong->difference;
    found->output = wrong->difference.call;
    found->fingerprint = wrong->fingerprint;
}

/* An output was unlike the recording on the bad target alone, although the targets agreed later. If
 * the next run gets it right, that was no rounding at the edge of the tolerance. */
static bool recheck_output(struct diff *diff, bool is_exact)
{
    struct cltape_outcome wrong = wrong_output_of(diff, CLTAPE_BAD);
    g_autoptr(cltape_run) run =
        cltape_session_observe(diff->session, diff->pair.targets[CLTAPE_BAD], outcome_task(""));
    if (!run || cltape_run_outcome(run, CLTAPE_LOG_WRONG_OUTPUT, 0).verdict != CLTAPE_VERDICT_MATCH)
        return run;
    report_output(diff->found, &wrong, is_exact);
    diff->found->verdict = CLTAPE_VERDICT_UNSTABLE;
    return blame(diff);
}

/* Waiting after each command hides races, and equal inputs hide rounding that piles up. */
static bool compare_outputs(struct diff *diff)
{
    struct cltape_session *session = diff->session;
    if (!has_wrong_output(diff) || !seeks(diff, CLTAPE_WRONG_OUTPUT))
        return true;
    bool is_exact = session->options.tolerance.is_exact || (are_identical(diff) && !may_vary(diff));
    cltape_session_progress(session, "comparing the outputs of whole replays");
    struct cltape_task task = {.lockstep = {.is_exact = is_exact, .only_outputs = true}};
    g_autofree struct cltape_lockstep *pass = cltape_session_lockstep(session, diff->pair, task);
    const struct cltape_outcome *wrong = cltape_lockstep_found(pass, CLTAPE_FOUND_FAULT);
    if (!wrong)
        return pass && (diff->sought || may_vary(diff) ||
                        wrong_output_of(diff, CLTAPE_GOOD).verdict != CLTAPE_VERDICT_MATCH ||
                        recheck_output(diff, is_exact));
    report_output(diff->found, wrong, is_exact);
    g_autofree struct cltape_lockstep *again = confirm(diff, diff->found);
    return again && blame(diff);
}

/* The surest kind of difference is reported, and of that the first. */
static bool conclude(struct diff *diff)
{
    const struct cltape_lockstep *lockstep = diff->lockstep;
    const struct cltape_outcome *doubt = cltape_lockstep_found(lockstep, CLTAPE_FOUND_DOUBT),
                                *drift = cltape_lockstep_found(lockstep, CLTAPE_FOUND_DRIFT);
    if (cltape_lockstep_found(lockstep, CLTAPE_FOUND_FAULT))
        return report_result(diff, cltape_lockstep_found(lockstep, CLTAPE_FOUND_FAULT),
                             diff->sought && diff->sought->is_exact);
    if (diff->differing_call != UINT64_MAX)
        return report_call_outcome(diff);
    if (diff->sought)
        return compare_outputs(diff);
    if (doubt) {
        diff->found->first = doubt->difference;
        return report_undecided(diff, CLTAPE_IN_DOUBT, doubt->doubt);
    }
    if (drift && are_identical(diff))
        return report_result(diff, drift, true);
    if (end_of_both(diff) != UINT64_MAX)
        return report_early_end(diff);
    if (!compare_outputs(diff))
        return false;
    if (!diff->found->kind && lockstep && *lockstep->obstacle)
        return report_undecided(diff, "not all results could be compared: ", lockstep->obstacle);
    return true;
}

static uint64_t find_differing_call(const struct diff *diff)
{
    if (!diff->sought)
        return cltape_call_outcome_first_differing(diff->runs[CLTAPE_GOOD], diff->runs[CLTAPE_BAD]);
    uint64_t call = diff->sought->first.call;
    struct cltape_outcome good = cltape_call_outcome_at(diff->runs[CLTAPE_GOOD], call),
                          bad = cltape_call_outcome_at(diff->runs[CLTAPE_BAD], call);
    bool differs = !cltape_call_outcome_agrees(&good, &bad) &&
                   good.verdict != CLTAPE_VERDICT_UNSUPPORTED &&
                   bad.verdict != CLTAPE_VERDICT_UNSUPPORTED;
    return differs && seeks(diff, CLTAPE_WRONG_CALL_OUTCOME) ? call : UINT64_MAX;
}

static bool investigate(struct diff *diff)
{
    cltape_session_progress(diff->session, "replaying on both targets");
    if (!run_both(diff, cltape_diff_outcome_task(diff->sought)) ||
        !find_fatal_command(diff, CLTAPE_GOOD) || !find_fatal_command(diff, CLTAPE_BAD))
        return false;
    diff->differing_call = find_differing_call(diff);
    diff->found->is_unlike_recording =
        has_wrong_output(diff) || cltape_log_count(diff->runs[CLTAPE_BAD]->log, CLTAPE_LOG_OUTCOME);
    return compare_results(diff) && conclude(diff);
}

static struct cltape_divergence *diff_once(struct cltape_session *session, struct cltape_pair pair,
                                           const struct cltape_divergence *sought)
{
    g_autofree struct cltape_divergence *found = g_new0(struct cltape_divergence, 1);
    struct diff diff = {.session = session, .pair = pair, .sought = sought, .found = found};
    found->verdict = CLTAPE_VERDICT_MATCH;
    bool is_done = investigate(&diff);
    if (found->totals.unreadable)
        cltape_remarks_add(&found->notes,
                           "%" PRIu64 " results could not be read, and were not compared",
                           found->totals.unreadable);
    GHashTableIter ignored;
    g_hash_table_iter_init(&ignored, session->ignored);
    for (void *kernel, *why; g_hash_table_iter_next(&ignored, &kernel, &why);)
        cltape_remarks_add(&found->notes, "the results of %s were not judged: %s",
                           (const char *)kernel, (const char *)why);
    release_runs(&diff);
    g_free(diff.lockstep);
    return is_done ? g_steal_pointer(&found) : NULL;
}

/* Sets `*varies` if two replays on one target differ in the command's result. */
static bool check_steadiness(struct cltape_session *session, struct cltape_device_list *device_list,
                             const struct cltape_divergence *found, bool *varies)
{
    *varies = false;
    unsigned tries = found->is_exact ? STEADINESS_TRIES_FOR_ROUNDING : STEADINESS_TRIES;
    for (unsigned try = 0; try < tries && !*varies; try++) {
        g_autofree struct cltape_lockstep *pass =
            cltape_diff_again(session, (struct cltape_pair){{device_list, device_list}}, found);
        if (!pass)
            return false;
        *varies = cltape_lockstep_found(pass, CLTAPE_FOUND_FAULT);
    }
    return true;
}

/* Adds the kernel to those that the session ignores if its results vary on the good target too. A
 * kernel that appends to a list with atomics, say, is right in any order. */
static bool ignore_if_varying(struct cltape_session *session, struct cltape_pair pair,
                              const struct cltape_divergence *found, bool *is_ignored)
{
    const char *kernel = g_intern_string(found->first.kernel);
    *is_ignored = found->verdict == CLTAPE_VERDICT_UNSTABLE &&
                  (found->kind == CLTAPE_WRONG_RESULT ||
                   (found->kind == CLTAPE_WRONG_OUTPUT && found->is_exact)) &&
                  *kernel && !g_hash_table_contains(session->ignored, kernel);
    for (enum cltape_role role = 0;
         *is_ignored && role <= (session->doubts_good ? CLTAPE_BAD : CLTAPE_GOOD); role++)
        if (!check_steadiness(session, pair.targets[role], found, is_ignored))
            return false;
    if (*is_ignored)
        g_hash_table_insert(session->ignored, (void *)kernel,
                            session->doubts_good ? "they vary from run to run on both targets"
                                                 : "they vary from run to run on the good target");
    return true;
}

struct cltape_divergence *cltape_diff(struct cltape_session *session, struct cltape_pair pair,
                                      const struct cltape_divergence *sought, unsigned tries)
{
    for (unsigned try = 1;;) {
        g_autofree struct cltape_divergence *found = diff_once(session, pair, sought);
        bool is_ignored = false;
        if (!found || (!sought && !ignore_if_varying(session, pair, found, &is_ignored)))
            return NULL;
        if (is_ignored)
            continue;
        if (try > 1 && found->verdict == CLTAPE_VERDICT_MISMATCH)
            found->verdict = CLTAPE_VERDICT_UNSTABLE;
        if (found->verdict != CLTAPE_VERDICT_MATCH || try++ >= tries)
            return g_steal_pointer(&found);
    }
}

bool cltape_diff_check_recording(struct cltape_session *session, struct cltape_pair pair,
                                 struct cltape_divergence *found)
{
    if (found->verdict != CLTAPE_VERDICT_MATCH || !found->is_unlike_recording)
        return true;
    cltape_session_progress(session, "comparing the bad target with the recording");
    g_autoptr(cltape_replay) replay = cltape_session_replay(session, pair.targets[CLTAPE_BAD]);
    if (replay && replay->findings.verdict != CLTAPE_VERDICT_MATCH) {
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        cltape_remarks_add(&found->notes,
                           "the targets agree, but not with the recording; 'replay' says %s: %s",
                           cltape_verdict_name(replay->findings.verdict), cause);
    }
    return replay;
}
