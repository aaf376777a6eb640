#include "analysis/faults/extract.h"

#include "analysis/blessing/blessed_cut.h"
#include "analysis/traces/new_trace.h"
#include "analysis/traces/range.h"
#include "common/sorting.h"
#include "model/composing/excerpt.h"

#include <inttypes.h>

static bool is_launch(const struct cltape_graph *graph, uint64_t call)
{
    const struct cltape_node *node = cltape_graph_node(graph, call);
    return node->queue && (node->function->operation == CLTAPE_OP_LAUNCH ||
                           node->function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER);
}

static bool check_call(const struct cltape_graph *graph, uint64_t call, struct cltape_error *error)
{
    if (call <= graph->calls && is_launch(graph, call))
        return true;
    g_autofree char *what =
        call > graph->calls ? g_strdup_printf("the trace has only %" PRIu64 " calls", graph->calls)
                            : g_strdup_printf("call %" PRIu64 " is %s, not a launch", call,
                                              cltape_graph_node(graph, call)->function->name);
    return CLTAPE_FAIL(
        error, "%s; cltape query TRACE \"SELECT * FROM launches\" lists the launches", what);
}

/* Lists the objects that the launch may write. One that is not among its arguments is reached
 * through a pointer, and may be written too. */
static GArray *list_results(const struct cltape_graph *graph, GHashTable *snapshot, uint64_t call)
{
    g_autoptr(GHashTable) writes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graph->accesses->len; i++) {
        const struct cltape_access *access =
            &g_array_index(graph->accesses, struct cltape_access, i);
        if (access->call == call)
            cltape_number_set(writes, access->object,
                              access->writes || cltape_number_for(writes, access->object));
    }
    GArray *results = g_array_new(false, false, sizeof(cltape_id));
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, snapshot);
    for (void *key; g_hash_table_iter_next(&objects, &key, NULL);) {
        cltape_id object = (uintptr_t)key;
        if (cltape_number_for(writes, object) || !g_hash_table_contains(writes, key))
            g_array_append_val(results, object);
    }
    g_array_sort(results, cltape_compare_numbers);
    return results;
}

static bool cut_out(struct cltape_session *session, struct cltape_device_list *device_list,
                    const struct cltape_graph *graph, GHashTable *snapshot, uint64_t call,
                    const char *path, struct cltape_extraction *result)
{
    struct cltape_error *error = &session->error;
    g_autofree bool *calls = cltape_snapshot_selection(graph, snapshot, call);
    g_autoptr(GArray) results = list_results(graph, snapshot, call);
    struct cltape_cut cut = {
        .calls = calls, .subject = call, .snapshot = snapshot, .read_objects = results};
    g_autoptr(cltape_cleaner) folder = cltape_scratch_folder(error);
    g_autofree char *scratch =
        folder ? g_build_filename(folder->path, "launch.cltape", NULL) : NULL;
    g_autoptr(cltape_blessed_cut) blessed =
        folder ? cltape_blessed_cut_create(session, device_list, graph, &cut, scratch) : NULL;
    if (!blessed)
        return false;
    struct cltape_cut_result written = blessed->written;
    result->reason = g_steal_pointer(&blessed->reason);
    result->has_results = !result->reason;
    /* A launch that crashes is worth having too. */
    g_array_set_size(results, 0);
    result->is_written =
        result->has_results ? cltape_output_file_copy(path, CLTAPE_FILE_TRACE, blessed->path, error)
                            : cltape_cut_write(graph, &cut, path, &written, error);
    result->calls = written.calls;
    result->launch = written.subject;
    return result->is_written;
}

bool cltape_extract(struct cltape_session *session, struct cltape_device_list *device_list,
                    uint64_t call, const char *path, struct cltape_extraction *result)
{
    *result = (struct cltape_extraction){0};
    g_autoptr(cltape_graph) graph =
        cltape_graph_create(session->prescan->path, call, &session->error);
    if (!graph || !check_call(graph, call, &session->error) ||
        !cltape_output_file_check(path, CLTAPE_FILE_TRACE, graph->path, &session->error))
        return false;

    g_autoptr(cltape_run) run =
        cltape_snapshot_take(session, device_list, call, (struct cltape_task){0});
    if (!run)
        return false;
    if (run->findings.verdict == CLTAPE_VERDICT_MATCH)
        return cut_out(session, device_list, graph, cltape_run_contents(run), call, path, result);
    result->reason = cltape_findings_explain(&run->findings);
    return true;
}

static void add_contents(void *object, void *bytes, void *snapshot)
{
    struct cltape_value value =
        cltape_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_hash_table_insert(snapshot, object, g_memdup2(&value, sizeof value));
}

static bool write_range(const struct cltape_excerpt *excerpt, bool keeps_results, const char *path,
                        struct cltape_extraction *result, struct cltape_error *error)
{
    struct cltape_composer composer;
    if (!cltape_composer_begin(&composer, excerpt->path, path, error))
        return false;
    g_autofree char *reason =
        g_strdup_printf("it was cut on request, to the calls %" PRIu64 " to %" PRIu64 " of another",
                        result->first, result->last);
    cltape_opening_write(excerpt->opening, excerpt->snapshot, reason, &composer);
    result->launch = composer.calls + 1;
    cltape_excerpt_write(excerpt, keeps_results, &composer);
    result->calls = composer.calls;
    return cltape_composer_finish(&composer);
}

/* Calls that crash are worth having too. */
static bool bless_range(struct cltape_session *session, struct cltape_device_list *device_list,
                        const struct cltape_excerpt *excerpt, const char *path,
                        struct cltape_extraction *result)
{
    struct cltape_error *error = &session->error;
    g_autoptr(cltape_cleaner) folder = cltape_scratch_folder(error);
    g_autofree char *scratch = folder ? g_build_filename(folder->path, "range.cltape", NULL) : NULL;
    g_autoptr(cltape_blessed_cut) blessed =
        folder && write_range(excerpt, true, scratch, result, error)
            ? cltape_blessed_cut_open(scratch, (struct cltape_cut_result){.is_legal = true}, error)
            : NULL;
    if (!blessed || !cltape_blessed_cut_bless(blessed, session, device_list))
        return false;
    result->reason = g_steal_pointer(&blessed->reason);
    result->has_results = !result->reason;
    result->is_written = result->has_results
                             ? cltape_output_file_copy(path, CLTAPE_FILE_TRACE, scratch, error)
                             : write_range(excerpt, false, path, result, error);
    return result->is_written;
}

bool cltape_extract_range(struct cltape_session *session, struct cltape_device_list *device_list,
                          uint64_t first, uint64_t last, const char *path,
                          struct cltape_extraction *result)
{
    const struct cltape_prescan *prescan = session->prescan;
    struct cltape_error *error = &session->error;
    struct cltape_range_bounds range = {first, .last = last};
    *result = (struct cltape_extraction){0};
    if (first > prescan->calls)
        return CLTAPE_FAIL(error, "the trace has only %" PRIu64 " calls; name a range among those",
                           prescan->calls);
    if (!cltape_output_file_check(path, CLTAPE_FILE_TRACE, prescan->path, error) ||
        !cltape_range_bounds_find(prescan, &range, error))
        return false;
    g_auto(cltape_excerpt) excerpt = {prescan->path, .begin = range.begin, range.end};
    if (!cltape_excerpt_plan(&excerpt, error))
        return false;
    g_autoptr(GArray) memory = cltape_opening_list_memory(excerpt.opening);
    g_autoptr(cltape_run) run = cltape_snapshot_take(session, device_list, range.first,
                                                     (struct cltape_task){.numbers = memory});
    if (!run)
        return false;
    result->first = range.first;
    result->last = range.last;
    if (run->findings.verdict != CLTAPE_VERDICT_MATCH) {
        result->reason = cltape_findings_explain(&run->findings);
        return true;
    }
    g_hash_table_foreach(cltape_run_contents(run), add_contents, excerpt.snapshot);
    return bless_range(session, device_list, &excerpt, path, result);
}
