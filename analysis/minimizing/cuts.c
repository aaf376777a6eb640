/* The candidates that have fewer calls or plainer inputs. */
#include "analysis/faults/call_outcome.h"
#include "analysis/minimizing/minimizer.h"

#include <inttypes.h>

enum {
    MOST_FRUITLESS_TRIES = 64,
    MOST_BLANKS = 16,
};

/* Tells whether one target refuses the failing call and the other runs it, as in the whole
 * trace. */
static bool is_refused_by_one(struct cltape_minimizer *minimizer,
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

/* Other inputs may bring out another fault in the same kernel. */
static bool is_better(const struct cltape_minimizer *minimizer, const struct cltape_cut *cut,
                      const struct cltape_blessed_cut *candidate,
                      const struct cltape_difference *failure)
{
    if (!cut->zeroed)
        return !minimizer->best || candidate->written.calls < minimizer->result->calls;
    return failure->offset == minimizer->failure.offset &&
           failure->stats.wrong == minimizer->failure.stats.wrong &&
           candidate->prescan->facts.file_size < minimizer->result->size * 9 / 10;
}

static bool fails_in_replay(struct cltape_minimizer *minimizer, const struct cltape_cut *cut,
                            const struct cltape_blessed_cut *candidate,
                            struct cltape_difference *failure)
{
    if (candidate->reason)
        return cltape_minimizer_reject(minimizer, "good", candidate->reason);
    return (!minimizer->pair.targets[CLTAPE_BAD] ||
            cltape_minimizer_fails_on_bad(minimizer, candidate, failure)) &&
           is_better(minimizer, cut, candidate, failure) &&
           cltape_minimizer_passes_on_good(minimizer, candidate);
}

/* To a plain replay, a launch beyond a device's limits is no failure. Such candidates are judged as
 * `diff` would. The first candidate that is adopted decides how all are judged. */
static bool shows_difference(struct cltape_minimizer *minimizer, const struct cltape_cut *cut,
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
static bool try_cut(struct cltape_minimizer *minimizer, const struct cltape_cut *cut)
{
    if (minimizer->has_failed)
        return false;
    cltape_session_progress(minimizer->session, "%" PRIu64 " calls are left; try %u",
                            minimizer->graph->calls, minimizer->tries + 1);
    g_autofree char *path = cltape_minimizer_next_path(minimizer);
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
           cltape_minimizer_adopt(minimizer, g_steal_pointer(&candidate), &failure);
}

static bool try_snapshot(struct cltape_minimizer *minimizer, struct cltape_cut cut)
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
static bool try_history(struct cltape_minimizer *minimizer, struct cltape_cut cut, uint64_t last)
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

bool cltape_minimizer_cut(struct cltape_minimizer *minimizer, uint64_t failing_call)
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
static GArray *list_dispensable(const struct cltape_minimizer *minimizer)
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

static bool try_without(struct cltape_minimizer *minimizer, const uint64_t *dropped, size_t count,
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

static bool should_go_on(struct cltape_minimizer *minimizer)
{
    minimizer->result->has_given_up = minimizer->fruitless_tries >= MOST_FRUITLESS_TRIES;
    return !minimizer->has_failed && !minimizer->result->has_given_up;
}

/* Calls of one kind are often all needless, but lie scattered among others that are not. */
static void drop_by_function(struct cltape_minimizer *minimizer)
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

static void drop_by_halves(struct cltape_minimizer *minimizer)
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

void cltape_minimizer_drop_calls(struct cltape_minimizer *minimizer)
{
    minimizer->fruitless_tries = 0;
    drop_by_function(minimizer);
    drop_by_halves(minimizer);
}

/* Zeroes in the place of pointers would only crash the kernel. */
void cltape_minimizer_blank_inputs(struct cltape_minimizer *minimizer)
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
