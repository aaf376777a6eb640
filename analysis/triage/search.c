/* Looks for two sides that differ. The *subjects* are the voters that the user asks about: the
 * named ones, or else all real drivers. The others are asked only to settle something about those.
 */
#include "analysis/text/text.h"
#include "analysis/triage/steps.h"

/* Oclgrind gets a whole trace only if that is short. */
static const uint64_t longest_interpreted_ns = UINT64_C(20000000000);

static bool is_subject(const struct cltape_triage *triage, const struct cltape_voter *voter)
{
    const struct cltape_voter *first = triage->voters->pdata[0];
    return first->is_named ? voter->is_named : voter == first || !voter->is_interpreter;
}

static bool may_ask(const struct cltape_triage *triage, const struct cltape_voter *voter)
{
    return !voter->is_dismissed &&
           (!voter->is_interpreter || voter->is_named ||
            triage->session->prescan->duration_ns <= longest_interpreted_ns);
}

static enum cltape_verdict verdict_of(const struct cltape_voter *voter)
{
    enum cltape_verdict verdict = voter->replay ? voter->replay->findings.verdict : 0;
    /* Oclgrind lacks much, so only its results count. */
    bool gives_up = voter->is_interpreter && !voter->is_named && verdict > CLTAPE_VERDICT_MATCH &&
                    !voter->replay->findings.first.is_data &&
                    !voter->replay->findings.first.is_printed;
    return gives_up || voter->is_dismissed ? CLTAPE_VERDICT_UNSUPPORTED : verdict;
}

static bool differs(const struct cltape_voter *voter)
{
    return verdict_of(voter) > CLTAPE_VERDICT_MATCH &&
           verdict_of(voter) < CLTAPE_VERDICT_UNSUPPORTED;
}

static bool ask(struct cltape_triage *triage, struct cltape_voter *voter)
{
    if (voter->replay)
        return true;
    if (!cltape_voter_replay(triage->session, voter))
        return false;
    const struct cltape_findings *findings = &voter->replay->findings;
    g_autofree char *cause =
        findings->verdict == CLTAPE_VERDICT_MATCH ? NULL : cltape_findings_explain(findings);
    if (!cause)
        cltape_triage_say(triage, "%s gives the recorded results%s.", voter->name,
                          findings->tolerated_elements ? ", apart from rounding" : "");
    else
        cltape_triage_say(triage,
                          differs(voter) ? "%s differs from the recording: %s."
                                         : "The trace cannot be judged on %s: %s.",
                          voter->name, cause);
    return true;
}

static void describe_comparison(struct cltape_triage *triage)
{
    const struct cltape_divergence *found = triage->found;
    const struct cltape_difference *cause = cltape_triage_cause(triage);
    const char *good = cltape_triage_name(triage, CLTAPE_GOOD),
               *bad = cltape_triage_name(triage, CLTAPE_BAD);
    g_autofree char *title =
        cltape_call_title(cause->call, cause->function, *cause->kernel ? cause->kernel : NULL);
    if (found->verdict == CLTAPE_VERDICT_MATCH)
        cltape_triage_say(triage, "%s and %s agree in all %" PRIu64 " results%s.", good, bad,
                          found->totals.compared,
                          found->totals.drifted ? ", apart from rounding" : "");
    else if (found->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        cltape_triage_say(triage, "%s and %s cannot be compared: %s.", good, bad, found->reason);
    else if (!found->kind && triage->sides[CLTAPE_BAD])
        cltape_triage_say(triage, "%s and %s both end in %s: %s.", good, bad, title,
                          cause->message);
    else if (found->kind)
        cltape_triage_say(triage, "%s and %s first differ in %s%s.", good, bad, title,
                          found->inputs == CLTAPE_INPUTS_SAME && *cause->kernel
                              ? ", which has the same inputs on both"
                              : "");
}

/* A plain recording shows only an output, so the cut takes all that leads there. */
static struct cltape_divergence *compare_recording(struct cltape_triage *triage)
{
    g_autoptr(GArray) candidates =
        g_array_new(false, false, sizeof(struct cltape_candidate_kernel));
    struct cltape_divergence *found =
        cltape_diff_recording(triage->session, triage->sides[CLTAPE_GOOD]->device_list, candidates);
    if (!found || !found->output)
        return found;
    found->kind = CLTAPE_WRONG_OUTPUT;
    if (candidates->len > 1)
        cltape_triage_say(triage, "The trace is not deep, so any of %u kernels may be the cause.",
                          candidates->len);
    return found;
}

/* Makes these two the sides. `bad` is NULL for the recording. */
static bool compare(struct cltape_triage *triage, struct cltape_voter *good,
                    struct cltape_voter *bad, const struct cltape_divergence *sought)
{
    triage->sides[CLTAPE_GOOD] = good;
    triage->sides[CLTAPE_BAD] = bad;
    g_free(triage->found);
    triage->found = bad ? cltape_diff(triage->session, cltape_triage_pair(triage), sought,
                                      triage->session->repeat)
                        : compare_recording(triage);
    if (triage->found)
        describe_comparison(triage);
    return triage->found;
}

/* All that comes before a wrong result has been judged already. */
bool cltape_triage_swap(struct cltape_triage *triage)
{
    struct cltape_voter *good = triage->sides[CLTAPE_BAD], *bad = triage->sides[CLTAPE_GOOD];
    if (triage->found->kind != CLTAPE_WRONG_RESULT)
        return compare(triage, good, bad, NULL);
    g_autofree struct cltape_divergence *sought = g_steal_pointer(&triage->found);
    return compare(triage, good, bad, sought);
}

static bool are_one_family(const struct cltape_voter *one, const struct cltape_voter *other)
{
    return cltape_voter_is_of_family(one, &other->device->platform_info);
}

/* The first voter that matches the recording is set against the suspect. If one of another family
 * leaves the recording at the same call instead, the recording is the bad side. */
static bool pursue(struct cltape_triage *triage, struct cltape_voter *suspect)
{
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        if (voter == suspect || !may_ask(triage, voter))
            continue;
        if (!ask(triage, voter))
            return false;
        if (verdict_of(voter) == CLTAPE_VERDICT_MATCH)
            return compare(triage, voter, suspect, NULL);
        if (verdict_of(voter) == CLTAPE_VERDICT_MISMATCH && !are_one_family(voter, suspect) &&
            voter->replay->findings.first.call == suspect->replay->findings.first.call) {
            if (verdict_of(suspect) != CLTAPE_VERDICT_MISMATCH)
                return compare(triage, voter, suspect, NULL);
            break;
        }
    }
    return compare(triage, suspect, NULL, NULL);
}

/* A driver does not vouch for its own results. */
static bool is_confirmed(const struct cltape_triage *triage)
{
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters)
        if (verdict_of(voter) == CLTAPE_VERDICT_MATCH &&
            !cltape_triage_is_recorded_family(triage, voter))
            return true;
    return false;
}

static bool conclude_agreement(struct cltape_triage *triage)
{
    bool has_rounded = triage->found && triage->found->totals.drifted;
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters)
        has_rounded |=
            verdict_of(voter) == CLTAPE_VERDICT_MATCH && voter->replay->findings.tolerated_elements;
    return cltape_triage_blame_agreement(triage, has_rounded);
}

/* All subjects match the recording, which may have their fault too. */
static bool seek_confirmation(struct cltape_triage *triage, struct cltape_voter *subject)
{
    struct cltape_voter *dissenter = NULL;
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        if (is_confirmed(triage) || !may_ask(triage, voter) ||
            (subject && are_one_family(voter, subject)))
            continue;
        if (!ask(triage, voter))
            return false;
        dissenter = !dissenter && differs(voter) ? voter : dissenter;
    }
    if (dissenter && !is_confirmed(triage))
        return compare(triage, dissenter, subject, NULL);
    triage->is_judged |= is_confirmed(triage);
    triage->sides[CLTAPE_GOOD] = subject;
    return conclude_agreement(triage);
}

static bool survey(struct cltape_triage *triage)
{
    struct cltape_voter *matching = NULL, *unjudged = NULL;
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        if (!is_subject(triage, voter))
            continue;
        if (!ask(triage, voter))
            return false;
        if (differs(voter))
            return pursue(triage, voter);
        if (verdict_of(voter) == CLTAPE_VERDICT_MATCH)
            matching = matching ? matching : voter;
        else if (!unjudged || !cltape_findings_difference(&unjudged->replay->findings))
            unjudged = voter;
    }
    if (triage->is_judged && unjudged) {
        triage->sides[CLTAPE_GOOD] = unjudged;
        return conclude_agreement(triage);
    }
    if (!unjudged || (matching && !unjudged->is_named))
        return seek_confirmation(triage, matching);
    triage->sides[CLTAPE_GOOD] = unjudged;
    triage->sides[CLTAPE_BAD] = NULL;
    triage->found = g_new0(struct cltape_divergence, 1);
    triage->found->verdict = CLTAPE_VERDICT_UNSUPPORTED;
    triage->found->first = unjudged->replay->findings.first;
    return true;
}

bool cltape_triage_search(struct cltape_triage *triage)
{
    char *const *named = triage->request.targets;
    if (!named[CLTAPE_GOOD] || !named[CLTAPE_BAD])
        return survey(triage);
    struct cltape_voter *bad = triage->voters->pdata[0], *good = triage->voters->pdata[1];
    if (!compare(triage, good, bad, NULL))
        return false;
    if (triage->found->verdict != CLTAPE_VERDICT_MATCH)
        return true;
    bool is_like_recording = !triage->found->is_unlike_recording;
    triage->is_judged = !are_one_family(good, bad) ||
                        (is_like_recording && !cltape_triage_is_recorded_family(triage, good));
    return triage->is_judged && is_like_recording ? conclude_agreement(triage) : survey(triage);
}
