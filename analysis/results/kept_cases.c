#include "analysis/results/kept_cases.h"

#include "analysis/results/results.h"
#include "analysis/results/sql.h"
#include "analysis/traces/new_trace.h"

#define SELECT_CASES                                                                            \
    "SELECT c.trace, c.target, c.outcome, c.verdict, c.device, c.message, c.reason, r.report, " \
    "c.milliseconds, c.run FROM cases c LEFT JOIN runs r ON r.id = c.run "

/* Outcomes that may be the machine's doing, and so give way to those of another try. */
#define UNSETTLED "('not-run', 'error', 'no-device')"

/* Of two results of one case the weightier counts, so that no machine's pass hides a failure. */
#define WEIGHT(row)                                                                      \
    "(" row ".outcome IN ('fail', 'unexpected-pass'), " row ".outcome NOT IN " UNSETTLED \
    ", coalesce(" row ".time, ''))"

enum {
    TRACE,
    TARGET,
    OUTCOME,
    VERDICT,
    DEVICE,
    MESSAGE,
    REASON,
    REPORT,
    MILLISECONDS,
    RUN
};

static void fill(struct cltape_case *item, sqlite3_stmt *row)
{
    for (enum cltape_case_outcome outcome = 0; outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        if (g_strcmp0(cltape_sql_text(row, OUTCOME), cltape_case_outcome_name(outcome)) == 0)
            item->outcome = outcome;
    cltape_case_set(&item->verdict, cltape_sql_text(row, VERDICT));
    cltape_case_set(&item->device, cltape_sql_text(row, DEVICE));
    cltape_case_set(&item->message, cltape_sql_text(row, MESSAGE));
    cltape_case_set(&item->reason, cltape_sql_text(row, REASON));
    cltape_case_set(&item->report, cltape_sql_text(row, REPORT));
    item->milliseconds = (uint64_t)sqlite3_column_int64(row, MILLISECONDS);
    item->run = sqlite3_column_int64(row, RUN);
}

static struct cltape_results *open_to_change(struct cltape_error *cause, const char *path,
                                             struct cltape_error *error)
{
    struct cltape_results *results = cltape_results_open(path, error);
    if (results)
        cltape_sql_run(cause, results->database, "BEGIN IMMEDIATE");
    return results;
}

static bool commit(struct cltape_error *cause, const struct cltape_results *results,
                   struct cltape_error *error)
{
    return cltape_sql_commit(cause, results->database) ||
           CLTAPE_FAIL(error, "cannot write to %s: %s; name another file", results->path,
                       cause->message);
}

static void resume(struct cltape_error *cause, sqlite3 *database, const char *suite,
                   struct cltape_case *item)
{
    g_autoptr(sqlite3_stmt) find = cltape_sql_prepare(
        cause, database, SELECT_CASES "WHERE c.key = ? AND c.outcome NOT IN " UNSETTLED);
    CLTAPE_BIND(find, cltape_cell_text(item->key));
    if (cltape_sql_step(cause, find))
        fill(item, find);
    item->is_resumed = item->outcome;
    g_autoptr(sqlite3_stmt) adopt =
        cltape_sql_prepare(cause, database, "UPDATE cases SET suite = ? WHERE key = ?");
    CLTAPE_EXECUTE(cause, adopt, cltape_cell_text(suite), cltape_cell_text(item->key));
}

static void enter(struct cltape_error *cause, sqlite3 *database, struct cltape_suite_identity suite,
                  const struct cltape_case *item)
{
    /* Names that are not UTF-8 must stay distinct. */
    g_autofree char *trace = g_utf8_validate(item->trace, -1, NULL)
                                 ? g_strdup(item->trace)
                                 : g_strescape(item->trace, NULL);
    g_autoptr(sqlite3_stmt) remove = cltape_sql_prepare(
        cause, database, "DELETE FROM cases WHERE trace = ? AND target = ? AND key IS NOT ?");
    CLTAPE_EXECUTE(cause, remove, cltape_cell_text(trace), cltape_cell_text(item->target),
                   cltape_cell_text(item->is_resumed ? item->key : NULL));
    g_autoptr(sqlite3_stmt) insert = cltape_sql_prepare(
        cause, database,
        "INSERT INTO cases (key, suite, suite_size, trace, target, outcome) VALUES (?, ?, ?, ?, ?, "
        "'not-run') "
        "ON CONFLICT (key) DO UPDATE SET suite = excluded.suite, suite_size = excluded.suite_size");
    CLTAPE_EXECUTE(cause, insert, cltape_cell_text(item->key), cltape_cell_text(suite.name),
                   cltape_cell_number(suite.size), cltape_cell_text(trace),
                   cltape_cell_text(item->target));
}

bool cltape_kept_cases_begin(const char *path, struct cltape_suite_identity suite, GPtrArray *cases,
                             bool resumes, struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(cltape_results) results = open_to_change(&cause, path, error);
    if (!results)
        return false;
    for (guint i = 0; resumes && i < cases->len; i++)
        resume(&cause, results->database, suite.name, cases->pdata[i]);
    g_autoptr(sqlite3_stmt) remove =
        cltape_sql_prepare(&cause, results->database,
                           "DELETE FROM cases WHERE suite <> ?1 AND suite IN (SELECT suite FROM "
                           "cases WHERE target = ?2)");
    for (char *const *target = suite.targets; *target; target++)
        CLTAPE_EXECUTE(&cause, remove, cltape_cell_text(suite.name), cltape_cell_text(*target));
    for (guint i = 0; i < cases->len; i++)
        enter(&cause, results->database, suite, cases->pdata[i]);
    return commit(&cause, results, error);
}

bool cltape_kept_cases_add_refusal(const char *path, const struct cltape_case *item,
                                   struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(cltape_results) results = open_to_change(&cause, path, error);
    if (!results)
        return false;
    g_autoptr(sqlite3_stmt) insert =
        cltape_sql_prepare(&cause, results->database,
                           "INSERT OR REPLACE INTO cases (key, suite, suite_size, trace, target, "
                           "outcome, message) VALUES (?2, ?2, 1, ?1, ?2, 'error', ?3)");
    CLTAPE_EXECUTE(&cause, insert, cltape_cell_text(item->trace), cltape_cell_text(item->target),
                   cltape_cell_text(item->message));
    return commit(&cause, results, error);
}

static struct cltape_cell optional(const char *text)
{
    return cltape_cell_text(*text ? text : NULL);
}

bool cltape_kept_cases_finish(const char *path, const struct cltape_case *item,
                              struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(cltape_results) results = open_to_change(&cause, path, error);
    if (!results)
        return false;
    g_autoptr(sqlite3_stmt) update =
        cltape_sql_prepare(&cause, results->database,
                           "UPDATE cases SET outcome = ?, verdict = ?, device = ?, message = ?, "
                           "reason = ?, milliseconds = ?, run = ?, "
                           "time = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE key = ?");
    CLTAPE_EXECUTE(&cause, update, cltape_cell_text(cltape_case_outcome_name(item->outcome)),
                   optional(item->verdict), optional(item->device), optional(item->message),
                   optional(item->reason), cltape_cell_number(item->milliseconds),
                   cltape_cell_nonzero((uint64_t)item->run), cltape_cell_text(item->key));
    return commit(&cause, results, error);
}

/* A run is known by its uid, so a file that is merged twice adds nothing. */
static const char merging[] =
    "BEGIN IMMEDIATE;"
    "CREATE TEMP TABLE new_traces AS SELECT * FROM other.traces WHERE fingerprint NOT IN (SELECT "
    "fingerprint FROM main.traces);"
    "INSERT INTO main.traces SELECT NULL, fingerprint, calls FROM new_traces;"
    "INSERT INTO main.recorded_calls SELECT t.id, c.id, thread, function, result, error, kernel, "
    "returned, start_ns, duration_ns, args"
    "  FROM new_traces o JOIN main.traces t USING (fingerprint) JOIN other.recorded_calls c ON "
    "c.trace_id = o.id;"
    "DROP TABLE new_traces;"
    "INSERT OR IGNORE INTO main.runs SELECT NULL, t.id, trace, target, device, platform, "
    "driver_version, verdict, first_call, message, last_call, time, report, uid"
    "  FROM other.runs r JOIN other.traces o ON o.id = r.trace_id JOIN main.traces t USING "
    "(fingerprint) ORDER BY r.id;"
    "CREATE TEMP TABLE moves AS SELECT o.id AS run, r.id AS new FROM other.runs o JOIN main.runs r "
    "USING (uid);"
    "INSERT OR IGNORE INTO main.departures SELECT new, call, replayed, returned, result, error "
    "FROM other.departures JOIN moves USING (run);"
    "INSERT OR IGNORE INTO main.failures SELECT new, call, error, kind, cause FROM other.failures "
    "JOIN moves USING (run);"
    "INSERT OR REPLACE INTO main.cases SELECT key, suite, suite_size, trace, target, outcome, "
    "verdict, device, message, reason, milliseconds, new, time"
    "  FROM other.cases o LEFT JOIN moves USING (run)"
    "  WHERE NOT EXISTS (SELECT * FROM main.cases c WHERE c.key = o.key AND " WEIGHT(
        "c") " > " WEIGHT("o") ");"
                               "DROP TABLE moves;";

static bool is_results_file(const char *path, struct cltape_error *error)
{
    bool is_results = false;
    cltape_error_set(error, "%s is no results file; give those that 'cltape suite --db' wrote",
                     path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return CLTAPE_FAIL(error, "there is no file %s; check that its shard has run", path);
    if (cltape_is_database(path))
        sqlite3_close(cltape_results_read(path, &is_results, &(struct cltape_error){""}));
    return is_results;
}

static bool add_file(const struct cltape_results *results, const char *input,
                     struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autofree char *absolute = g_canonicalize_filename(input, NULL);
    g_autoptr(sqlite3_stmt) attach =
        cltape_sql_prepare(&cause, results->database, "ATTACH ? AS other");
    sqlite3_bind_text(attach, 1, absolute, -1, SQLITE_STATIC);
    cltape_sql_execute(&cause, attach);
    cltape_sql_run(&cause, results->database, merging);
    return (cltape_sql_commit(&cause, results->database) &&
            cltape_sql_run(&cause, results->database, "DETACH other")) ||
           CLTAPE_FAIL(error, "cannot merge %s into %s: %s", input, results->path, cause.message);
}

static GPtrArray *list_cases(const struct cltape_results *results, uint64_t *missing,
                             struct cltape_error *error)
{
    struct cltape_error cause = {""};
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(cltape_case_destroy);
    g_autoptr(sqlite3_stmt) all = cltape_sql_prepare(
        &cause, results->database, SELECT_CASES "ORDER BY c.trace, c.target, c.device");
    while (cltape_sql_step(&cause, all)) {
        struct cltape_case *item =
            cltape_case_create(cltape_sql_text(all, TRACE), cltape_sql_text(all, TARGET));
        fill(item, all);
        g_ptr_array_add(cases, item);
    }
    g_autoptr(sqlite3_stmt) count = cltape_sql_prepare(
        &cause, results->database,
        "SELECT sum(lack) FROM (SELECT max(suite_size) - count(*) AS lack FROM (SELECT DISTINCT "
        "suite, suite_size, trace, target FROM cases) GROUP BY suite)");
    *missing = (uint64_t)cltape_sql_execute(&cause, count);
    g_autoptr(sqlite3_stmt) runs =
        cltape_sql_prepare(&cause, results->database, "SELECT count(*) FROM runs");
    bool is_empty = !cases->len && !cltape_sql_execute(&cause, runs);
    if (cause.message[0])
        cltape_error_set(error, "cannot read %s: %s", results->path, cause.message);
    else if (is_empty)
        cltape_error_set(error, "these files hold no result; give those of all the shards");
    return cause.message[0] || is_empty ? NULL : g_steal_pointer(&cases);
}

GPtrArray *cltape_results_merge(char *const *inputs, const char *output, uint64_t *missing,
                                struct cltape_error *error)
{
    bool is_an_input = false;
    for (char *const *input = inputs; *input; input++) {
        if (!is_results_file(*input, error))
            return NULL;
        is_an_input |= output && cltape_is_same_file(*input, output);
    }
    g_autoptr(cltape_results) results = cltape_results_open(output, error);
    if (results && !is_an_input)
        cltape_sql_run(&(struct cltape_error){""}, results->database, "DELETE FROM cases");
    for (char *const *input = inputs; results && *input; input++)
        if (!(output && cltape_is_same_file(*input, output)) && !add_file(results, *input, error))
            return NULL;
    return results ? list_cases(results, missing, error) : NULL;
}
