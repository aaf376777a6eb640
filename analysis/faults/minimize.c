#include "analysis/faults/minimize.h"

#include "analysis/blessing/blessed_cut.h"
#include "analysis/faults/call_outcome.h"
#include "analysis/traces/new_trace.h"
#include "model/graph/selection.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_FRUITLESS_TRIES = 64,
    MOST_BLANKS = 16,
    TRIES_IF_FLAKY = 8,
    RATE_SAMPLES = 10,
    MOST_RATE_SAMPLES = 50, /* while the failure has not shown again */
};

/* A draft takes no longer than the whole trace, unless the cut has made it loop for ever. */
static const double least_patience = 5, patience_factor = 10;

struct minimizer {
    struct cltape_session *session;
    struct cltape_pair pair;
    const struct cltape_divergence *sought;
    const char *path;
    struct cltape_reduction *result;
    struct cltape_workbench *bench;

    struct cltape_draft *best;
    struct cltape_graph *graph;       /* of the best; at first of the whole trace */
    struct cltape_difference failure; /* of the best */
    double seconds;                   /* that the first one took to make */
    unsigned fruitless_tries;
    bool has_failed;
};

static bool is_in_the_same_place(const struct cltape_divergence *sought,
                                 const struct cltape_cut_result *written,
                                 const struct cltape_difference *first)
{
    /* A replay does not wait for each launch, so it cannot tell which of them printed a line. */
    if (sought->first.is_printed)
        return first->is_printed;
    if (*sought->synced_without && *sought->first.kernel && first->call >= written->subject)
        return first->call == written->subject || g_str_equal(first->kernel, sought->first.kernel);
    return first->call == written->subject ||
           (written->read_back && first->call == written->read_back);
}

/* A blessed trace expects the good target's conduct, even a failure. */
static bool is_same_failure(const struct cltape_divergence *sought,
                            const struct cltape_cut_result *written,
                            const struct cltape_findings *findings, bool may_vary)
{
    const struct cltape_difference *first = &findings->first;
    bool differs = findings->verdict == CLTAPE_VERDICT_MISMATCH ||
                   (findings->verdict == CLTAPE_VERDICT_UNSTABLE && may_vary);
    if (!is_in_the_same_place(sought, written, first))
        return false;
    if (sought->first.is_printed)
        return differs;
    if (sought->symptom != CLTAPE_WRONG_CALL_OUTCOME)
        return differs && first->is_data &&
               (sought->symptom == CLTAPE_WRONG_OUTPUT || first->object == sought->first.object);
    if (sought->verdict == CLTAPE_VERDICT_CRASH)
        return findings->verdict == sought->verdict &&
               g_str_equal(first->message,
                           sought->sides[CLTAPE_BAD].call_outcome.difference.message);
    if (sought->verdict == CLTAPE_VERDICT_HANG)
        return findings->verdict == sought->verdict;
    return differs && !first->is_data && g_str_equal(first->actual.text, sought->first.actual.text);
}

static struct cltape_replay *replay_draft(struct minimizer *minimizer,
                                          const struct cltape_draft *draft, enum cltape_role role)
{
    struct cltape_replay_setup setup =
        cltape_session_setup(minimizer->session, minimizer->pair.targets[role]);
    struct cltape_replay *replay = cltape_replay_run(draft->prescan, setup.device_list,
                                                     setup.options, &minimizer->session->error);
    minimizer->has_failed |= !replay;
    return replay;
}

static bool reject(struct minimizer *minimizer, const char *role, const char *what)
{
    g_snprintf(minimizer->result->obstacle, sizeof minimizer->result->obstacle,
               "on the %s target: %s", role, what);
    return false;
}

static bool fails_on_bad(struct minimizer *minimizer, const struct cltape_draft *draft,
                         struct cltape_difference *failure)
{
    bool is_flaky = minimizer->sought->verdict == CLTAPE_VERDICT_UNSTABLE;
    for (unsigned tries = MAX(is_flaky ? TRIES_IF_FLAKY : 1, minimizer->session->repeat); tries > 0;
         tries--) {
        g_autoptr(cltape_replay) replay = replay_draft(minimizer, draft, CLTAPE_BAD);
        if (!replay)
            return false;
        *failure = replay->findings.first;
        if (is_same_failure(minimizer->sought, &draft->written, &replay->findings, is_flaky))
            return true;
        reject(minimizer, "bad",
               *replay->findings.reason ? replay->findings.reason
               : *failure->message      ? failure->message
                                        : "it matches");
    }
    return false;
}

static bool passes_on_good(struct minimizer *minimizer, const struct cltape_draft *draft)
{
    g_autoptr(cltape_replay) replay = replay_draft(minimizer, draft, CLTAPE_GOOD);
    return replay && (replay->findings.verdict == CLTAPE_VERDICT_MATCH ||
                      reject(minimizer, "good", "it does not give the same results twice"));
}

/* Whether one target refuses the draft's culprit and the other runs it, as in the whole trace. */
static bool is_refused_by_one(struct minimizer *minimizer, const struct cltape_draft *draft)
{
    const struct cltape_divergence *sought = minimizer->sought;
    const char *const statuses[] = {sought->first.expected.text, sought->first.actual.text};
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        struct cltape_replay_setup setup =
            cltape_session_setup(minimizer->session, minimizer->pair.targets[role]);
        struct cltape_task observer = cltape_diff_observer(sought);
        setup.prescan = draft->prescan;
        g_autoptr(cltape_run) run = cltape_observe(setup, observer, &minimizer->session->error);
        minimizer->has_failed |= !run;
        uint64_t culprit = draft->written.subject;
        if (!run || cltape_call_outcome_at(run, culprit).verdict == CLTAPE_VERDICT_UNSUPPORTED ||
            !g_str_equal(cltape_status_label(cltape_call_outcome_status(run, culprit)).text,
                         statuses[role]))
            return false;
    }
    return true;
}

static bool adopt(struct minimizer *minimizer, struct cltape_draft *draft,
                  const struct cltape_difference *failure)
{
    struct cltape_error *error = &minimizer->session->error;
    g_clear_pointer(&minimizer->best, cltape_draft_destroy);
    cltape_graph_destroy(minimizer->graph);
    minimizer->best = draft;
    minimizer->failure = *failure;
    minimizer->fruitless_tries = 0;
    minimizer->graph = cltape_graph_create(draft->path, draft->written.subject, error);
    minimizer->has_failed =
        !minimizer->graph || !cltape_new_trace_copy(draft->path, minimizer->path, error);
    if (minimizer->has_failed)
        return false;
    minimizer->result->patience = minimizer->session->options.timeout;
    minimizer->result->calls = draft->written.calls;
    minimizer->result->culprit = draft->written.subject;
    minimizer->result->size = draft->prescan->facts.file_size;
    return true;
}

/* Other inputs may bring out another fault in the same kernel. */
static bool is_better(const struct minimizer *minimizer, const struct cltape_cut *cut,
                      const struct cltape_draft *draft, const struct cltape_difference *failure)
{
    if (!cut->zeroed)
        return !minimizer->best || draft->written.calls < minimizer->result->calls;
    return failure->offset == minimizer->failure.offset &&
           failure->stats.wrong == minimizer->failure.stats.wrong &&
           draft->prescan->facts.file_size < minimizer->result->size * 9 / 10;
}

static bool fails_in_replay(struct minimizer *minimizer, const struct cltape_cut *cut,
                            const struct cltape_draft *draft, struct cltape_difference *failure)
{
    if (draft->obstacle)
        return reject(minimizer, "good", draft->obstacle);
    return fails_on_bad(minimizer, draft, failure) && is_better(minimizer, cut, draft, failure) &&
           passes_on_good(minimizer, draft);
}

/* To a plain replay, a launch beyond a device's limits is no failure. Such drafts are judged as
 * `diff` would. The first draft that is adopted decides how all are judged. */
static bool shows_difference(struct minimizer *minimizer, const struct cltape_cut *cut,
                             const struct cltape_draft *draft, struct cltape_difference *failure)
{
    const struct cltape_difference *first = &minimizer->sought->first;
    if (!minimizer->result->needs_diff && fails_in_replay(minimizer, cut, draft, failure))
        return true;
    bool may_be_limit = first->is_status && *first->kernel;
    bool may_use_diff = minimizer->best ? minimizer->result->needs_diff : may_be_limit;
    if (minimizer->has_failed || !may_use_diff || !is_refused_by_one(minimizer, draft))
        return false;
    minimizer->result->needs_diff = true;
    return true;
}

/* True if the cut is the best one now. */
static bool try_cut(struct minimizer *minimizer, const struct cltape_cut *cut)
{
    if (minimizer->has_failed)
        return false;
    cltape_session_progress(minimizer->session, "%" PRIu64 " calls are left; try %u",
                            minimizer->graph->calls, minimizer->bench->drafts + 1);
    gint64 start = g_get_monotonic_time();
    g_autoptr(cltape_draft) draft = cltape_workbench_draft(minimizer->bench, minimizer->graph, cut);
    minimizer->seconds = minimizer->best
                             ? minimizer->seconds
                             : (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    minimizer->has_failed = !draft;
    minimizer->fruitless_tries++;
    struct cltape_difference failure = minimizer->failure;
    return draft && is_better(minimizer, cut, draft, &failure) &&
           shows_difference(minimizer, cut, draft, &failure) &&
           adopt(minimizer, g_steal_pointer(&draft), &failure);
}

static bool try_snapshot(struct minimizer *minimizer, struct cltape_cut cut)
{
    g_autoptr(cltape_run) run =
        cltape_workbench_snapshot(minimizer->bench, cut.subject, minimizer->sought->fill);
    minimizer->has_failed = !run;
    if (!run || run->findings.verdict != CLTAPE_VERDICT_MATCH)
        return false;
    cut.snapshot = cltape_run_contents(run);
    g_autofree bool *calls = cltape_snapshot_selection(minimizer->graph, cut.snapshot, cut.subject);
    cut.calls = calls;
    bool has_snapshot = g_hash_table_size(cut.snapshot), is_adopted = try_cut(minimizer, &cut);
    minimizer->result->has_snapshot = is_adopted && has_snapshot;
    return is_adopted;
}

/* The calls through `last`, and the culprit with what feeds it. */
static bool try_history(struct minimizer *minimizer, struct cltape_cut cut, uint64_t last)
{
    if (minimizer->has_failed)
        return false;
    const struct cltape_graph *graph = minimizer->graph;
    g_autofree bool *calls = cltape_selection_through(graph, last);
    cltape_selection_slice(graph, calls, cut.subject);
    cltape_selection_add_allocations(graph, calls, cut.subject);
    cltape_selection_complete(graph, calls);
    for (uint64_t call = 1; call <= graph->calls; call++)
        calls[call] &= cltape_graph_node(graph, call)->function->operation != CLTAPE_OP_UNKNOWN;
    cut.calls = calls;
    return try_cut(minimizer, &cut);
}

/* From the boldest cut to none at all. */
static bool make_first_cut(struct minimizer *minimizer, uint64_t culprit)
{
    const struct cltape_divergence *sought = minimizer->sought;
    const struct cltape_node *node = cltape_graph_node(minimizer->graph, culprit);
    bool delivers =
        node->function->operation == CLTAPE_OP_READ || node->function->operation == CLTAPE_OP_MAP;
    g_autoptr(GArray) exhibits = g_array_new(false, false, sizeof(cltape_id));
    if (sought->symptom == CLTAPE_WRONG_RESULT && !delivers &&
        cltape_memory_table_get(minimizer->graph->memory, sought->first.object).id)
        g_array_append_val(exhibits, sought->first.object);
    bool needs_witness = node->queue && (exhibits->len || sought->first.is_printed ||
                                         cltape_verdict_is_death(sought->verdict));
    const struct cltape_difference *good = &sought->sides[CLTAPE_GOOD].call_outcome.difference;
    struct cltape_cut cut = {.subject = culprit,
                             .status = good->is_status ? good->status : CL_SUCCESS,
                             .read_objects = needs_witness ? exhibits : NULL};
    return (node->queue && sought->symptom != CLTAPE_WRONG_OUTPUT &&
            try_snapshot(minimizer, cut)) ||
           try_history(minimizer, cut, 0) || try_history(minimizer, cut, culprit) ||
           try_history(minimizer, cut, UINT64_MAX);
}

/* The calls that the culprit and its witness can do without. */
static GArray *list_dispensable(const struct minimizer *minimizer)
{
    const struct cltape_graph *graph = minimizer->graph;
    const struct cltape_cut_result *written = &minimizer->best->written;
    g_autofree bool *vital = cltape_selection_through(graph, 0);
    vital[written->subject] = vital[written->read_back] = true;
    cltape_selection_add_allocations(graph, vital, written->subject);
    cltape_selection_complete(graph, vital);
    GArray *calls = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t call = 1; call <= graph->calls; call++)
        if (!vital[call])
            g_array_append_val(calls, call);
    return calls;
}

static bool try_without(struct minimizer *minimizer, const uint64_t *dropped, size_t count,
                        uint64_t blanked)
{
    const struct cltape_cut_result *written = &minimizer->best->written;
    g_autofree bool *calls = cltape_selection_through(minimizer->graph, UINT64_MAX);
    for (size_t i = 0; i < count; i++)
        calls[dropped[i]] = false;
    cltape_selection_prune(minimizer->graph, calls);
    return try_cut(minimizer, &(struct cltape_cut){.calls = calls,
                                                   .subject = written->subject,
                                                   .read_back = written->read_back,
                                                   .zeroed = blanked});
}

static bool goes_on(struct minimizer *minimizer)
{
    minimizer->result->has_given_up = minimizer->fruitless_tries >= MOST_FRUITLESS_TRIES;
    return !minimizer->has_failed && !minimizer->result->has_given_up;
}

/* Calls of one kind are often all needless, but lie scattered among others that are not. */
static void drop_by_function(struct minimizer *minimizer)
{
    for (enum cltape_function_id id = 0; id < CLTAPE_FUNCTION_COUNT && !minimizer->has_failed;
         id++) {
        if (!minimizer->best->prescan->needs.uses_function[id])
            continue;
        g_autoptr(GArray) calls = list_dispensable(minimizer);
        uint64_t *chosen = (void *)calls->data;
        size_t count = 0;
        for (guint i = 0; i < calls->len; i++)
            if (cltape_graph_node(minimizer->graph, chosen[i])->function->id == id)
                chosen[count++] = chosen[i];
        if (count > 1)
            try_without(minimizer, chosen, count, 0);
    }
}

static void drop_by_halves(struct minimizer *minimizer)
{
    g_autoptr(GArray) calls = minimizer->has_failed ? NULL : list_dispensable(minimizer);
    for (guint size = calls ? calls->len : 0; size > 0; size = size > 1 ? (size + 1) / 2 : 0) {
        for (guint first = 0; first < calls->len && goes_on(minimizer);) {
            if (!try_without(minimizer, &g_array_index(calls, uint64_t, first),
                             MIN(size, calls->len - first), 0)) {
                first += size;
                continue;
            }
            g_array_unref(calls);
            calls = list_dispensable(minimizer);
        }
    }
}

/* Zeroes in the place of pointers would only crash the kernel. */
static void blank_inputs(struct minimizer *minimizer)
{
    unsigned tries = 0;
    for (uint64_t call = 1; !minimizer->has_failed && !minimizer->graph->has_allocations &&
                            call <= minimizer->graph->calls && tries < MOST_BLANKS;
         call++) {
        if (!cltape_graph_node(minimizer->graph, call)->has_input)
            continue;
        tries++;
        minimizer->result->blanked_inputs += try_without(minimizer, NULL, 0, call);
    }
}

/* A draft is adopted once it has failed, which does not show that it always does. */
static void measure_failure_rate(struct minimizer *minimizer)
{
    struct cltape_reduction *result = minimizer->result;
    /* Each replay that hangs takes the whole time limit. */
    if (result->needs_diff || minimizer->sought->verdict == CLTAPE_VERDICT_HANG)
        return;
    unsigned wanted = MAX(RATE_SAMPLES, minimizer->session->repeat);
    while (!minimizer->has_failed &&
           result->runs < (result->failing_runs ? wanted : MAX(wanted, MOST_RATE_SAMPLES))) {
        cltape_session_progress(minimizer->session, "measuring how often it fails; run %u",
                                result->runs + 1);
        g_autoptr(cltape_replay) replay = replay_draft(minimizer, minimizer->best, CLTAPE_BAD);
        result->runs += replay != NULL;
        result->failing_runs +=
            replay &&
            is_same_failure(minimizer->sought, &minimizer->best->written, &replay->findings, true);
    }
}

static void shrink(struct minimizer *minimizer)
{
    struct cltape_replay_options *options = &minimizer->session->options;
    double given = options->timeout,
           patience = ceil(least_patience + patience_factor * minimizer->seconds);
    options->timeout = given > 0 ? MIN(given, patience) : patience;
    drop_by_function(minimizer);
    drop_by_halves(minimizer);
    blank_inputs(minimizer);
    measure_failure_rate(minimizer);
    options->timeout = given;
}

bool cltape_minimize(struct cltape_session *session, struct cltape_pair pair,
                     const struct cltape_divergence *sought, const char *path,
                     struct cltape_reduction *reduction)
{
    const struct cltape_outcome *good = &sought->sides[CLTAPE_GOOD].call_outcome;
    uint64_t culprit = sought->symptom == CLTAPE_WRONG_OUTPUT ? sought->output : sought->first.call;
    *reduction = (struct cltape_reduction){0};
    if (!culprit || cltape_verdict_is_death(good->verdict)) {
        g_strlcpy(reduction->obstacle,
                  culprit ? "it is the good target that dies; swap --good and --bad"
                          : "the driver fails before the first call",
                  sizeof reduction->obstacle);
        return true;
    }
    g_autoptr(cltape_workbench) bench = cltape_workbench_create(session, pair.targets[CLTAPE_GOOD]);
    struct minimizer minimizer = {
        session,
        pair,
        sought,
        path,
        reduction,
        bench,
        .graph =
            bench ? cltape_graph_create(session->prescan->path, culprit, &session->error) : NULL};
    if (!minimizer.graph)
        return false;

    if (make_first_cut(&minimizer, culprit))
        shrink(&minimizer);

    g_clear_pointer(&minimizer.best, cltape_draft_destroy);
    g_clear_pointer(&minimizer.graph, cltape_graph_destroy);
    return !minimizer.has_failed;
}
