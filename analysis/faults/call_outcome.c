#include "analysis/faults/call_outcome.h"

uint64_t cltape_call_outcome_end(const struct cltape_run *run)
{
    if (run->findings.verdict == CLTAPE_VERDICT_MATCH)
        return UINT64_MAX;
    return run->findings.has_begun ? run->findings.current_call : 0;
}

struct cltape_outcome cltape_call_outcome_at(const struct cltape_run *run, uint64_t call)
{
    const struct cltape_findings *findings = &run->findings;
    uint64_t end = cltape_call_outcome_end(run);
    if (call == end && cltape_verdict_is_death(findings->verdict))
        return (struct cltape_outcome){.verdict = findings->verdict, .difference = findings->first};
    struct cltape_outcome outcome = cltape_run_outcome(run, CLTAPE_LOG_OUTCOME, call);
    if (outcome.verdict == CLTAPE_VERDICT_MATCH && call >= end)
        outcome.verdict = CLTAPE_VERDICT_UNSUPPORTED;
    return outcome;
}

bool cltape_call_outcome_agrees(const struct cltape_outcome *first,
                                const struct cltape_outcome *second)
{
    const struct cltape_difference *one = &first->difference, *other = &second->difference;
    if (first->verdict != second->verdict)
        return false;
    /* Other messages hold time limits and compilers' logs. */
    if (first->verdict == CLTAPE_VERDICT_HANG || *one->actual.text)
        return g_str_equal(one->actual.text, other->actual.text);
    return g_str_equal(one->message, other->message);
}

static cl_int status_of(const struct cltape_prescan *prescan, const struct cltape_outcome *outcome,
                        uint64_t call)
{
    return outcome->verdict == CLTAPE_VERDICT_MATCH ? cltape_prescan_result(prescan, call).status
                                                    : outcome->difference.status;
}

cl_int cltape_call_outcome_status(const struct cltape_run *run, uint64_t call)
{
    struct cltape_outcome outcome = cltape_call_outcome_at(run, call);
    return status_of(run->plan->prescan, &outcome, call);
}

/* Where several errors apply, the specification lets a driver give any. */
static bool may_choose_errors(const struct cltape_run *first, const struct cltape_run *second)
{
    const struct cltape_device *one = cltape_plan_device(first->plan),
                               *other = cltape_plan_device(second->plan);
    return one && other && !first->plan->options->tolerance.is_exact &&
           !cltape_platforms_share_vendor(&one->platform_info, &other->platform_info);
}

static bool differs_at(const struct cltape_run *first, const struct cltape_run *second,
                       uint64_t call)
{
    const struct cltape_prescan *prescan = first->plan->prescan;
    struct cltape_outcome one = cltape_call_outcome_at(first, call),
                          other = cltape_call_outcome_at(second, call);
    if (one.verdict == CLTAPE_VERDICT_UNSUPPORTED || other.verdict == CLTAPE_VERDICT_UNSUPPORTED ||
        cltape_call_outcome_agrees(&one, &other))
        return false;
    return !status_of(prescan, &one, call) || !status_of(prescan, &other, call) ||
           !may_choose_errors(first, second);
}

uint64_t cltape_call_outcome_first_differing(const struct cltape_run *first,
                                             const struct cltape_run *second)
{
    const struct cltape_run *runs[] = {first, second};
    uint64_t end = MIN(cltape_call_outcome_end(first), cltape_call_outcome_end(second));
    uint64_t earliest = end != UINT64_MAX && differs_at(first, second, end) ? end : UINT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        for (size_t at = 0; at < cltape_log_count(runs[i]->log, CLTAPE_LOG_OUTCOME); at++) {
            uint64_t call = cltape_log_at(runs[i]->log, CLTAPE_LOG_OUTCOME, at).key;
            if (call < earliest && differs_at(first, second, call))
                earliest = call;
        }
    }
    return earliest;
}

static struct cltape_label label_of(const struct cltape_prescan *prescan,
                                    const struct cltape_outcome *outcome,
                                    const struct cltape_difference *odd)
{
    struct cltape_label label = outcome->difference.actual;
    if (cltape_verdict_is_death(outcome->verdict))
        g_strlcpy(label.text, cltape_verdict_name(outcome->verdict), sizeof label.text);
    else if (outcome->verdict == CLTAPE_VERDICT_MATCH)
        label = *odd->expected.text
                    ? odd->expected
                    : cltape_status_label(cltape_prescan_result(prescan, odd->call).status);
    return label;
}

struct cltape_difference cltape_call_outcome_difference(const struct cltape_session *session,
                                                        const struct cltape_outcome *good,
                                                        const struct cltape_outcome *bad)
{
    const struct cltape_prescan *prescan = session->prescan;
    const struct cltape_difference *odd =
        bad->verdict == CLTAPE_VERDICT_MATCH ? &good->difference : &bad->difference;
    struct cltape_difference difference = *odd;
    difference.expected = label_of(prescan, good, odd);
    difference.actual = label_of(prescan, bad, odd);
    struct cltape_recorded_result recorded_result = cltape_prescan_result(prescan, odd->call);
    g_autofree char *usual =
        recorded_result.status == CL_SUCCESS
            ? g_strdup(recorded_result.returns ? "it goes as recorded" : "it succeeds")
            : g_strdup_printf("it gave %s, as when recorded",
                              cltape_status_label(recorded_result.status).text);
    g_snprintf(difference.message, sizeof difference.message,
               "on the %s target %s; on the %s one %s", session->roles[CLTAPE_BAD],
               bad->verdict == CLTAPE_VERDICT_MATCH ? usual : bad->difference.message,
               session->roles[CLTAPE_GOOD],
               good->verdict == CLTAPE_VERDICT_MATCH ? usual : good->difference.message);
    return difference;
}
