/* Asks the other voters about the cut, which holds the good side's results. Releases of one driver
 * share their faults, so each family has one vote for a view, and none on a side of its own. */
#include "analysis/triage/steps.h"
#include "model/graph/graph.h"

enum view {
    ABSTAINS,
    FOR_GOOD,
    FOR_BAD,
    FOR_NEITHER,
    VIEW_COUNT
};

struct poll {
    struct cltape_triage *triage;
    GPtrArray *families[VIEW_COUNT]; /* a platform info for each that has counted, or may not */
    unsigned counts[VIEW_COUNT];
};

static const struct cltape_value *platform_of(const struct cltape_triage *triage,
                                              enum cltape_role role)
{
    const struct cltape_recorded_device *recorded = cltape_triage_recorded(triage);
    return triage->sides[role] ? &triage->sides[role]->device->platform_info
           : recorded          ? &recorded->reference_platform_info
                               : &cltape_null;
}

static bool counts(struct poll *poll, const struct cltape_voter *voter, enum view view)
{
    GPtrArray *families = poll->families[view];
    for (guint i = 0; i < families->len; i++)
        if (cltape_voter_is_of_family(voter, families->pdata[i]))
            return false;
    g_ptr_array_add(families, (void *)&voter->device->platform_info);
    poll->counts[view]++;
    return true;
}

/* The voter has failed on the cut, and this tells whether as the bad side does. */
static bool agrees_with_bad(struct cltape_triage *triage, struct cltape_session *session,
                            struct cltape_voter *voter, bool *agrees)
{
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    if (!bad) {
        const struct cltape_replay *replay = cltape_voter_replay(triage->session, voter);
        *agrees = replay && (replay->findings.verdict == CLTAPE_VERDICT_MATCH ||
                             replay->findings.first.call > triage->found->first.call);
        return replay;
    }
    g_autofree struct cltape_divergence *found =
        cltape_diff(session, (struct cltape_pair){{voter->device_list, bad->device_list}}, NULL, 1);
    *agrees = found && !found->kind && found->verdict != CLTAPE_VERDICT_UNSUPPORTED;
    return found;
}

static bool take_view(struct poll *poll, struct cltape_voter *voter)
{
    struct cltape_triage *triage = poll->triage;
    cltape_session_progress(triage->session, "asking %s", voter->name);
    g_auto(cltape_session) session = cltape_voter_session(triage->session, voter, triage->cut);
    g_autoptr(cltape_replay) replay = cltape_session_replay(&session, voter->device_list);
    if (!replay)
        return false;
    enum cltape_verdict verdict = replay->findings.verdict;
    if (verdict == CLTAPE_VERDICT_UNSUPPORTED ||
        (cltape_is_in_build(&replay->findings.first) &&
         !cltape_is_in_build(&triage->found->first)) ||
        (voter->is_interpreter && cltape_verdict_is_death(verdict))) {
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        cltape_triage_say(triage, "%s has no vote: %s.", voter->name, cause);
        return true;
    }
    bool is_like_bad = false;
    voter->computes_rightly = verdict == CLTAPE_VERDICT_MATCH;
    if (!voter->computes_rightly && !agrees_with_bad(triage, &session, voter, &is_like_bad))
        return false;
    enum view view = voter->computes_rightly ? FOR_GOOD : is_like_bad ? FOR_BAD : FOR_NEITHER;
    cltape_triage_say(triage, "%s agrees with %s there%s.", voter->name,
                      view == FOR_NEITHER
                          ? "neither"
                          : cltape_triage_name(triage, is_like_bad ? CLTAPE_BAD : CLTAPE_GOOD),
                      counts(poll, voter, view) ? "" : ", but releases of one driver are one vote");
    return true;
}

static bool try_unoptimised(struct cltape_triage *triage, enum cltape_role role,
                            struct cltape_tally *tally)
{
    const struct cltape_voter *side = triage->sides[role];
    if (!side || (side->is_interpreter && role == CLTAPE_BAD) ||
        !g_hash_table_size(triage->cut->program_table.programs))
        return true;
    cltape_session_progress(triage->session, "asking %s without its optimiser", side->name);
    g_auto(cltape_session) session = cltape_session_derive(triage->session, triage->cut);
    g_autofree char *options =
        g_strjoin(" ", "-cl-opt-disable", session.options.build_options, NULL);
    session.options.build_options = options;
    session.options.repeat = triage->found->verdict == CLTAPE_VERDICT_UNSTABLE ? 10 : 1;
    g_autoptr(cltape_replay) replay = cltape_session_replay(&session, side->device_list);
    if (!replay)
        return false;
    const struct cltape_findings *findings = &replay->findings;
    bool is_wrong = findings->verdict == CLTAPE_VERDICT_MISMATCH && findings->first.is_data;
    tally->changes_unoptimised[role] =
        role == CLTAPE_BAD ? findings->verdict == CLTAPE_VERDICT_MATCH : is_wrong;
    tally->stays_unoptimised[role] =
        role == CLTAPE_BAD ? is_wrong : findings->verdict == CLTAPE_VERDICT_MATCH;
    if (tally->changes_unoptimised[role])
        cltape_triage_say(triage, "With -cl-opt-disable, %s %s %s.", side->name,
                          role == CLTAPE_BAD ? "agrees with" : "differs from",
                          role == CLTAPE_BAD ? cltape_triage_name(triage, CLTAPE_GOOD) : "itself");
    return true;
}

bool cltape_triage_vote(struct cltape_triage *triage, struct cltape_tally *tally)
{
    struct poll poll = {.triage = triage};
    for (enum view view = FOR_GOOD; view < VIEW_COUNT; view++) {
        poll.families[view] = g_ptr_array_new();
        g_ptr_array_add(poll.families[view], (void *)platform_of(triage, CLTAPE_BAD));
    }
    g_ptr_array_add(poll.families[FOR_GOOD], (void *)platform_of(triage, CLTAPE_GOOD));
    bool is_done = true;
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        voter->computes_rightly = voter == triage->sides[CLTAPE_GOOD];
        if (is_done && !voter->computes_rightly && voter != triage->sides[CLTAPE_BAD] &&
            voter->device)
            is_done = take_view(&poll, voter);
    }
    for (enum view view = FOR_GOOD; view < VIEW_COUNT; view++)
        g_ptr_array_unref(poll.families[view]);
    *tally = (struct cltape_tally){poll.counts[FOR_GOOD], poll.counts[FOR_BAD],
                                   .for_neither = poll.counts[FOR_NEITHER]};
    return is_done && try_unoptimised(triage, CLTAPE_BAD, tally) &&
           try_unoptimised(triage, CLTAPE_GOOD, tally);
}

/* Whether the command that differs leads to the call at which a side leaves the recording. */
static bool leads_to(struct cltape_triage *triage, uint64_t call, bool *leads)
{
    struct cltape_session *session = triage->session;
    g_autoptr(cltape_graph) graph =
        cltape_graph_create(session->prescan->path, call, &session->error);
    if (!graph)
        return false;
    g_autofree bool *feeders = cltape_selection_through(graph, 0);
    cltape_selection_slice(graph, feeders, MIN(call, graph->calls));
    *leads = feeders[MIN(triage->found->first.call, graph->calls)];
    return true;
}

static bool has_voted(const struct cltape_triage *triage)
{
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        if (cltape_triage_is_recorded_family(triage, voter))
            return true;
    }
    return false;
}

bool cltape_triage_ask_recording(struct cltape_triage *triage, struct cltape_tally *tally)
{
    if (!triage->sides[CLTAPE_BAD] || !cltape_triage_recorded(triage) || has_voted(triage))
        return true;
    const struct cltape_replay *replays[CLTAPE_ROLE_COUNT];
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        if (!(replays[role] = cltape_voter_replay(triage->session, triage->sides[role])))
            return false;
    enum cltape_role like =
        replays[CLTAPE_GOOD]->findings.verdict == CLTAPE_VERDICT_MATCH ? CLTAPE_GOOD : CLTAPE_BAD;
    const struct cltape_findings *unlike = &replays[!like]->findings;
    bool leads = false;
    if (replays[like]->findings.verdict != CLTAPE_VERDICT_MATCH ||
        unlike->verdict == CLTAPE_VERDICT_MATCH || unlike->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return true;
    if (!leads_to(triage, unlike->first.call, &leads))
        return false;
    g_autofree char *title = cltape_recording_title(triage->session->prescan);
    if (leads)
        cltape_triage_say(triage, "The recording, from %s, agrees with %s.", title,
                          cltape_triage_name(triage, like));
    *(like == CLTAPE_GOOD ? &tally->for_good : &tally->for_bad) += leads;
    return true;
}
