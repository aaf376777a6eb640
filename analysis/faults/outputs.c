#include "analysis/faults/outputs.h"

#include "analysis/traces/selection.h"

#include <inttypes.h>

static bool compare_with_each_other(struct cltape_hunt *hunt, struct cltape_pair pair,
                                    bool is_exact, struct cltape_divergence *found)
{
    g_autofree struct cltape_lockstep *pass = cltape_hunt_in_step(
        hunt, pair, (struct cltape_lockstep_plan){.is_exact = is_exact, .only_outputs = true});
    const struct cltape_deviation *wrong = cltape_lockstep_found(pass, CLTAPE_FOUND_FAULT);
    if (!wrong)
        return pass;
    found->symptom = CLTAPE_WRONG_OUTPUT;
    found->is_relative = true;
    found->is_exact = is_exact;
    found->first = wrong->difference;
    found->output = wrong->difference.call;
    found->fingerprint = wrong->fingerprint;
    g_autofree struct cltape_lockstep *again = cltape_diff_confirm(hunt, pair, found);
    return again;
}

/* One of the two matches it. */
static void compare_with_recording(const struct cltape_findings *good,
                                   const struct cltape_findings *bad,
                                   struct cltape_divergence *found)
{
    const struct cltape_findings *odd = bad->verdict == CLTAPE_VERDICT_MATCH ? good : bad;
    if (odd->verdict == CLTAPE_VERDICT_MATCH || odd->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return;
    found->sides[CLTAPE_GOOD].conduct =
        (struct cltape_deviation){good->verdict, good->first, good->fingerprint, ""};
    found->sides[CLTAPE_BAD].conduct =
        (struct cltape_deviation){bad->verdict, bad->first, bad->fingerprint, ""};
    found->symptom = CLTAPE_WRONG_OUTPUT;
    found->verdict = odd->verdict;
    found->first = odd->first;
    found->output = odd->first.call;
}

/* Of the commands whose results reach the output, the one that strays furthest. */
static bool blame(struct cltape_hunt *hunt, struct cltape_pair pair,
                  struct cltape_divergence *found)
{
    g_autoptr(cltape_graph) graph =
        cltape_graph_create(hunt->outline->path, found->output, &hunt->error);
    if (!graph)
        return false;
    g_autofree bool *feeders = cltape_selection_through(graph, 0);
    cltape_selection_slice(graph, feeders, MIN(found->output, graph->calls));
    g_autofree struct cltape_lockstep *pass =
        cltape_hunt_in_step(hunt, pair, (struct cltape_lockstep_plan){.judged = feeders});
    const struct cltape_deviation *worst = cltape_lockstep_found(pass, CLTAPE_FOUND_WORST);
    if (worst)
        found->first = worst->difference;
    cltape_remarks_add(&found->notes, "the targets' outputs differ at call %" PRIu64 ", %s",
                       found->output,
                       worst ? "though each command is within the tolerance; of those that lead "
                               "there, this one differs most"
                             : "but not when each command is awaited and gets the same inputs; "
                               "suspect a race, or memory that was never initialised");
    return pass;
}

bool cltape_compare_outputs(struct cltape_hunt *hunt, struct cltape_pair pair, bool is_exact,
                            struct cltape_divergence *found)
{
    cltape_hunt_tell(hunt, "comparing the outputs of whole replays");
    g_autoptr(cltape_replay) good = cltape_hunt_replay(hunt, pair.venues[CLTAPE_GOOD]);
    g_autoptr(cltape_replay) bad = good ? cltape_hunt_replay(hunt, pair.venues[CLTAPE_BAD]) : NULL;
    if (!bad)
        return false;
    is_exact &= good->findings.verdict != CLTAPE_VERDICT_UNSUPPORTED &&
                bad->findings.verdict != CLTAPE_VERDICT_UNSUPPORTED;
    if (good->findings.verdict == CLTAPE_VERDICT_MATCH ||
        bad->findings.verdict == CLTAPE_VERDICT_MATCH)
        compare_with_recording(&good->findings, &bad->findings, found);
    else if (!compare_with_each_other(hunt, pair, is_exact, found))
        return false;
    return !found->symptom || blame(hunt, pair, found);
}
