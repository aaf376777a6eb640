#include "analysis/results/merge.h"

#include "analysis/results/copy.h"
#include "analysis/results/origin.h"
#include "analysis/results/sql.h"
#include "analysis/results/stored_cases.h"
#include "format/base/linux/destination.h"

#include <string.h>

/* The cases that one suite left on one target, in one shard or in several of the same origin. */
struct part {
    const struct cltape_kept_case *first;
    GHashTable *traces;
};

static void destroy_part(void *data)
{
    struct part *part = data;
    g_hash_table_unref(part->traces);
    g_free(part);
}

static gboolean is_part_of(const void *part, const void *key)
{
    const struct cltape_kept_case *first = ((const struct part *)part)->first, *kept = key;
    return g_str_equal(first->suite, kept->suite) &&
           g_str_equal(first->item->target, kept->item->target) &&
           g_str_equal(first->item->origin, kept->item->origin);
}

/* A case without a result is left out. Its machine may have had no driver to identify, and it keeps
 * the suite from passing anyway. */
static GPtrArray *list_parts(const GPtrArray *cases)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(destroy_part);
    for (guint i = 0, at; i < cases->len; i++) {
        const struct cltape_kept_case *kept = cases->pdata[i];
        if (!cltape_case_outcome_is_result(kept->item->outcome))
            continue;
        if (!g_ptr_array_find_with_equal_func(parts, kept, is_part_of, &at)) {
            struct part part = {kept, g_hash_table_new(g_str_hash, g_str_equal)};
            at = parts->len;
            g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
        }
        g_hash_table_add(((struct part *)parts->pdata[at])->traces, kept->item->trace);
    }
    return parts;
}

static gboolean is_among(void *trace, G_GNUC_UNUSED void *value, void *traces)
{
    return g_hash_table_contains(traces, trace);
}

/* Whole suites of folders that share no trace say nothing about each other, and may be joined. */
static bool are_unrelated(const struct part *first, const struct part *second, bool is_strict)
{
    bool has_shard = cltape_origin_is_sharded(first->first->item->origin) ||
                     cltape_origin_is_sharded(second->first->item->origin);
    return !(is_strict && has_shard) && !g_str_equal(first->first->suite, second->first->suite) &&
           !g_hash_table_find(first->traces, is_among, second->traces);
}

/* Shards piece one verdict together, so they must have run alike. A whole suite has a verdict of
 * its own, which counts beside that of another machine with any driver. */
static bool must_run_alike(const struct cltape_case *first, const struct cltape_case *second)
{
    return g_str_equal(first->target, second->target) &&
           !(cltape_origin_is_whole(first->origin) && cltape_origin_is_whole(second->origin));
}

static bool check_parts(const struct part *first, const struct part *second,
                        struct cltape_error *error)
{
    const struct cltape_kept_case *a = first->first, *b = second->first;
    bool is_strict = must_run_alike(a->item, b->item);
    if (are_unrelated(first, second, is_strict))
        return true;
    g_autofree char *property = cltape_origins_compare(a->item->origin, b->item->origin, is_strict);
    if (!property && is_strict && !g_str_equal(a->suite, b->suite))
        property = g_strdup("traces or targets");
    return !property ||
           CLTAPE_FAIL(error,
                       "the cases on %s in %s and those on %s in %s are from different runs: they "
                       "differ in the %s; leave out the older ones, or run them again",
                       cltape_case_place(a->item), a->file, cltape_case_place(b->item), b->file,
                       property);
}

static bool is_one_run(const GPtrArray *cases, struct cltape_error *error)
{
    g_autoptr(GPtrArray) parts = list_parts(cases);
    for (guint second = 1; second < parts->len; second++)
        for (guint first = 0; first < second; first++)
            if (!check_parts(parts->pdata[first], parts->pdata[second], error))
                return false;
    return true;
}

static uint64_t count_missing(const GPtrArray *cases)
{
    g_autoptr(GHashTable) suites = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t all = 0;
    for (guint i = 0; i < cases->len; i++) {
        const struct cltape_kept_case *kept = cases->pdata[i];
        if (g_hash_table_add(suites, kept->suite))
            all += kept->suite_size;
        g_hash_table_add(present,
                         g_strjoin("\n", kept->suite, kept->item->target, kept->item->trace, NULL));
    }
    return all - MIN(all, g_hash_table_size(present));
}

static bool is_current_failure(const struct cltape_kept_case *kept)
{
    return !kept->is_left_over && cltape_case_outcome_is_result(kept->item->outcome) &&
           cltape_case_outcome_is_bad(kept->item->outcome);
}

static int compare_places(const struct cltape_case *first, const struct cltape_case *second)
{
    int order = strcmp(first->trace, second->trace);
    return order ? order : strcmp(first->target, second->target);
}

/* Of the results of one case, the one that counts comes first: a failure, so that no machine's pass
 * hides it, or else the latest. */
static int compare_cases(const void *first, const void *second)
{
    const struct cltape_kept_case *a = *(void *const *)first, *b = *(void *const *)second;
    int order = compare_places(a->item, b->item);
    order = order ? order : is_current_failure(b) - is_current_failure(a);
    order = order ? order : strcmp(b->started, a->started);
    return order ? order : strcmp(b->time, a->time);
}

/* Results under different keys are from different devices, and both stay. What an earlier shard
 * left in a reused file gives way to any other result. */
static bool is_outweighed(const struct cltape_kept_case *kept, const GPtrArray *chosen)
{
    for (guint i = chosen->len; i-- > 0;) {
        const struct cltape_kept_case *other = chosen->pdata[i];
        if (compare_places(kept->item, other->item) != 0)
            break;
        if (kept->is_left_over || g_str_equal(kept->item->key, other->item->key))
            return true;
    }
    return false;
}

/* The cases stay those of `all`. */
static GPtrArray *choose_cases(GPtrArray *all)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_ptr_array_sort(all, compare_cases);
    for (guint i = 0; i < all->len; i++)
        if (!is_outweighed(all->pdata[i], chosen))
            g_ptr_array_add(chosen, all->pdata[i]);
    return chosen;
}

static sqlite3 *open_input(const char *path, struct cltape_error *error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        cltape_error_set(error, "there is no file %s; check that its shard has run", path);
        return NULL;
    }
    bool is_results = false, is_database = cltape_is_database(path);
    g_autoptr(sqlite3) database =
        is_database ? cltape_results_read(path, &is_results, error) : NULL;
    if (is_database && !database)
        return NULL;
    if (is_results)
        return g_steal_pointer(&database);
    cltape_error_set(error, "%s is no results file; give those that 'cltape suite --db' wrote",
                     path);
    return NULL;
}

static bool read_input(const char *path, GPtrArray *cases, bool *has_runs,
                       struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(sqlite3) database = open_input(path, error);
    if (!database)
        return false;
    cltape_kept_cases_read(&cause, database, path, cases);
    g_autoptr(sqlite3_stmt) runs = cltape_sql_prepare(&cause, database, "SELECT id FROM runs");
    *has_runs |= cltape_sql_step(&cause, runs);
    return !cause.message[0] || CLTAPE_FAIL(error, "cannot read %s: %s", path, cause.message);
}

/* Closing the file before the commit undoes all. */
static bool write_output(char *const *inputs, const char *output, const GPtrArray *cases,
                         uint64_t *replaced, struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(cltape_results) results = cltape_results_begin(&cause, output, error);
    if (!results)
        return false;
    for (char *const *input = inputs; *input; input++) {
        if (cltape_is_same_file(*input, output))
            continue;
        g_autoptr(sqlite3) database = open_input(*input, error);
        if (!database)
            return false;
        cltape_runs_copy(&cause, database, results->database);
        if (cause.message[0])
            return CLTAPE_FAIL(error, "cannot merge %s into %s, which stays as it was: %s", *input,
                               output, cause.message);
    }
    *replaced = cltape_kept_cases_store(&cause, results->database, cases);
    return cltape_results_commit(&cause, results, error);
}

GPtrArray *cltape_results_merge(char *const *inputs, const char *output,
                                struct cltape_merge_counts *counts, struct cltape_error *error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(cltape_kept_case_destroy);
    bool has_runs = false;
    for (char *const *input = inputs; *input; input++)
        if (!read_input(*input, all, &has_runs, error))
            return NULL;
    if (!all->len && !has_runs) {
        cltape_error_set(error, "these files hold no result; give those of all the shards");
        return NULL;
    }
    if (!is_one_run(all, error))
        return NULL;
    *counts = (struct cltape_merge_counts){.missing = count_missing(all)};
    g_autoptr(GPtrArray) chosen = choose_cases(all);
    if (output && !write_output(inputs, output, chosen, &counts->replaced, error))
        return NULL;
    GPtrArray *cases = g_ptr_array_new_with_free_func(cltape_case_destroy);
    for (guint i = 0; i < chosen->len; i++)
        g_ptr_array_add(cases,
                        g_steal_pointer(&((struct cltape_kept_case *)chosen->pdata[i])->item));
    return cases;
}
