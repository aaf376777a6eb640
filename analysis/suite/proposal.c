#include "analysis/suite/proposal.h"

#include "analysis/suite/symptoms.h"

static const struct cltape_case *replay_at(const struct cltape_proposal *proposal, guint index)
{
    return proposal->replays->pdata[index];
}

static bool has_one_verdict(const struct cltape_proposal *proposal)
{
    for (guint i = 1; i < proposal->replays->len; i++)
        if (!g_str_equal(replay_at(proposal, i)->verdict, replay_at(proposal, 0)->verdict))
            return false;
    return true;
}

static bool has_same_symptoms(const struct cltape_proposal *proposal,
                              enum cltape_symptom_detail detail)
{
    g_autoptr(GString) first = g_string_new(NULL);
    cltape_symptoms_add(first, replay_at(proposal, 0)->symptoms, detail);
    for (guint i = 1; i < proposal->replays->len; i++) {
        g_autoptr(GString) other = g_string_new(NULL);
        cltape_symptoms_add(other, replay_at(proposal, i)->symptoms, detail);
        if (!g_string_equal(first, other))
            return false;
    }
    return true;
}

/* Differences that move from call to call would make a later replay `unstable`. Those that vary
 * only in their extent are steady: a lost write shows whatever was in the memory. */
static bool is_flaky(const struct cltape_proposal *proposal)
{
    enum cltape_verdict verdict = cltape_case_verdict(replay_at(proposal, 0));
    return !has_one_verdict(proposal) || verdict == CLTAPE_VERDICT_UNSTABLE ||
           (verdict == CLTAPE_VERDICT_MISMATCH &&
            !has_same_symptoms(proposal, CLTAPE_SYMPTOM_TO_CALL));
}

static enum cltape_symptom_detail steady_detail(const struct cltape_proposal *proposal)
{
    enum cltape_symptom_detail detail = CLTAPE_SYMPTOM_WHOLE;
    while (detail > CLTAPE_SYMPTOM_TO_ORIGIN &&
           (proposal->is_flaky || !has_same_symptoms(proposal, detail)))
        detail--;
    return detail;
}

static const char *word_for(const struct cltape_proposal *proposal)
{
    const struct cltape_case *first = replay_at(proposal, 0);
    if (proposal->is_flaky)
        return "flaky";
    if (cltape_case_verdict(first) != CLTAPE_VERDICT_MATCH)
        return first->verdict;
    return proposal->symptoms->len ? "partial" : "pass";
}

struct cltape_proposal *cltape_proposal_create(const struct cltape_case *item)
{
    struct cltape_proposal *proposal = g_new(struct cltape_proposal, 1);
    *proposal =
        (struct cltape_proposal){g_ptr_array_new(), .message = "", .symptoms = g_string_new(NULL)};
    g_ptr_array_add(proposal->replays, (void *)item);
    for (guint i = 0; item->repeats && i < item->repeats->len; i++) {
        struct cltape_case *repeat = item->repeats->pdata[i];
        if (cltape_case_outcome_is_result(repeat->outcome))
            g_ptr_array_add(proposal->replays, repeat);
    }
    proposal->is_flaky = is_flaky(proposal);
    enum cltape_symptom_detail detail = steady_detail(proposal);
    for (guint i = 0; i < proposal->replays->len; i++) {
        cltape_symptoms_add(proposal->symptoms, replay_at(proposal, i)->symptoms, detail);
        if (!*proposal->message)
            proposal->message = replay_at(proposal, i)->message;
    }
    proposal->expect = word_for(proposal);
    return proposal;
}

void cltape_proposal_destroy(struct cltape_proposal *proposal)
{
    g_ptr_array_unref(proposal->replays);
    g_string_free(proposal->symptoms, true);
    g_free(proposal);
}

/* An entry without a symptom may be the very one that did not hold, on a device where all fails. */
bool cltape_proposal_is_needed(const struct cltape_proposal *proposal,
                               const struct cltape_expectation *expectation)
{
    if (proposal->symptoms->len && !expectation->symptoms)
        return true;
    for (guint i = 0; i < proposal->replays->len; i++) {
        const struct cltape_case *replay = replay_at(proposal, i);
        if (cltape_case_outcome_is_bad(cltape_expectation_judge(
                expectation, cltape_case_verdict(replay), replay->symptoms)))
            return true;
    }
    return false;
}
