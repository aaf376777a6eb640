#include "analysis/faults/bisect.h"

#include <math.h>

enum {
    TRIES_AT_ENDS = 5, /* before they are said not to differ */
    CONFIRMATIONS = 3, /* of each bound */
    RATE_SAMPLES = 12,
    MOST_REPEATS = 100,
};

/* That a flaky target passes all its repeats. */
static const double risk = 0.001;

struct bisect {
    struct cltape_search *search;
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

static bool skip_unfit_ends(struct bisect *bisect)
{
    bool has_skipped = false;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        const char *obstacle = bisect->sought->sides[role].obstacle;
        if (*obstacle)
            cltape_search_skip(bisect->search, bisect->search->bounds[role], obstacle);
        has_skipped |= *obstacle != '\0';
    }
    return has_skipped;
}

static bool compare_ends(struct bisect *bisect)
{
    struct cltape_search *search = bisect->search;
    do {
        g_clear_pointer(&bisect->sought, g_free);
        if (!cltape_search_open_bounds(search))
            return !cltape_workers_interruption();
        search->probes += CLTAPE_ROLE_COUNT;
        bisect->sought = cltape_diff(bisect->session, cltape_search_pair(search), NULL,
                                     least_tries(bisect, TRIES_AT_ENDS));
        if (!bisect->sought)
            return false;
    } while (skip_unfit_ends(bisect));
    return true;
}

/* A difference with a target in between takes the place of that between the ends. */
static enum cltape_target_class
compare_with_first(void *context, struct cltape_opened_target *opened, char **reason)
{
    struct bisect *bisect = context;
    struct cltape_pair pair = {{bisect->end_targets.targets[CLTAPE_GOOD], opened}};
    bisect->search->probes++;
    g_autofree struct cltape_divergence *found =
        cltape_diff(bisect->session, pair, NULL, least_tries(bisect, 1));
    if (!found)
        return CLTAPE_NOT_JUDGED;
    if (found->symptom) {
        g_free(bisect->sought);
        bisect->sought = g_steal_pointer(&found);
        return CLTAPE_LIKE_BAD;
    }
    bisect->has_drift |= found->totals.drifted != 0;
    if (found->verdict != CLTAPE_VERDICT_UNSUPPORTED)
        return CLTAPE_LIKE_GOOD;
    const char *obstacle = found->sides[CLTAPE_BAD].obstacle;
    *reason = g_strdup(*obstacle ? obstacle : found->reason);
    return CLTAPE_LIKE_NEITHER;
}

/* Targets that agree with each other may all differ from the recording. */
static bool check_for_common_failure(struct bisect *bisect)
{
    struct cltape_search *search = bisect->search;
    g_autofree char *failure = NULL;
    for (size_t i = 0; i < search->count; i++) {
        const struct cltape_candidate *candidate = &search->candidates[i];
        if (candidate->skipped || !candidate->opened)
            continue;
        cltape_session_progress(bisect->session, "comparing %s with the recording",
                                candidate->text);
        g_autoptr(cltape_replay) replay = cltape_session_replay(bisect->session, candidate->opened);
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
    struct cltape_search *search = bisect->search;
    if (!compare_ends(bisect))
        return false;
    if (!bisect->sought)
        return true;
    bisect->end_targets = cltape_search_pair(search);
    search->has_bounds = bisect->sought->symptom;
    if (!search->has_bounds) {
        bool ends_agree = bisect->sought->verdict != CLTAPE_VERDICT_UNSUPPORTED;
        if (!cltape_search_scan(search, compare_with_first, bisect))
            return false;
        search->changes_back = search->has_bounds && ends_agree;
    }
    memcpy(bisect->ends, search->bounds, sizeof bisect->ends);
    bisect->end_targets = cltape_search_pair(search);
    return search->has_bounds || explain_lack_of_change(bisect);
}

/* A flaky fault shows on some runs of a bad target, and on none of a good one. */
static enum cltape_target_class judge(void *context, struct cltape_opened_target *opened,
                                      char **reason)
{
    struct bisect *bisect = context;
    enum cltape_target_class resemblance = CLTAPE_LIKE_GOOD;
    for (unsigned i = 0; i < bisect->result->repeats && resemblance == CLTAPE_LIKE_GOOD; i++) {
        bisect->search->probes++;
        resemblance = cltape_classify_target(bisect->session, opened, bisect->end_targets,
                                             bisect->sought, reason);
    }
    return resemblance;
}

/* How many of some replays are unlike the end with this role; -1 if the session fails. */
static int count_unlike(struct bisect *bisect, struct cltape_opened_target *opened,
                        enum cltape_role role, int replays)
{
    int count = 0;
    for (int i = 0; i < replays; i++) {
        g_autofree char *reason = NULL;
        enum cltape_target_class resemblance = cltape_classify_target(
            bisect->session, opened, bisect->end_targets, bisect->sought, &reason);
        if (resemblance == CLTAPE_NOT_JUDGED)
            return -1;
        count += resemblance != (role == CLTAPE_GOOD ? CLTAPE_LIKE_GOOD : CLTAPE_LIKE_BAD);
    }
    return count;
}

static bool confirm_bounds(struct bisect *bisect)
{
    struct cltape_pair bounds = cltape_search_pair(bisect->search);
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
    bisect->end_targets = cltape_search_pair(bisect->search);
}

/* Makes the end whose results never vary the good one. */
static bool find_steady_end(struct bisect *bisect)
{
    struct cltape_search *search = bisect->search;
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

static bool narrow_patiently(struct bisect *bisect)
{
    struct cltape_search *search = bisect->search;
    cltape_session_progress(bisect->session, "the results vary; measuring how often");
    bisect->sought->verdict = CLTAPE_VERDICT_UNSTABLE;
    memcpy(search->bounds, bisect->ends, sizeof search->bounds);
    if (!find_steady_end(bisect) || !search->has_bounds)
        return !search->has_bounds;
    int sightings =
        count_unlike(bisect, bisect->end_targets.targets[CLTAPE_BAD], CLTAPE_GOOD, RATE_SAMPLES);
    if (sightings < 0)
        return false;
    /* The rate is only an estimate, so half of it is assumed. */
    double rate = MAX(sightings, 1) / (2.0 * RATE_SAMPLES);
    bisect->result->repeats =
        least_tries(bisect, (unsigned)MIN(ceil(log(risk) / log(1 - rate)), MOST_REPEATS));
    return cltape_search_narrow(search, judge, bisect);
}

static bool describe_boundary(struct bisect *bisect)
{
    struct cltape_search *search = bisect->search;
    size_t good = search->bounds[CLTAPE_GOOD], bad = search->bounds[CLTAPE_BAD];
    search->bounds[CLTAPE_GOOD] = MIN(good, bad);
    search->bounds[CLTAPE_BAD] = MAX(good, bad);
    bool are_ends = memcmp(search->bounds, bisect->ends, sizeof bisect->ends) == 0 && good < bad;
    bisect->result->finding = are_ends ? g_steal_pointer(&bisect->sought)
                                       : cltape_diff(bisect->session, cltape_search_pair(search),
                                                     bisect->sought, bisect->result->repeats);
    return bisect->result->finding;
}

static bool locate(struct bisect *bisect)
{
    struct cltape_search *search = bisect->search;
    struct cltape_bisection *result = bisect->result;
    result->is_flaky = bisect->sought->verdict == CLTAPE_VERDICT_UNSTABLE;
    if (!result->is_flaky &&
        !(cltape_search_narrow(search, judge, bisect) && confirm_bounds(bisect)))
        return false;
    if (result->is_flaky && !narrow_patiently(bisect))
        return false;
    return !search->has_bounds || describe_boundary(bisect);
}

bool cltape_bisect(struct cltape_search *search, struct cltape_bisection *bisection)
{
    struct bisect bisect = {.search = search, .session = search->session, .result = bisection};
    *bisection = (struct cltape_bisection){.repeats = least_tries(&bisect, 1)};
    bool is_done =
        find_difference(&bisect) && (!bisect.sought || !search->has_bounds || locate(&bisect));
    g_free(bisect.sought);
    return is_done;
}
