#include "analysis/faults/outputs.h"

#include "model/graph/graph.h"

#include <inttypes.h>

static void report(const struct cltape_outcome *wrong, bool is_exact,
                   struct cltape_divergence *found)
{
    found->kind = CLTAPE_WRONG_OUTPUT;
    found->is_exact = is_exact;
    found->first = wrong->difference;
    found->output = wrong->difference.call;
    found->fingerprint = wrong->fingerprint;
}

static bool compare_with_each_other(struct cltape_session *session, struct cltape_pair pair,
                                    bool is_exact, struct cltape_divergence *found)
{
    g_autofree struct cltape_lockstep *pass = cltape_session_lockstep(
        session, pair,
        (struct cltape_task){.lockstep = {.is_exact = is_exact, .only_outputs = true}});
    const struct cltape_outcome *wrong = cltape_lockstep_found(pass, CLTAPE_FOUND_FAULT);
    if (!wrong)
        return pass;
    report(wrong, is_exact, found);
    g_autofree struct cltape_lockstep *again = cltape_diff_confirm(session, pair, found);
    return again;
}

/* Names the command that differs most among those whose results reach the output. */
static bool blame(struct cltape_session *session, struct cltape_pair pair,
                  struct cltape_divergence *found)
{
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
        cltape_session_lockstep(session, pair, (struct cltape_task){.numbers = judged});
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

bool cltape_compare_outputs(struct cltape_session *session, struct cltape_pair pair, bool is_exact,
                            struct cltape_divergence *found)
{
    cltape_session_progress(session, "comparing the outputs of whole replays");
    return compare_with_each_other(session, pair, is_exact, found) &&
           (!found->kind || blame(session, pair, found));
}

bool cltape_recheck_output(struct cltape_session *session, struct cltape_pair pair,
                           const struct cltape_outcome *wrong, bool is_exact,
                           struct cltape_divergence *found)
{
    g_autoptr(cltape_run) run =
        cltape_session_observe(session, pair.targets[CLTAPE_BAD], cltape_diff_outcome_task(NULL));
    if (!run || cltape_run_outcome(run, CLTAPE_LOG_WRONG_OUTPUT, 0).verdict != CLTAPE_VERDICT_MATCH)
        return run;
    report(wrong, is_exact, found);
    found->verdict = CLTAPE_VERDICT_UNSTABLE;
    return blame(session, pair, found);
}
