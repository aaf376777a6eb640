#include "analysis/faults/diff.h"

#include "analysis/faults/conduct.h"
#include "replayer/observers/pacer.h"
#include "replayer/trials.h"

#include <inttypes.h>

struct diff {
    struct cltape_hunt *hunt;
    struct cltape_pair pair;
    const struct cltape_divergence *sought; /* or NULL */
    struct cltape_divergence *found;
    struct cltape_observation *runs[CLTAPE_ROLE_COUNT];
    uint64_t split;
    struct cltape_lockstep *lockstep; /* or NULL */
};

struct cltape_observer cltape_diff_observer(const struct cltape_divergence *sought)
{
    return sought && *sought->paced_without ? cltape_pacer(sought->paced_without)
                                            : (struct cltape_observer){0};
}

static struct cltape_lockstep *run_in_step(struct cltape_hunt *hunt, struct cltape_pair pair,
                                           struct cltape_lockstep_plan plan)
{
    struct cltape_booking leader = cltape_hunt_book(hunt, pair.venues[CLTAPE_GOOD]);
    return cltape_lockstep_run(leader, cltape_hunt_book(hunt, pair.venues[CLTAPE_BAD]), plan,
                               &hunt->error);
}

struct cltape_lockstep *cltape_diff_revisit(struct cltape_hunt *hunt, struct cltape_pair pair,
                                            const struct cltape_divergence *sought)
{
    return run_in_step(
        hunt, pair,
        (struct cltape_lockstep_plan){.focus = sought->first.call, .is_exact = sought->is_exact});
}

static void forget_runs(struct diff *diff)
{
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        g_clear_pointer(&diff->runs[role], cltape_observation_destroy);
}

static bool run_both(struct diff *diff, struct cltape_observer observer)
{
    struct cltape_hunt *hunt = diff->hunt;
    forget_runs(diff);
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        diff->runs[role] = cltape_observation_start(cltape_hunt_book(hunt, diff->pair.venues[role]),
                                                    &observer, &hunt->error);
        if (!diff->runs[role])
            return false;
    }
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        if (!cltape_observation_finish(diff->runs[role], &hunt->error))
            return false;
        diff->found->sides[role].device = cltape_observation_device(diff->runs[role]);
        diff->found->sides[role].adaptations = diff->runs[role]->findings.adaptations;
    }
    return true;
}

static bool has_died_in_flight(const struct cltape_findings *findings)
{
    for (size_t i = 0; i < CLTAPE_MOST_FLIGHTS; i++)
        if (findings->flights[i].launches)
            return cltape_verdict_is_death(findings->verdict);
    return false;
}

/* A kernel dies in whichever call the host has got to by then. */
static bool pin_death(struct diff *diff, enum cltape_role role)
{
    const struct cltape_findings *plain = &diff->runs[role]->findings;
    if (diff->sought || !has_died_in_flight(plain))
        return true;
    cltape_hunt_tell(diff->hunt, "looking for the command that ends the %s target's replay",
                     diff->hunt->roles[role]);
    g_autoptr(cltape_observation) paced = cltape_hunt_observe(diff->hunt, diff->pair.venues[role],
                                                              cltape_pacer(plain->first.function));
    if (!paced)
        return false;
    if (paced->findings.verdict == plain->verdict) {
        g_strlcpy(diff->found->paced_without, plain->first.function,
                  sizeof diff->found->paced_without);
        cltape_observation_destroy(diff->runs[role]);
        diff->runs[role] = g_steal_pointer(&paced);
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
    return MIN(cltape_conduct_end(diff->runs[CLTAPE_GOOD]),
               cltape_conduct_end(diff->runs[CLTAPE_BAD]));
}

static bool seeks(const struct diff *diff, enum cltape_symptom symptom)
{
    return !diff->sought || diff->sought->symptom == symptom;
}

static bool compare_results(struct diff *diff)
{
    uint64_t limit = MIN(diff->split, end_of_both(diff));
    if (!limit || !seeks(diff, CLTAPE_WRONG_RESULT))
        return true;
    cltape_hunt_tell(diff->hunt, "comparing each command's results");
    struct cltape_lockstep_plan plan = {.stop_before = limit,
                                        .is_exact = diff->hunt->options.tolerance.is_exact};
    diff->lockstep = diff->sought ? cltape_diff_revisit(diff->hunt, diff->pair, diff->sought)
                                  : run_in_step(diff->hunt, diff->pair, plan);
    if (!diff->lockstep)
        return false;
    diff->found->totals = diff->lockstep->totals;
    diff->found->drift = diff->lockstep->findings[CLTAPE_FOUND_DRIFT].difference;
    return true;
}

/* NULL if there is none. */
static const struct cltape_deviation *finding(const struct cltape_lockstep *lockstep,
                                              enum cltape_lockstep_finding kind)
{
    return lockstep && lockstep->findings[kind].verdict != CLTAPE_VERDICT_MATCH
               ? &lockstep->findings[kind]
               : NULL;
}

static bool leave_open(struct diff *diff, const char *prefix, const char *reason)
{
    diff->found->verdict = CLTAPE_VERDICT_UNSUPPORTED;
    g_snprintf(diff->found->reason, sizeof diff->found->reason, "%s%s", prefix, reason);
    return true;
}

static bool report_result(struct diff *diff, const struct cltape_deviation *wrong, bool is_exact)
{
    struct cltape_divergence *found = diff->found;
    found->symptom = CLTAPE_WRONG_RESULT;
    found->first = wrong->difference;
    found->fingerprint = wrong->fingerprint;
    found->is_exact = is_exact || diff->hunt->options.tolerance.is_exact;
    cltape_hunt_tell(diff->hunt, "confirming call %" PRIu64 ", and comparing its inputs",
                     found->first.call);
    g_autofree struct cltape_lockstep *again = cltape_diff_revisit(diff->hunt, diff->pair, found);
    if (!again)
        return false;
    const struct cltape_deviation *repeated = finding(again, CLTAPE_FOUND_FAULT);
    bool is_steady = repeated && repeated->fingerprint == wrong->fingerprint;
    found->verdict = is_steady ? CLTAPE_VERDICT_MISMATCH : CLTAPE_VERDICT_UNSTABLE;
    found->input = again->findings[CLTAPE_FOUND_INPUT].difference;
    if (finding(again, CLTAPE_FOUND_INPUT))
        found->inputs = CLTAPE_INPUTS_DIFFERENT;
    else if (again->totals.has_compared_inputs)
        found->inputs = CLTAPE_INPUTS_SAME;
    return true;
}

static bool report_conduct(struct diff *diff)
{
    struct cltape_divergence *found = diff->found;
    struct cltape_deviation *good = &found->sides[CLTAPE_GOOD].conduct,
                            *bad = &found->sides[CLTAPE_BAD].conduct;
    *good = cltape_conduct_at(diff->runs[CLTAPE_GOOD], diff->split);
    *bad = cltape_conduct_at(diff->runs[CLTAPE_BAD], diff->split);
    found->first = cltape_conduct_contrast(diff->hunt, good, bad);
    if (*good->doubt || *bad->doubt)
        return leave_open(diff, CLTAPE_IN_DOUBT, *bad->doubt ? bad->doubt : good->doubt);
    found->symptom = CLTAPE_WRONG_CONDUCT;
    found->verdict = cltape_verdict_is_death(bad->verdict)
                         ? bad->verdict
                         : MAX(good->verdict, CLTAPE_VERDICT_MISMATCH);
    if (diff->lockstep && *diff->lockstep->shortfall)
        cltape_remarks_add(&found->notes, "not all earlier results were compared: %s",
                           diff->lockstep->shortfall);
    else if (diff->lockstep && !finding(diff->lockstep, CLTAPE_FOUND_DOUBT) &&
             !found->totals.unreadable)
        found->inputs = found->totals.drifted ? CLTAPE_INPUTS_UNKNOWN : CLTAPE_INPUTS_SAME;
    if (found->verdict != CLTAPE_VERDICT_MISMATCH)
        return true;

    cltape_hunt_tell(diff->hunt, "confirming call %" PRIu64, diff->split);
    if (!run_both(diff, cltape_diff_observer(found)))
        return false;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        struct cltape_deviation again = cltape_conduct_at(diff->runs[role], diff->split);
        if (!cltape_conduct_agrees(&again, &found->sides[role].conduct))
            found->verdict = CLTAPE_VERDICT_UNSTABLE;
    }
    return true;
}

/* The replays agree for as long as both last. */
static bool report_early_end(struct diff *diff)
{
    struct cltape_divergence *found = diff->found;
    uint64_t end = end_of_both(diff);
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        const struct cltape_findings *findings = &diff->runs[role]->findings;
        if (findings->verdict != CLTAPE_VERDICT_UNSUPPORTED ||
            cltape_conduct_end(diff->runs[role]) != end)
            continue;
        g_strlcpy(found->sides[role].obstacle, findings->reason,
                  sizeof found->sides[role].obstacle);
        g_autofree char *place = g_strdup_printf("on the %s target: ", diff->hunt->roles[role]);
        leave_open(diff, place, findings->reason);
    }
    if (found->verdict != CLTAPE_VERDICT_UNSUPPORTED) {
        found->verdict = diff->runs[CLTAPE_BAD]->findings.verdict;
        found->first = diff->runs[CLTAPE_BAD]->findings.first;
        cltape_remarks_add(&found->notes, "both targets end in this way");
    }
    return true;
}

static bool have_same_outputs(const struct diff *diff)
{
    struct cltape_deviation good = cltape_observation_deviation(diff->runs[CLTAPE_GOOD],
                                                                CLTAPE_DEPOSIT_WRONG_OUTPUT, 0),
                            bad = cltape_observation_deviation(diff->runs[CLTAPE_BAD],
                                                               CLTAPE_DEPOSIT_WRONG_OUTPUT, 0);
    return good.difference.call == bad.difference.call && good.fingerprint == bad.fingerprint;
}

static void report_output(struct diff *diff, const struct cltape_findings *good,
                          const struct cltape_findings *bad)
{
    struct cltape_divergence *found = diff->found;
    enum cltape_role role = bad->verdict == CLTAPE_VERDICT_MATCH ? CLTAPE_GOOD : CLTAPE_BAD;
    const struct cltape_findings *odd = role == CLTAPE_GOOD ? good : bad;
    found->sides[CLTAPE_GOOD].conduct =
        (struct cltape_deviation){good->verdict, good->first, good->fingerprint, ""};
    found->sides[CLTAPE_BAD].conduct =
        (struct cltape_deviation){bad->verdict, bad->first, bad->fingerprint, ""};
    found->symptom = CLTAPE_WRONG_OUTPUT;
    found->verdict = good->verdict == CLTAPE_VERDICT_UNSTABLE ? good->verdict : odd->verdict;
    found->first = found->totals.drifted ? found->drift : odd->first;
    cltape_remarks_add(
        &found->notes, "the %s target's replay differs from the recording at call %" PRIu64 ", %s",
        diff->hunt->roles[role], odd->first.call,
        found->totals.drifted
            ? "though each command is within the tolerance; this one is the first to differ at all"
            : "but not when each command is awaited; suspect a race, or memory that was never "
              "initialised");
}

/* Waiting after each command hides races, and equal inputs hide rounding that piles up. */
static bool compare_outputs(struct diff *diff)
{
    if (have_same_outputs(diff) || !seeks(diff, CLTAPE_WRONG_OUTPUT))
        return true;
    cltape_hunt_tell(diff->hunt, "comparing the outputs of whole replays");
    g_autoptr(cltape_replay) good = cltape_hunt_replay(diff->hunt, diff->pair.venues[CLTAPE_GOOD]);
    g_autoptr(cltape_replay) bad =
        good ? cltape_hunt_replay(diff->hunt, diff->pair.venues[CLTAPE_BAD]) : NULL;
    if (!bad)
        return false;
    int matches = (good->findings.verdict == CLTAPE_VERDICT_MATCH) +
                  (bad->findings.verdict == CLTAPE_VERDICT_MATCH);
    bool is_in_doubt = good->findings.verdict == CLTAPE_VERDICT_UNSUPPORTED ||
                       bad->findings.verdict == CLTAPE_VERDICT_UNSUPPORTED;
    if (!is_in_doubt && (matches == 1 || (!matches && !diff->found->totals.drifted &&
                                          !cltape_findings_agree(&good->findings, &bad->findings))))
        report_output(diff, &good->findings, &bad->findings);
    return true;
}

static bool are_identical(const struct diff *diff)
{
    return !diff->hunt->options.tolerance.is_given &&
           cltape_devices_are_identical(diff->found->sides[CLTAPE_GOOD].device,
                                        diff->found->sides[CLTAPE_BAD].device);
}

/* The surest kind of difference is reported, and of that the first. */
static bool conclude(struct diff *diff)
{
    const struct cltape_lockstep *lockstep = diff->lockstep;
    const struct cltape_deviation *doubt = finding(lockstep, CLTAPE_FOUND_DOUBT),
                                  *drift = finding(lockstep, CLTAPE_FOUND_DRIFT);
    if (finding(lockstep, CLTAPE_FOUND_FAULT))
        return report_result(diff, finding(lockstep, CLTAPE_FOUND_FAULT),
                             diff->sought && diff->sought->is_exact);
    if (diff->split != UINT64_MAX)
        return report_conduct(diff);
    if (diff->sought)
        return compare_outputs(diff);
    if (doubt) {
        diff->found->first = doubt->difference;
        return leave_open(diff, CLTAPE_IN_DOUBT, doubt->doubt);
    }
    if (drift && are_identical(diff))
        return report_result(diff, drift, true);
    if (end_of_both(diff) != UINT64_MAX)
        return report_early_end(diff);
    if (!compare_outputs(diff))
        return false;
    if (!diff->found->symptom && lockstep && *lockstep->shortfall)
        return leave_open(diff, "not all results could be compared: ", lockstep->shortfall);
    return true;
}

static uint64_t find_split(const struct diff *diff)
{
    if (!diff->sought)
        return cltape_conduct_first_split(diff->runs[CLTAPE_GOOD], diff->runs[CLTAPE_BAD]);
    uint64_t call = diff->sought->first.call;
    struct cltape_deviation good = cltape_conduct_at(diff->runs[CLTAPE_GOOD], call),
                            bad = cltape_conduct_at(diff->runs[CLTAPE_BAD], call);
    bool splits = !cltape_conduct_agrees(&good, &bad) &&
                  good.verdict != CLTAPE_VERDICT_UNSUPPORTED &&
                  bad.verdict != CLTAPE_VERDICT_UNSUPPORTED;
    return splits && seeks(diff, CLTAPE_WRONG_CONDUCT) ? call : UINT64_MAX;
}

static bool investigate(struct diff *diff)
{
    cltape_hunt_tell(diff->hunt, "replaying on both targets");
    if (!run_both(diff, cltape_diff_observer(diff->sought)) || !pin_death(diff, CLTAPE_GOOD) ||
        !pin_death(diff, CLTAPE_BAD))
        return false;
    diff->split = find_split(diff);
    return compare_results(diff) && conclude(diff);
}

static struct cltape_divergence *diff_once(struct cltape_hunt *hunt, struct cltape_pair pair,
                                           const struct cltape_divergence *sought)
{
    g_autofree struct cltape_divergence *found = g_new0(struct cltape_divergence, 1);
    struct diff diff = {.hunt = hunt, .pair = pair, .sought = sought, .found = found};
    found->verdict = CLTAPE_VERDICT_MATCH;
    bool is_done = investigate(&diff);
    if (found->totals.unreadable)
        cltape_remarks_add(&found->notes,
                           "%" PRIu64 " results could not be read, and were not compared",
                           found->totals.unreadable);
    forget_runs(&diff);
    g_free(diff.lockstep);
    return is_done ? g_steal_pointer(&found) : NULL;
}

struct cltape_divergence *cltape_diff(struct cltape_hunt *hunt, struct cltape_pair pair,
                                      const struct cltape_divergence *sought, unsigned tries)
{
    for (unsigned try = 1;; try++) {
        struct cltape_divergence *found = diff_once(hunt, pair, sought);
        if (found && try > 1 && found->verdict == CLTAPE_VERDICT_MISMATCH)
            found->verdict = CLTAPE_VERDICT_UNSTABLE;
        if (!found || found->verdict != CLTAPE_VERDICT_MATCH || try >= tries)
            return found;
        g_free(found);
    }
}
