/* Joins the results files of shards and machines. */

#include "analysis/index/sql.h"
#include "analysis/results/stored_cases.h"
#include "format/base/linux/destination.h"

#include <string.h>

/* SQLite attaches only a few files in one transaction, and a suite may have many shards. So rows
 * are copied between two connections. */
struct connections {
    struct cltape_error *cause;
    sqlite3 *from, *to;
};

/* Copies the rows that belong to one trace or run, whose id is in their first column. */
static void copy_rows(const struct connections *files, const char *select, int64_t old_id,
                      const char *insert, int64_t new_id)
{
    g_autoptr(sqlite3_stmt) rows = cltape_sql_prepare(files->cause, files->from, select);
    g_autoptr(sqlite3_stmt) addition = cltape_sql_prepare(files->cause, files->to, insert);
    CLTAPE_BIND(rows, cltape_cell_signed(old_id));
    while (cltape_sql_step(files->cause, rows)) {
        cltape_sql_bind_row(addition, rows);
        CLTAPE_EXECUTE(files->cause, addition, cltape_cell_signed(new_id));
    }
}

/* Returns the new row's id, or 0 if the table has the row already. */
static int64_t add_row(const struct connections *files, const char *insert, sqlite3_stmt *row)
{
    g_autoptr(sqlite3_stmt) addition = cltape_sql_prepare(files->cause, files->to, insert);
    cltape_sql_bind_row(addition, row);
    return cltape_sql_execute(files->cause, addition);
}

static void copy_traces(const struct connections *files)
{
    g_autoptr(sqlite3_stmt) traces =
        cltape_sql_prepare(files->cause, files->from, "SELECT id, fingerprint, calls FROM traces");
    while (cltape_sql_step(files->cause, traces)) {
        int64_t id = add_row(
            files, "INSERT OR IGNORE INTO traces VALUES (NULL, ?2, ?3) RETURNING id", traces);
        if (id)
            copy_rows(files, "SELECT * FROM recorded_calls WHERE trace_id = ?",
                      sqlite3_column_int64(traces, 0),
                      "INSERT INTO recorded_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id);
    }
}

static void copy_runs(const struct connections *files)
{
    g_autoptr(sqlite3_stmt) runs = cltape_sql_prepare(
        files->cause, files->from,
        "SELECT r.id, fingerprint, trace, target, device, platform, driver_version, verdict,"
        "  first_call, message, last_call, time, report, uid"
        "  FROM runs r JOIN traces t ON t.id = r.trace_id ORDER BY r.id");
    while (cltape_sql_step(files->cause, runs)) {
        int64_t old_id = sqlite3_column_int64(runs, 0);
        int64_t id = add_row(files,
                             "INSERT OR IGNORE INTO runs VALUES (NULL,"
                             "  (SELECT id FROM traces WHERE fingerprint = ?2),"
                             "  ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                             runs);
        if (!id)
            continue;
        copy_rows(files, "SELECT * FROM departures WHERE run = ?", old_id,
                  "INSERT INTO departures VALUES (?, ?, ?, ?, ?, ?)", id);
        copy_rows(files, "SELECT * FROM failures WHERE run = ?", old_id,
                  "INSERT INTO failures VALUES (?, ?, ?, ?, ?)", id);
    }
}

/* Adds the runs that `to` lacks, with their traces and calls, within a transaction on it. A run is
 * known by its uid, so a file that is copied twice adds nothing. */
static void copy_file(struct cltape_error *cause, sqlite3 *from, sqlite3 *to)
{
    struct connections files = {cause, from, to};
    cltape_sql_run(cause, from, "BEGIN");
    copy_traces(&files);
    copy_runs(&files);
    cltape_sql_commit(cause, from);
}

/* The cases that one suite left on one target, in one shard or in several of the same origin. */
struct suite_part {
    const struct cltape_stored_case *first;
    GHashTable *traces;
};

static void destroy_part(void *data)
{
    struct suite_part *part = data;
    g_hash_table_unref(part->traces);
    g_free(part);
}

static gboolean is_part_of(const void *part, const void *key)
{
    const struct cltape_stored_case *first = ((const struct suite_part *)part)->first,
                                    *stored = key;
    return g_str_equal(first->suite, stored->suite) &&
           g_str_equal(first->item->target, stored->item->target) &&
           g_str_equal(first->item->origin, stored->item->origin);
}

/* A case without a result is left out. Its machine may have had no driver to identify, and it keeps
 * the suite from passing anyway. */
static GPtrArray *list_parts(const GPtrArray *cases)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(destroy_part);
    for (guint i = 0, at; i < cases->len; i++) {
        const struct cltape_stored_case *stored = cases->pdata[i];
        if (!cltape_case_outcome_is_result(stored->item->outcome))
            continue;
        if (!g_ptr_array_find_with_equal_func(parts, stored, is_part_of, &at)) {
            struct suite_part part = {stored, g_hash_table_new(g_str_hash, g_str_equal)};
            at = parts->len;
            g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
        }
        g_hash_table_add(((struct suite_part *)parts->pdata[at])->traces,
                         (void *)stored->item->trace);
    }
    return parts;
}

static gboolean is_among(void *trace, G_GNUC_UNUSED void *value, void *traces)
{
    return g_hash_table_contains(traces, trace);
}

/* Whole suites of folders that share no trace say nothing about each other, so they may be
 * joined. */
static bool are_unrelated(const struct suite_part *first, const struct suite_part *second,
                          bool is_strict)
{
    bool has_shard = cltape_origin_is_sharded(first->first->item->origin) ||
                     cltape_origin_is_sharded(second->first->item->origin);
    return !(is_strict && has_shard) && !g_str_equal(first->first->suite, second->first->suite) &&
           !g_hash_table_find(first->traces, is_among, second->traces);
}

/* Shards add up to one verdict, so they must have run alike. A whole suite has a verdict of its
 * own, which can stand beside that of another machine with any driver. */
static bool must_run_alike(const struct cltape_case *first, const struct cltape_case *second)
{
    return g_str_equal(first->target, second->target) &&
           !(cltape_origin_is_whole(first->origin) && cltape_origin_is_whole(second->origin));
}

static bool check_parts(const struct suite_part *first, const struct suite_part *second,
                        struct cltape_error *error)
{
    const struct cltape_stored_case *a = first->first, *b = second->first;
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
                       cltape_case_target_name(a->item), a->file, cltape_case_target_name(b->item),
                       b->file, property);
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
        const struct cltape_stored_case *stored = cases->pdata[i];
        if (g_hash_table_add(suites, (void *)stored->suite))
            all += stored->suite_size;
        g_hash_table_add(present, g_strjoin("\n", stored->suite, stored->item->target,
                                            stored->item->trace, NULL));
    }
    return all - MIN(all, g_hash_table_size(present));
}

static bool is_current_failure(const struct cltape_stored_case *stored)
{
    return !stored->is_left_over && cltape_case_outcome_is_result(stored->item->outcome) &&
           cltape_case_outcome_is_bad(stored->item->outcome);
}

static int compare_names(const struct cltape_case *first, const struct cltape_case *second)
{
    int order = strcmp(first->trace, second->trace);
    return order ? order : strcmp(first->target, second->target);
}

/* Of the results of one case, the one that counts comes first: a failure, so that no machine's pass
 * hides it, or else the latest. */
static int compare_cases(const void *first, const void *second)
{
    const struct cltape_stored_case *a = *(void *const *)first, *b = *(void *const *)second;
    int order = compare_names(a->item, b->item);
    order = order ? order : is_current_failure(b) - is_current_failure(a);
    order = order ? order : strcmp(b->started, a->started);
    return order ? order : strcmp(b->time, a->time);
}

/* Results under different keys are from different devices, and both stay. What an earlier shard
 * left in a reused file gives way to any other result. */
static bool is_superseded(const struct cltape_stored_case *stored, const GPtrArray *chosen)
{
    for (guint i = chosen->len; i-- > 0;) {
        const struct cltape_stored_case *other = chosen->pdata[i];
        if (compare_names(stored->item, other->item) != 0)
            break;
        if (stored->is_left_over || g_str_equal(stored->item->key, other->item->key))
            return true;
    }
    return false;
}

/* Returns the cases that count. They still belong to `all`. */
static GPtrArray *choose_cases(GPtrArray *all)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_ptr_array_sort(all, compare_cases);
    for (guint i = 0; i < all->len; i++)
        if (!is_superseded(all->pdata[i], chosen))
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
    cltape_stored_cases_read(&cause, database, path, cases);
    g_autoptr(sqlite3_stmt) runs = cltape_sql_prepare(&cause, database, "SELECT id FROM runs");
    *has_runs |= cltape_sql_step(&cause, runs);
    return !cause.message[0] || CLTAPE_FAIL(error, "cannot read %s: %s", path, cause.message);
}

static bool read_reports(const char *path, const GPtrArray *chosen, struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(sqlite3) database = open_input(path, error);
    if (!database)
        return false;
    for (guint i = 0; i < chosen->len; i++) {
        const struct cltape_stored_case *stored = chosen->pdata[i];
        if (stored->file == path)
            cltape_stored_case_read_report(&cause, database, stored->item);
    }
    return !cause.message[0] || CLTAPE_FAIL(error, "cannot read %s: %s", path, cause.message);
}

/* After a failure the file is closed without a commit, which undoes all changes. */
static bool write_output(char *const *inputs, const char *output, const GPtrArray *cases,
                         uint64_t *replaced, struct cltape_error *error)
{
    g_autoptr(cltape_results) results = cltape_results_begin(output, error);
    if (!results)
        return false;
    for (char *const *input = inputs; *input; input++) {
        if (cltape_is_same_file(*input, output))
            continue;
        g_autoptr(sqlite3) database = open_input(*input, error);
        if (!database)
            return false;
        copy_file(&results->cause, database, results->database);
        if (results->cause.message[0])
            return CLTAPE_FAIL(error, "cannot merge %s into %s, which stays as it was: %s", *input,
                               output, results->cause.message);
    }
    *replaced = cltape_stored_cases_store(&results->cause, results->database, cases);
    return cltape_results_commit(results, error);
}

GPtrArray *cltape_results_merge(char *const *inputs, const char *output,
                                struct cltape_merge_counts *counts, struct cltape_error *error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(cltape_stored_case_destroy);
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
    for (char *const *input = inputs; *input; input++)
        if (!read_reports(*input, chosen, error))
            return NULL;
    if (output && !write_output(inputs, output, chosen, &counts->replaced, error))
        return NULL;
    GPtrArray *cases = g_ptr_array_new_with_free_func(cltape_case_destroy);
    for (guint i = 0; i < chosen->len; i++)
        g_ptr_array_add(cases,
                        g_steal_pointer(&((struct cltape_stored_case *)chosen->pdata[i])->item));
    return cases;
}
