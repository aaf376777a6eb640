#include "analysis/minimizing/minimize.h"

#include "analysis/faults/recording.h"
#include "analysis/minimizing/reduction.h"

#include <glib/gstdio.h>
#include <math.h>

/* A cut takes no longer than the whole trace, unless it has come to loop for ever. So its time
 * limit follows from the time of the first. */
static const double least_time_limit = 5, time_limit_factor = 10;

static void shrink(struct cltape_minimizer *minimizer, const struct cltape_minimize_goal *goal)
{
    struct cltape_replay_options *options = &minimizer->session->options;
    double given = options->timeout,
           time_limit = ceil(least_time_limit + time_limit_factor * minimizer->seconds);
    options->timeout = given > 0 ? MIN(given, time_limit) : time_limit;
    cltape_minimizer_drop_calls(minimizer);
    if (goal->reduction_seconds > 0 && !minimizer->has_failed)
        cltape_reduce(minimizer, goal);
    cltape_minimizer_blank_inputs(minimizer);
    cltape_minimizer_measure_rate(minimizer);
    options->timeout = given;
}

static void add_recorded_fault(struct cltape_minimizer *minimizer)
{
    const struct cltape_difference *wrong = &minimizer->sought->first;
    GStatBuf status;
    minimizer->has_failed =
        wrong->is_deep && !cltape_recording_add_fault(minimizer->session, wrong,
                                                      minimizer->best->path, minimizer->path);
    if (g_stat(minimizer->path, &status) == 0)
        minimizer->result->size = (uint64_t)status.st_size;
}

bool cltape_minimize(struct cltape_session *session, struct cltape_pair pair,
                     const struct cltape_divergence *sought,
                     const struct cltape_minimize_goal *goal, struct cltape_reduction *reduction)
{
    const struct cltape_outcome *good = &sought->sides[CLTAPE_GOOD].call_outcome;
    uint64_t failing_call =
        sought->kind == CLTAPE_WRONG_OUTPUT ? sought->output : sought->first.call;
    *reduction = (struct cltape_reduction){0};
    if (!failing_call || cltape_verdict_is_death(good->verdict)) {
        g_strlcpy(reduction->reason,
                  failing_call ? "it is the good target that dies; swap --good and --bad"
                               : "the driver fails before the first call",
                  sizeof reduction->reason);
        return true;
    }
    g_autoptr(cltape_cleaner) folder = cltape_scratch_folder(&session->error);
    if (!folder)
        return false;
    struct cltape_minimizer minimizer = {session,    pair,      sought,
                                         goal->path, reduction, .folder = folder->path};
    minimizer.graph = cltape_graph_create(session->prescan->path, failing_call, &session->error);
    if (!minimizer.graph)
        return false;

    bool is_cut = cltape_minimizer_cut(&minimizer, failing_call);
    if (is_cut && !pair.targets[CLTAPE_BAD])
        add_recorded_fault(&minimizer);
    else if (is_cut && !goal->wants_first_cut)
        shrink(&minimizer, goal);

    g_clear_pointer(&minimizer.best, cltape_blessed_cut_destroy);
    g_clear_pointer(&minimizer.graph, cltape_graph_destroy);
    return !minimizer.has_failed;
}
