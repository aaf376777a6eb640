#include "analysis/faults/minimize.h"

#include "analysis/blessing/blessed_cut.h"
#include "analysis/faults/call_outcome.h"
#include "analysis/faults/recording.h"
#include "common/output.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <math.h>

enum {
    MOST_FRUITLESS_TRIES = 64,
    MOST_BLANKS = 16,
    TRIES_IF_FLAKY = 8,
    RATE_SAMPLES = 10,
    MOST_RATE_SAMPLES = 50, /* while the failure has not shown again */
};

/* A cut takes no longer than the whole trace, unless it has come to loop for ever. So its time
 * limit follows from the time of the first. */
static const double least_time_limit = 5, time_limit_factor = 10;

struct minimizer {
    struct cltape_session *session;
    struct cltape_pair pair;
    const struct cltape_divergence *sought;
    const char *path;
    struct cltape_reduction *result;
    const char *folder; /* for the cuts that are tried */
    unsigned tries;

    struct cltape_blessed_cut *best;
    struct cltape_graph *graph;       /* of the best; at first of the whole trace */
    struct cltape_difference failure; /* of the best */
    double seconds;                   /* that the first cut took to make */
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

/* A blessed trace expects the good target's outcome of each call, even a failure. */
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
    if (sought->kind != CLTAPE_WRONG_CALL_OUTCOME)
        return differs && first->is_data &&
               (sought->kind == CLTAPE_WRONG_OUTPUT || first->object == sought->first.object);
    if (sought->verdict == CLTAPE_VERDICT_CRASH)
        return findings->verdict == sought->verdict &&
               g_str_equal(first->message,
                           sought->sides[CLTAPE_BAD].call_outcome.difference.message);
    if (sought->verdict == CLTAPE_VERDICT_HANG)
        return findings->verdict == sought->verdict;
    return differs && !first->is_data && g_str_equal(first->actual.text, sought->first.actual.text);
}

static struct cltape_replay *replay_candidate(struct minimizer *minimizer,
                                              const struct cltape_blessed_cut *candidate,
                                              enum cltape_role role)
{
    struct cltape_replay_setup setup =
        cltape_session_setup(minimizer->session, minimizer->pair.targets[role]);
    setup.prescan = candidate->prescan;
    struct cltape_replay *replay = cltape_replay_run(setup, &minimizer->session->error);
    minimizer->has_failed |= !replay;
    return replay;
}

static bool reject(struct minimizer *minimizer, const char *role, const char *what)
{
    g_snprintf(minimizer->result->reason, sizeof minimizer->result->reason, "on the %s target: %s",
               role, what);
    return false;
}

static bool fails_on_bad(struct minimizer *minimizer, const struct cltape_blessed_cut *candidate,
                         struct cltape_difference *failure)
{
    bool is_flaky = minimizer->sought->verdict == CLTAPE_VERDICT_UNSTABLE;
    for (unsigned tries = MAX(is_flaky ? TRIES_IF_FLAKY : 1, minimizer->session->repeat); tries > 0;
         tries--) {
        g_autoptr(cltape_replay) replay = replay_candidate(minimizer, candidate, CLTAPE_BAD);
        if (!replay)
            return false;
        *failure = replay->findings.first;
        if (is_same_failure(minimizer->sought, &candidate->written, &replay->findings, is_flaky))
            return true;
        reject(minimizer, "bad",
               *replay->findings.reason ? replay->findings.reason
               : *failure->message      ? failure->message
                                        : "it matches");
    }
    return false;
}

static bool passes_on_good(struct minimizer *minimizer, const struct cltape_blessed_cut *candidate)
{
    g_autoptr(cltape_replay) replay = replay_candidate(minimizer, candidate, CLTAPE_GOOD);
    return replay && (replay->findings.verdict == CLTAPE_VERDICT_MATCH ||
                      reject(minimizer, "good", "it does not give the same results twice"));
}

/* Tells whether one target refuses the failing call and the other runs it, as in the whole
 * trace. */
static bool is_refused_by_one(struct minimizer *minimizer,
                              const struct cltape_blessed_cut *candidate)
{
    const struct cltape_divergence *sought = minimizer->sought;
    const char *const statuses[] = {sought->first.expected.text, sought->first.actual.text};
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        struct cltape_replay_setup setup =
            cltape_session_setup(minimizer->session, minimizer->pair.targets[role]);
        struct cltape_task task = cltape_diff_outcome_task(sought);
        setup.prescan = candidate->prescan;
        g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, &minimizer->session->error);
        g_autoptr(cltape_run) run = cltape_observe(plan, task, &minimizer->session->error);
        minimizer->has_failed |= !run;
        uint64_t failing_call = candidate->written.subject;
        if (!run ||
            cltape_call_outcome_at(run, failing_call).verdict == CLTAPE_VERDICT_UNSUPPORTED ||
            !g_str_equal(cltape_status_label(cltape_call_outcome_status(run, failing_call)).text,
                         statuses[role]))
            return false;
    }
    return true;
}

static bool adopt(struct minimizer *minimizer, struct cltape_blessed_cut *candidate,
                  const struct cltape_difference *failure)
{
    struct cltape_error *error = &minimizer->session->error;
    g_clear_pointer(&minimizer->best, cltape_blessed_cut_destroy);
    cltape_graph_destroy(minimizer->graph);
    minimizer->best = candidate;
    minimizer->failure = *failure;
    minimizer->fruitless_tries = 0;
    minimizer->graph = cltape_graph_create(candidate->path, candidate->written.subject, error);
    minimizer->has_failed =
        !minimizer->graph ||
        !cltape_output_file_copy(minimizer->path, CLTAPE_FILE_TRACE, candidate->path, error);
    if (minimizer->has_failed)
        return false;
    minimizer->result->time_limit = minimizer->session->options.timeout;
    minimizer->result->calls = candidate->written.calls;
    minimizer->result->failing_call = candidate->written.subject;
    minimizer->result->size = candidate->prescan->facts.file_size;
    return true;
}

/* Other inputs may bring out another fault in the same kernel. */
static bool is_better(const struct minimizer *minimizer, const struct cltape_cut *cut,
                      const struct cltape_blessed_cut *candidate,
                      const struct cltape_difference *failure)
{
    if (!cut->zeroed)
        return !minimizer->best || candidate->written.calls < minimizer->result->calls;
    return failure->offset == minimizer->failure.offset &&
           failure->stats.wrong == minimizer->failure.stats.wrong &&
           candidate->prescan->facts.file_size < minimizer->result->size * 9 / 10;
}

static bool fails_in_replay(struct minimizer *minimizer, const struct cltape_cut *cut,
                            const struct cltape_blessed_cut *candidate,
                            struct cltape_difference *failure)
{
    if (candidate->reason)
        return reject(minimizer, "good", candidate->reason);
    return (!minimizer->pair.targets[CLTAPE_BAD] || fails_on_bad(minimizer, candidate, failure)) &&
           is_better(minimizer, cut, candidate, failure) && passes_on_good(minimizer, candidate);
}

/* To a plain replay, a launch beyond a device's limits is no failure. Such candidates are judged as
 * `diff` would. The first candidate that is adopted decides how all are judged. */
static bool shows_difference(struct minimizer *minimizer, const struct cltape_cut *cut,
                             const struct cltape_blessed_cut *candidate,
                             struct cltape_difference *failure)
{
    const struct cltape_difference *first = &minimizer->sought->first;
    if (!minimizer->result->needs_diff && fails_in_replay(minimizer, cut, candidate, failure))
        return true;
    bool may_be_limit = first->is_status && *first->kernel && minimizer->pair.targets[CLTAPE_BAD];
    bool may_use_diff = minimizer->best ? minimizer->result->needs_diff : may_be_limit;
    if (minimizer->has_failed || !may_use_diff || !is_refused_by_one(minimizer, candidate))
        return false;
    minimizer->result->needs_diff = true;
    return true;
}

/* Returns true if the cut has become the best one. */
static bool try_cut(struct minimizer *minimizer, const struct cltape_cut *cut)
{
    if (minimizer->has_failed)
        return false;
    cltape_session_progress(minimizer->session, "%" PRIu64 " calls are left; try %u",
                            minimizer->graph->calls, ++minimizer->tries);
    g_autofree char *path =
        g_strdup_printf("%s/cut-%u.cltape", minimizer->folder, minimizer->tries);
    gint64 start = g_get_monotonic_time();
    g_autoptr(cltape_blessed_cut) candidate = cltape_blessed_cut_create(
        minimizer->session, minimizer->pair.targets[CLTAPE_GOOD], minimizer->graph, cut, path);
    minimizer->seconds = minimizer->best
                             ? minimizer->seconds
                             : (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    minimizer->has_failed = !candidate;
    minimizer->fruitless_tries++;
    struct cltape_difference failure = minimizer->failure;
    return candidate && is_better(minimizer, cut, candidate, &failure) &&
           shows_difference(minimizer, cut, candidate, &failure) &&
           adopt(minimizer, g_steal_pointer(&candidate), &failure);
}

static bool try_snapshot(struct minimizer *minimizer, struct cltape_cut cut)
{
    g_autoptr(cltape_run) run = cltape_snapshot_take(
        minimizer->session, minimizer->pair.targets[CLTAPE_GOOD], cut.subject,
        (struct cltape_task){minimizer->sought->fill, .skips_idle_programs = true,
                             .plays_deep = !minimizer->pair.targets[CLTAPE_BAD]});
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

/* Tries the calls through `last`, and the failing call with all that its data depends on. */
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

/* Tries ever larger cuts, from a single launch to the whole trace, until one shows the failure. */
static bool make_first_cut(struct minimizer *minimizer, uint64_t failing_call)
{
    const struct cltape_divergence *sought = minimizer->sought;
    const struct cltape_node *node = cltape_graph_node(minimizer->graph, failing_call);
    bool delivers =
        node->function->operation == CLTAPE_OP_READ || node->function->operation == CLTAPE_OP_MAP;
    g_autoptr(GArray) read_objects = g_array_new(false, false, sizeof(cltape_id));
    if (sought->kind == CLTAPE_WRONG_RESULT && !delivers &&
        cltape_memory_table_get(minimizer->graph->memory, sought->first.object).id)
        g_array_append_val(read_objects, sought->first.object);
    bool needs_read_back = node->queue && (read_objects->len || sought->first.is_printed ||
                                           cltape_verdict_is_death(sought->verdict));
    const struct cltape_difference *good = &sought->sides[CLTAPE_GOOD].call_outcome.difference;
    struct cltape_cut cut = {.subject = failing_call,
                             .status = good->is_status ? good->status : CL_SUCCESS,
                             .read_objects = needs_read_back ? read_objects : NULL};
    return (node->queue && sought->kind != CLTAPE_WRONG_OUTPUT && try_snapshot(minimizer, cut)) ||
           try_history(minimizer, cut, 0) || try_history(minimizer, cut, failing_call) ||
           try_history(minimizer, cut, UINT64_MAX);
}

/* Lists the calls that the failing call and its read-back can do without. */
static GArray *list_dispensable(const struct minimizer *minimizer)
{
    const struct cltape_graph *graph = minimizer->graph;
    const struct cltape_cut_result *written = &minimizer->best->written;
    g_autofree bool *needed = cltape_selection_through(graph, 0);
    needed[written->subject] = needed[written->read_back] = true;
    cltape_selection_add_allocations(graph, needed, written->subject);
    cltape_selection_complete(graph, needed);
    GArray *calls = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t call = 1; call <= graph->calls; call++)
        if (!needed[call])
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

static bool should_go_on(struct minimizer *minimizer)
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
        for (guint first = 0; first < calls->len && should_go_on(minimizer);) {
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

/* A candidate is adopted once it has failed, which does not show that it always does. */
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
        g_autoptr(cltape_replay) replay = replay_candidate(minimizer, minimizer->best, CLTAPE_BAD);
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
           time_limit = ceil(least_time_limit + time_limit_factor * minimizer->seconds);
    options->timeout = given > 0 ? MIN(given, time_limit) : time_limit;
    drop_by_function(minimizer);
    drop_by_halves(minimizer);
    blank_inputs(minimizer);
    measure_failure_rate(minimizer);
    options->timeout = given;
}

static void add_recorded_fault(struct minimizer *minimizer)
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
                     const struct cltape_divergence *sought, const char *path,
                     struct cltape_reduction *reduction)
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
    struct minimizer minimizer = {session, pair, sought, path, reduction, .folder = folder->path};
    minimizer.graph = cltape_graph_create(session->prescan->path, failing_call, &session->error);
    if (!minimizer.graph)
        return false;

    if (make_first_cut(&minimizer, failing_call))
        (pair.targets[CLTAPE_BAD] ? shrink : add_recorded_fault)(&minimizer);

    g_clear_pointer(&minimizer.best, cltape_blessed_cut_destroy);
    g_clear_pointer(&minimizer.graph, cltape_graph_destroy);
    return !minimizer.has_failed;
}
