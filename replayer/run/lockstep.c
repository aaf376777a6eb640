#include "replayer/run/lockstep.h"

#include "replayer/observers/launch_text.h"
#include "replayer/run/measurement.h"
#include "replayer/run/printed_numbers.h"
#include "replayer/run/witnesses.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static struct cltape_run *start_side(struct cltape_plan *plan, struct cltape_task task, int socket,
                                     bool leads, struct cltape_error *error)
{
    task.observer = CLTAPE_OBSERVE_LOCKSTEP;
    task.lockstep.leads = leads;
    task.descriptors[CLTAPE_INPUT_PEER_SOCKET] = socket;
    return cltape_observe_start(plan, task, error);
}

static struct cltape_lockstep *gather(const struct cltape_run *leader,
                                      const struct cltape_run *follower)
{
    struct cltape_lockstep *result = g_new0(struct cltape_lockstep, 1);
    for (uint64_t kind = 0; kind < CLTAPE_FOUND_KIND_COUNT; kind++)
        result->findings[kind] = cltape_run_outcome(follower, CLTAPE_LOG_LOCKSTEP_FINDING, kind);
    cltape_log_copy(follower->log, CLTAPE_LOG_LOCKSTEP_TOTALS, 0, &result->totals,
                    sizeof result->totals);
    result->has_reached_focus = cltape_log_count(follower->log, CLTAPE_LOG_LOCKSTEP_FOCUS);
    if (follower->findings.verdict != CLTAPE_VERDICT_MATCH) {
        bool has_leader_failed = strstr(follower->findings.reason, CLTAPE_PEER_ENDED) &&
                                 leader->findings.verdict != CLTAPE_VERDICT_MATCH;
        g_autofree char *cause =
            cltape_findings_explain(&(has_leader_failed ? leader : follower)->findings);
        g_strlcpy(result->obstacle, cause, sizeof result->obstacle);
    }
    return result;
}

/* Returns the kind of difference between two launches' texts, or CLTAPE_FOUND_KIND_COUNT if they
 * have none. */
static enum cltape_lockstep_finding compare_texts(struct cltape_plan *plan, bool is_exact,
                                                  const struct cltape_launch_text *expected,
                                                  const struct cltape_launch_text *actual,
                                                  struct cltape_outcome *outcome)
{
    struct cltape_printed_pair pair = {expected->text, actual->text, &plan->prescan->program_table,
                                       .tolerance = is_exact ? NULL : &plan->options->tolerance};
    struct cltape_difference *difference = &outcome->difference;
    enum cltape_lockstep_finding kind = CLTAPE_FOUND_FAULT;
    enum cltape_verdict verdict =
        cltape_printed_compare_measuring(plan, pair, &actual->printer, difference);
    if (verdict == CLTAPE_VERDICT_MATCH && pair.tolerance) {
        pair.tolerance = NULL;
        kind = CLTAPE_FOUND_DRIFT;
        if (cltape_printed_compare(&pair, &actual->printer, difference) == CLTAPE_VERDICT_MISMATCH)
            verdict = CLTAPE_VERDICT_MISMATCH;
    }
    if (verdict == CLTAPE_VERDICT_MATCH)
        return CLTAPE_FOUND_KIND_COUNT;
    const char *doubt = verdict == CLTAPE_VERDICT_UNSUPPORTED ? difference->message
                        : *actual->doubt                      ? actual->doubt
                                                              : expected->doubt;
    g_strlcpy(outcome->doubt, doubt, sizeof outcome->doubt);
    outcome->verdict = CLTAPE_VERDICT_MISMATCH;
    outcome->fingerprint = g_str_hash(difference->message);
    return kind == CLTAPE_FOUND_FAULT && *doubt ? CLTAPE_FOUND_DOUBT : kind;
}

/* A difference in a text takes the place of a finding of its kind that is about a later call. */
static void judge_text(struct cltape_lockstep *result, struct cltape_plan *plan, bool is_exact,
                       const struct cltape_launch_text *expected,
                       const struct cltape_launch_text *actual)
{
    struct cltape_outcome outcome = {0};
    uint64_t call = actual->printer.call;
    enum cltape_lockstep_finding kind = compare_texts(plan, is_exact, expected, actual, &outcome);
    result->totals.compared += g_bytes_get_size(expected->text) || g_bytes_get_size(actual->text);
    result->totals.drifted += kind == CLTAPE_FOUND_DRIFT;
    if (kind == CLTAPE_FOUND_KIND_COUNT ||
        (cltape_lockstep_found(result, kind) && result->findings[kind].difference.call <= call))
        return;
    result->findings[kind] = outcome;
    if (kind != CLTAPE_FOUND_FAULT)
        return;
    result->totals.first_suspect = actual->first_call == call ? 0 : actual->first_call;
    result->totals.last_suspect = actual->first_call == call ? 0 : call;
}

/* Returns NULL if the run printed too much to keep. */
static GArray *texts_of(const struct cltape_run *run, uint64_t calls)
{
    GBytes *printed = run->printed;
    return printed || !cltape_plan_device(run->plan) ? cltape_launch_texts_split(printed, calls)
                                                     : NULL;
}

/* Both sides mark the same launches, for as long as both last. */
static void compare_printf(struct cltape_lockstep *result, struct cltape_plan *plan,
                           const struct cltape_task *task, const struct cltape_run *leader,
                           const struct cltape_run *follower)
{
    const struct cltape_lockstep_plan *steps = &task->lockstep;
    g_autoptr(GArray) expected = texts_of(leader, plan->prescan->calls);
    g_autoptr(GArray) actual = texts_of(follower, plan->prescan->calls);
    if (!expected || !actual) {
        g_strlcpy(result->obstacle, "the kernels print too much to compare",
                  sizeof result->obstacle);
        return;
    }
    for (guint i = 0; i < MIN(expected->len, actual->len); i++) {
        const struct cltape_launch_text *one =
            &g_array_index(expected, struct cltape_launch_text, i);
        const struct cltape_launch_text *other =
            &g_array_index(actual, struct cltape_launch_text, i);
        const struct cltape_outcome *fault = cltape_lockstep_found(result, CLTAPE_FOUND_FAULT);
        uint64_t call = other->printer.call;
        if (call != one->printer.call || (fault && fault->difference.call < call))
            return;
        if ((steps->focus && steps->focus != call) ||
            !cltape_lockstep_judges(task, call, other->printer.kernel))
            continue;
        result->has_reached_focus |= steps->focus == call;
        judge_text(result, plan, steps->is_exact, one, other);
    }
}

/* The leader gives the expected bytes, and takes no part in a measurement. */
static struct cltape_task leaders_task(struct cltape_task task)
{
    task.surveys = task.is_varied = false;
    task.descriptors[CLTAPE_INPUT_SURVEY_LOG] = task.descriptors[CLTAPE_INPUT_EXPLANATIONS_LOG] = 0;
    return task;
}

/* Returns the follower's run once it has ended. `*first` gets the leader's, which may still go on.
 */
static struct cltape_run *run_pair(struct cltape_plan *leader, struct cltape_plan *follower,
                                   const struct cltape_task *task, struct cltape_run **first,
                                   struct cltape_error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        cltape_error_set(error, "cannot connect two workers: %s", g_strerror(errno));
        return NULL;
    }
    *first = start_side(leader, leaders_task(*task), sockets[0], true, error);
    close(sockets[0]);
    g_autoptr(cltape_run) second =
        *first ? start_side(follower, *task, sockets[1], false, error) : NULL;
    bool is_done = second && cltape_run_finish(second, error);
    /* The leader's supervisor has inherited the follower's end, so closing it would tell it
     * nothing. */
    shutdown(sockets[1], SHUT_RDWR);
    close(sockets[1]);
    return is_done ? g_steal_pointer(&second) : NULL;
}

static struct cltape_lockstep *compare(struct cltape_plan *leader, struct cltape_plan *follower,
                                       const struct cltape_task *task, struct cltape_error *error)
{
    g_autoptr(cltape_run) first = NULL, second = run_pair(leader, follower, task, &first, error);
    if (!second)
        return NULL;
    bool has_found =
        cltape_run_outcome(second, CLTAPE_LOG_LOCKSTEP_FINDING, CLTAPE_FOUND_FAULT).verdict !=
        CLTAPE_VERDICT_MATCH;
    if ((!has_found || task->lockstep.compares_printf) && !cltape_run_finish(first, error))
        return NULL;
    struct cltape_lockstep *result = gather(first, second);
    if (task->lockstep.compares_printf)
        compare_printf(result, leader, task, first, second);
    return result;
}

struct sides {
    struct cltape_plan *leader, *follower;
};

/* The varied kernels run on the leader's target, which is the one to be trusted. */
static struct cltape_run *run_measuring(void *context, const struct cltape_task *task,
                                        struct cltape_error *error)
{
    const struct sides *sides = context;
    g_autoptr(cltape_run) first = NULL;
    return run_pair(sides->leader, task->is_varied ? sides->leader : sides->follower, task, &first,
                    error);
}

static struct cltape_log *measure(struct sides sides, struct cltape_task task,
                                  struct cltape_error *error)
{
    task.lockstep.compares_printf = false;
    struct cltape_measured measured = {
        run_measuring,
        &sides,
        task,
        .own_options = cltape_plan_math_options(sides.leader, CLTAPE_TARGET_SIDE),
        .other_options = cltape_plan_math_options(sides.follower, CLTAPE_TARGET_SIDE),
        .is_other_vendor = !cltape_plans_share_family(sides.leader, sides.follower),
        .varies_expected = true,
    };
    return cltape_measure(measured, error);
}

/* Takes over the first pass, and returns it or one that has a measurement of the calls before
 * `end`. */
static struct cltape_lockstep *judge_measured(struct sides sides, struct cltape_task task,
                                              uint64_t end, struct cltape_lockstep *unmeasured,
                                              struct cltape_error *error)
{
    g_autofree struct cltape_lockstep *first = unmeasured;
    struct cltape_task measured = task;
    measured.stop_before = end;
    g_autoptr(cltape_log) log = measure(sides, measured, error);
    if (!log)
        return NULL;
    /* If the survey saw nothing open, the fault comes and goes, and another pass could miss it. */
    if (!cltape_log_count(log, CLTAPE_LOG_EXPLANATIONS) &&
        !cltape_log_count(log, CLTAPE_LOG_OBSTACLE))
        return g_steal_pointer(&first);
    struct cltape_task explained = task;
    explained.descriptors[CLTAPE_INPUT_EXPLANATIONS_LOG] = log->reader;
    g_autofree struct cltape_lockstep *result =
        compare(sides.leader, sides.follower, &explained, error);
    const struct cltape_outcome *fault = cltape_lockstep_found(result, CLTAPE_FOUND_FAULT);
    if (!result || end == task.stop_before || (fault && fault->difference.call < end))
        return g_steal_pointer(&result);
    return judge_measured(sides, task, task.stop_before, g_steal_pointer(&first), error);
}

/* A measurement takes dozens of runs. So the first pass looks on for a fault that needs none, and
 * nothing beyond that is measured, unless it fails to come again. */
struct cltape_lockstep *cltape_lockstep_run(struct cltape_plan *leader,
                                            struct cltape_plan *follower, struct cltape_task task,
                                            struct cltape_error *error)
{
    struct cltape_lockstep_plan *steps = &task.lockstep;
    steps->is_peer_identical =
        leader->pairing_count && follower->pairing_count &&
        cltape_devices_are_identical(cltape_plan_device(leader), cltape_plan_device(follower));
    steps->may_peer_flush = cltape_plan_math_options(leader, CLTAPE_BOTH_SIDES) & CLTAPE_MAY_FLUSH;
    steps->passes_open =
        !steps->is_exact && !steps->focus && !steps->only_outputs && !steps->compares_printf;
    g_autofree struct cltape_lockstep *result = compare(leader, follower, &task, error);
    steps->passes_open = false;
    const struct cltape_outcome *fault = cltape_lockstep_found(result, CLTAPE_FOUND_FAULT);
    uint64_t end = task.stop_before;
    if (cltape_lockstep_found(result, CLTAPE_FOUND_OPEN)) {
        end = fault && !fault->is_open ? fault->difference.call + 1 : end;
        result->findings[CLTAPE_FOUND_FAULT] = result->findings[CLTAPE_FOUND_OPEN];
        result->totals.first_suspect = result->totals.last_suspect = 0;
        fault = &result->findings[CLTAPE_FOUND_FAULT];
    }
    fault = fault ? fault : cltape_lockstep_found(result, CLTAPE_FOUND_DOUBT);
    if (!fault || !fault->is_open || steps->is_exact ||
        (steps->known_fault && fault->fingerprint == steps->known_fault))
        return g_steal_pointer(&result);
    return judge_measured((struct sides){leader, follower}, task, end, g_steal_pointer(&result),
                          error);
}

const struct cltape_outcome *cltape_lockstep_found(const struct cltape_lockstep *lockstep,
                                                   enum cltape_lockstep_finding kind)
{
    return lockstep && lockstep->findings[kind].verdict != CLTAPE_VERDICT_MATCH
               ? &lockstep->findings[kind]
               : NULL;
}
