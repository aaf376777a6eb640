#include "analysis/faults/bisect.h"

#include "analysis/faults/call_outcome.h"

#include <inttypes.h>
#include <math.h>

enum {
    TRIES_AT_ENDS = 5, /* before they are said not to differ */
    CONFIRMATIONS = 3, /* of each bound */
    RATE_SAMPLES = 12,
    MOST_REPEATS = 100,
};

/* The accepted chance that a flaky target passes all its repeats. */
static const double risk = 0.001;

struct bisect {
    struct cltape_target_search *search;
    struct cltape_session *session;
    struct cltape_bisection *result;
    size_t ends[CLTAPE_ROLE_COUNT];
    struct cltape_pair end_targets;
    struct cltape_divergence *sought; /* between the ends */
    bool has_drift;                   /* between the first and another target */
};

static unsigned least_tries(const struct bisect *bisect, unsigned usual)
{
    return MAX(usual, bisect->session->repeat);
}

static bool skip_ends_that_cannot_run(struct bisect *bisect)
{
    bool has_skipped = false;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        const char *reason = bisect->sought->sides[role].reason;
        if (*reason)
            cltape_target_search_skip(bisect->search, bisect->search->bounds[role], reason);
        has_skipped |= *reason != '\0';
    }
    return has_skipped;
}

static bool compare_ends(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    do {
        g_clear_pointer(&bisect->sought, g_free);
        if (!cltape_target_search_open_bounds(search))
            return !cltape_workers_interruption();
        search->probes += CLTAPE_ROLE_COUNT;
        bisect->sought = cltape_diff(bisect->session, cltape_target_search_pair(search), NULL,
                                     least_tries(bisect, TRIES_AT_ENDS));
        if (!bisect->sought)
            return false;
    } while (skip_ends_that_cannot_run(bisect));
    return true;
}

/* A difference with a target in between takes the place of that between the ends. */
static enum cltape_target_class
compare_with_first(void *context, struct cltape_device_list *device_list, char **reason)
{
    struct bisect *bisect = context;
    struct cltape_pair pair = {{bisect->end_targets.targets[CLTAPE_GOOD], device_list}};
    bisect->search->probes++;
    g_autofree struct cltape_divergence *found =
        cltape_diff(bisect->session, pair, NULL, least_tries(bisect, 1));
    if (!found)
        return CLTAPE_NOT_JUDGED;
    if (found->kind) {
        g_free(bisect->sought);
        bisect->sought = g_steal_pointer(&found);
        return CLTAPE_LIKE_BAD;
    }
    bisect->has_drift |= found->totals.drifted != 0;
    if (found->verdict != CLTAPE_VERDICT_UNSUPPORTED)
        return CLTAPE_LIKE_GOOD;
    const char *own = found->sides[CLTAPE_BAD].reason;
    *reason = g_strdup(*own ? own : found->reason);
    return CLTAPE_LIKE_NEITHER;
}

/* Targets that agree with each other may all differ from the recording. */
static bool check_for_common_failure(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    g_autofree char *failure = NULL;
    for (size_t i = 0; i < search->count; i++) {
        const struct cltape_candidate *candidate = &search->candidates[i];
        if (candidate->skipped || !candidate->device_list)
            continue;
        cltape_session_progress(bisect->session, "comparing %s with the recording",
                                candidate->text);
        g_autoptr(cltape_replay) replay =
            cltape_session_replay(bisect->session, candidate->device_list);
        if (!replay || replay->findings.verdict == CLTAPE_VERDICT_MATCH) {
            bisect->result->notes = (struct cltape_remarks){0};
            return replay;
        }
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        if (!failure || replay->findings.verdict == CLTAPE_VERDICT_UNSUPPORTED)
            bisect->result->notes = replay->findings.notes;
        if (replay->findings.verdict == CLTAPE_VERDICT_UNSUPPORTED) {
            g_strlcat(search->reason,
                      "; all may be wrong, since 'replay' cannot tell: ", sizeof search->reason);
            g_strlcat(search->reason, cause, sizeof search->reason);
            return true;
        }
        if (!failure)
            failure = g_strconcat(cltape_verdict_name(replay->findings.verdict), ", ", cause, NULL);
    }
    bisect->result->all_fail = true;
    g_snprintf(search->reason, sizeof search->reason,
               "all targets fail alike, so the fault is older than the first, or is the "
               "program's: %s",
               failure);
    return true;
}

static bool explain_lack_of_change(struct bisect *bisect)
{
    const struct cltape_divergence *ends = bisect->sought;
    const char *reason = "no target differs from the first";
    if (ends->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        reason = ends->reason;
    else if (ends->totals.drifted || bisect->has_drift)
        reason = "the targets differ only by rounding; --exact bisects that";
    g_strlcpy(bisect->search->reason, reason, sizeof bisect->search->reason);
    return ends->verdict == CLTAPE_VERDICT_UNSUPPORTED || check_for_common_failure(bisect);
}

/* Finds two targets that differ: the ends, or else the first and one in between. */
static bool find_difference(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    if (!compare_ends(bisect))
        return false;
    if (!bisect->sought)
        return true;
    bisect->end_targets = cltape_target_search_pair(search);
    search->has_bounds = bisect->sought->kind;
    if (!search->has_bounds) {
        bool ends_agree = bisect->sought->verdict != CLTAPE_VERDICT_UNSUPPORTED;
        if (!cltape_target_search_scan(search, compare_with_first, bisect))
            return false;
        search->changes_back = search->has_bounds && ends_agree;
    }
    memcpy(bisect->ends, search->bounds, sizeof bisect->ends);
    bisect->end_targets = cltape_target_search_pair(search);
    return search->has_bounds || explain_lack_of_change(bisect);
}

static enum cltape_target_class neither(char **reason, char *text)
{
    *reason = text;
    return CLTAPE_LIKE_NEITHER;
}

static enum cltape_target_class third_way(char **reason, const struct cltape_difference *difference)
{
    return neither(reason,
                   g_strdup_printf("it differs in another way: call %" PRIu64 " %s: %s",
                                   difference->call, difference->function, difference->message));
}

static enum cltape_target_class
classify_by_result(struct bisect *bisect, struct cltape_device_list *device_list, char **reason)
{
    const struct cltape_divergence *sought = bisect->sought;
    struct cltape_difference difference;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        struct cltape_pair pair = {{bisect->end_targets.targets[role], device_list}};
        g_autofree struct cltape_lockstep *pass = cltape_diff_again(bisect->session, pair, sought);
        if (!pass)
            return CLTAPE_NOT_JUDGED;
        const struct cltape_outcome *fault = &pass->findings[CLTAPE_FOUND_FAULT],
                                    *doubt = &pass->findings[CLTAPE_FOUND_DOUBT];
        if (!pass->has_reached_focus)
            return neither(
                reason,
                g_strdup(*pass->obstacle ? pass->obstacle : "the command's result cannot be read"));
        if (fault->verdict == CLTAPE_VERDICT_MATCH && doubt->verdict == CLTAPE_VERDICT_MATCH)
            return role == CLTAPE_GOOD ? CLTAPE_LIKE_GOOD : CLTAPE_LIKE_BAD;
        if (role != CLTAPE_GOOD)
            break;
        if (fault->verdict != CLTAPE_VERDICT_MATCH && (fault->fingerprint == sought->fingerprint ||
                                                       sought->verdict == CLTAPE_VERDICT_UNSTABLE))
            return CLTAPE_LIKE_BAD;
        difference = (fault->verdict == CLTAPE_VERDICT_MATCH ? doubt : fault)->difference;
    }
    return third_way(reason, &difference);
}

static enum cltape_target_class
classify_by_outcome(struct bisect *bisect, struct cltape_device_list *device_list, char **reason)
{
    const struct cltape_divergence *sought = bisect->sought;
    g_autoptr(cltape_run) run =
        cltape_session_observe(bisect->session, device_list, cltape_diff_outcome_task(sought));
    if (!run)
        return CLTAPE_NOT_JUDGED;
    struct cltape_outcome outcome = cltape_call_outcome_at(run, sought->first.call);
    if (outcome.verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return neither(reason, cltape_findings_explain(&run->findings));
    if (cltape_call_outcome_agrees(&outcome, &sought->sides[CLTAPE_GOOD].call_outcome))
        return CLTAPE_LIKE_GOOD;
    if (cltape_call_outcome_agrees(&outcome, &sought->sides[CLTAPE_BAD].call_outcome))
        return CLTAPE_LIKE_BAD;
    if (outcome.verdict == CLTAPE_VERDICT_MATCH)
        return neither(reason, g_strdup("the call goes as recorded, unlike at either end"));
    return third_way(reason, &outcome.difference);
}

/* Makes one attempt to tell which of the ends a target is like, at the sought divergence. */
static enum cltape_target_class classify(struct bisect *bisect,
                                         struct cltape_device_list *device_list, char **reason)
{
    return bisect->sought->kind == CLTAPE_WRONG_CALL_OUTCOME
               ? classify_by_outcome(bisect, device_list, reason)
               : classify_by_result(bisect, device_list, reason);
}

/* A flaky fault shows on some runs of a bad target, and on none of a good one. */
static enum cltape_target_class judge(void *context, struct cltape_device_list *device_list,
                                      char **reason)
{
    struct bisect *bisect = context;
    enum cltape_target_class class = CLTAPE_LIKE_GOOD;
    for (unsigned i = 0; i < bisect->result->repeats && class == CLTAPE_LIKE_GOOD; i++) {
        bisect->search->probes++;
        class = classify(bisect, device_list, reason);
    }
    return class;
}

/* Counts the replays in which a target is unlike the end with this role. Returns -1 if the session
 * fails. */
static int count_unlike(struct bisect *bisect, struct cltape_device_list *device_list,
                        enum cltape_role role, int replays)
{
    int count = 0;
    for (int i = 0; i < replays; i++) {
        g_autofree char *reason = NULL;
        enum cltape_target_class class = classify(bisect, device_list, &reason);
        if (class == CLTAPE_NOT_JUDGED)
            return -1;
        count += class != (role == CLTAPE_GOOD ? CLTAPE_LIKE_GOOD : CLTAPE_LIKE_BAD);
    }
    return count;
}

static bool confirm_bounds(struct bisect *bisect)
{
    struct cltape_pair bounds = cltape_target_search_pair(bisect->search);
    cltape_session_progress(bisect->session, "confirming the boundary");
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT && !bisect->result->is_flaky; role++) {
        /* Each replay that hangs takes the whole time limit. */
        bool hangs = bisect->sought->sides[role].call_outcome.verdict == CLTAPE_VERDICT_HANG;
        int unlike = count_unlike(bisect, bounds.targets[role], role, hangs ? 1 : CONFIRMATIONS);
        if (unlike < 0)
            return false;
        bisect->result->is_flaky = unlike;
    }
    return true;
}

static void swap_ends(struct bisect *bisect)
{
    struct cltape_divergence *sought = bisect->sought;
    struct cltape_outcome call_outcome = sought->sides[CLTAPE_GOOD].call_outcome;
    sought->sides[CLTAPE_GOOD].call_outcome = sought->sides[CLTAPE_BAD].call_outcome;
    sought->sides[CLTAPE_BAD].call_outcome = call_outcome;
    bisect->search->bounds[CLTAPE_GOOD] = bisect->ends[CLTAPE_BAD];
    bisect->search->bounds[CLTAPE_BAD] = bisect->ends[CLTAPE_GOOD];
    bisect->end_targets = cltape_target_search_pair(bisect->search);
}

/* Makes the end whose results never vary the good one. */
static bool find_steady_end(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    for (int turn = 0; turn < CLTAPE_ROLE_COUNT; turn++) {
        int unlike = count_unlike(bisect, bisect->end_targets.targets[CLTAPE_GOOD], CLTAPE_GOOD,
                                  RATE_SAMPLES);
        if (unlike <= 0)
            return unlike == 0;
        swap_ends(bisect);
    }
    search->has_bounds = false;
    g_strlcpy(search->reason,
              "the results vary from run to run on both the first and the last target",
              sizeof search->reason);
    return true;
}

static bool narrow_with_repeats(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    cltape_session_progress(bisect->session, "the results vary; measuring how often");
    bisect->sought->verdict = CLTAPE_VERDICT_UNSTABLE;
    memcpy(search->bounds, bisect->ends, sizeof search->bounds);
    if (!find_steady_end(bisect) || !search->has_bounds)
        return !search->has_bounds;
    int failures =
        count_unlike(bisect, bisect->end_targets.targets[CLTAPE_BAD], CLTAPE_GOOD, RATE_SAMPLES);
    if (failures < 0)
        return false;
    /* The rate is only an estimate, so half of it is assumed. */
    double rate = MAX(failures, 1) / (2.0 * RATE_SAMPLES);
    bisect->result->repeats =
        least_tries(bisect, (unsigned)MIN(ceil(log(risk) / log(1 - rate)), MOST_REPEATS));
    return cltape_target_search_narrow(search, judge, bisect);
}

static bool describe_boundary(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    size_t good = search->bounds[CLTAPE_GOOD], bad = search->bounds[CLTAPE_BAD];
    search->bounds[CLTAPE_GOOD] = MIN(good, bad);
    search->bounds[CLTAPE_BAD] = MAX(good, bad);
    bool are_ends = memcmp(search->bounds, bisect->ends, sizeof bisect->ends) == 0 && good < bad;
    bisect->result->finding = are_ends
                                  ? g_steal_pointer(&bisect->sought)
                                  : cltape_diff(bisect->session, cltape_target_search_pair(search),
                                                bisect->sought, bisect->result->repeats);
    return bisect->result->finding;
}

static bool locate(struct bisect *bisect)
{
    struct cltape_target_search *search = bisect->search;
    struct cltape_bisection *result = bisect->result;
    result->is_flaky = bisect->sought->verdict == CLTAPE_VERDICT_UNSTABLE;
    if (!result->is_flaky &&
        !(cltape_target_search_narrow(search, judge, bisect) && confirm_bounds(bisect)))
        return false;
    if (result->is_flaky && !narrow_with_repeats(bisect))
        return false;
    return !search->has_bounds || describe_boundary(bisect);
}

bool cltape_bisect(struct cltape_target_search *search, struct cltape_bisection *bisection)
{
    struct bisect bisect = {.search = search, .session = search->session, .result = bisection};
    *bisection = (struct cltape_bisection){.repeats = least_tries(&bisect, 1)};
    bool is_done =
        find_difference(&bisect) && (!bisect.sought || !search->has_bounds || locate(&bisect));
    g_free(bisect.sought);
    return is_done;
}
