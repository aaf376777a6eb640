#include "analysis/results/stored_cases.h"

#include "analysis/index/sql.h"
#include "analysis/results/origin.h"

#define NOW "strftime('%Y-%m-%dT%H:%M:%fZ')"

#define NOTES_OF_REPORT                          \
    "(SELECT group_concat(value, char(10)) FROM" \
    " json_each(iif(json_valid(r.report), r.report, '{}'), '$.notes'))"
#define SELECT_CASES(newer_columns)                                                            \
    "SELECT c.key, c.suite, c.suite_size, c.trace, c.target, c.outcome, c.verdict, c.device, " \
    "c.message, c.reason, c.milliseconds, c.run, c.time, r.uid, r.report, " NOTES_OF_REPORT    \
    ", " newer_columns " FROM cases c LEFT JOIN runs r ON r.id = c.run"
#define SELECT_VERSION_1_CASES SELECT_CASES("NULL, NULL, NULL, NULL, NULL")
#define SELECT_CURRENT_CASES \
    SELECT_CASES("c.symptoms, c.left_out, c.origin, c.started, c.is_left_over")

enum {
    KEY,
    SUITE,
    SUITE_SIZE,
    TRACE,
    TARGET,
    OUTCOME,
    VERDICT,
    DEVICE,
    MESSAGE,
    REASON,
    MILLISECONDS,
    RUN,
    TIME,
    RUN_UID,
    REPORT,
    NOTES,
    SYMPTOMS,
    LEFT_OUT,
    ORIGIN,
    STARTED,
    IS_LEFT_OVER
};

static struct cltape_cell optional(const char *text)
{
    return cltape_cell_text(*text ? text : NULL);
}

static enum cltape_case_outcome outcome_of(sqlite3_stmt *row)
{
    enum cltape_case_outcome outcome = CLTAPE_CASE_OUTCOME_COUNT - 1;
    while (outcome &&
           g_strcmp0(cltape_sql_text(row, OUTCOME), cltape_case_outcome_name(outcome)) != 0)
        outcome--;
    return outcome;
}

static void fill(struct cltape_case *item, sqlite3_stmt *row)
{
    item->outcome = outcome_of(row);
    cltape_case_set(&item->verdict, cltape_sql_text(row, VERDICT));
    cltape_case_set(&item->device, cltape_sql_text(row, DEVICE));
    cltape_case_set(&item->message, cltape_sql_text(row, MESSAGE));
    cltape_case_set(&item->symptoms, cltape_sql_text(row, SYMPTOMS));
    cltape_case_set(&item->left_out, cltape_sql_text(row, LEFT_OUT));
    cltape_case_set(&item->notes, cltape_sql_text(row, NOTES));
    cltape_case_set(&item->reason, cltape_sql_text(row, REASON));
    cltape_case_set(&item->report, cltape_sql_text(row, REPORT));
    item->milliseconds = (uint64_t)sqlite3_column_int64(row, MILLISECONDS);
    item->run = sqlite3_column_int64(row, RUN);
}

/* A replay that was refused against expectation may have met a passing trouble, such as a full
 * disk, and is tried again. */
static bool is_worth_resuming(sqlite3_stmt *row)
{
    enum cltape_case_outcome outcome = outcome_of(row);
    bool is_refused = g_strcmp0(cltape_sql_text(row, VERDICT),
                                cltape_verdict_name(CLTAPE_VERDICT_UNSUPPORTED)) == 0;
    return cltape_case_outcome_is_result(outcome) && !(outcome == CLTAPE_CASE_FAIL && is_refused);
}

static void resume(struct cltape_error *cause, sqlite3 *database, const char *suite,
                   struct cltape_case *item)
{
    g_autoptr(sqlite3_stmt) find =
        cltape_sql_prepare(cause, database, SELECT_CURRENT_CASES " WHERE c.key = ?");
    CLTAPE_BIND(find, cltape_cell_text(item->key));
    item->is_resumed = cltape_sql_step(cause, find) && is_worth_resuming(find);
    if (!item->is_resumed)
        return;
    fill(item, find);
    g_autoptr(sqlite3_stmt) adopt =
        cltape_sql_prepare(cause, database, "UPDATE cases SET suite = ?, origin = ? WHERE key = ?");
    CLTAPE_EXECUTE(cause, adopt, cltape_cell_text(suite), cltape_cell_text(item->origin),
                   cltape_cell_text(item->key));
}

/* Escapes a name that is not UTF-8, so that such names stay distinct in the file. Free the
 * result. */
static char *stored_name(const char *trace)
{
    return g_utf8_validate(trace, -1, NULL) ? g_strdup(trace) : g_strescape(trace, NULL);
}

/* Makes a table of the file's suites that are of other folders: those that were run whole, as this
 * one is, and share no trace with it. */
static void list_unrelated(struct cltape_error *cause, sqlite3 *database, const GPtrArray *cases,
                           bool is_whole)
{
    cltape_sql_run(cause, database, "CREATE TEMP TABLE unrelated (suite TEXT)");
    if (!is_whole)
        return;
    cltape_sql_run(cause, database,
                   "INSERT INTO unrelated SELECT DISTINCT suite FROM cases"
                   "  WHERE NOT instr(origin, '" CLTAPE_ORIGIN_SHARDS "=')");
    g_autoptr(sqlite3_stmt) remove = cltape_sql_prepare(
        cause, database,
        "DELETE FROM unrelated WHERE suite IN (SELECT suite FROM cases WHERE trace = ?)");
    for (guint i = 0; i < cases->len; i++) {
        g_autofree char *trace = stored_name(((const struct cltape_case *)cases->pdata[i])->trace);
        CLTAPE_EXECUTE(cause, remove, cltape_cell_text(trace));
    }
}

static void remove_other_runs(struct cltape_error *cause, sqlite3 *database,
                              struct cltape_suite_identity suite, const GPtrArray *cases)
{
    list_unrelated(cause, database, cases, cltape_origin_is_whole(suite.origins[0]));
    g_autoptr(sqlite3_stmt) remove = cltape_sql_prepare(
        cause, database,
        "DELETE FROM cases WHERE suite NOT IN unrelated AND (target = ?2 AND origin IS NOT ?3"
        "  OR suite <> ?1 AND suite IN (SELECT suite FROM cases WHERE target = ?2))");
    g_autoptr(sqlite3_stmt) mark = cltape_sql_prepare(
        cause, database, "UPDATE cases SET is_left_over = 1 WHERE suite = ? AND target = ?");
    for (size_t i = 0; suite.targets[i]; i++) {
        CLTAPE_EXECUTE(cause, remove, cltape_cell_text(suite.name),
                       cltape_cell_text(suite.targets[i]), cltape_cell_text(suite.origins[i]));
        CLTAPE_EXECUTE(cause, mark, cltape_cell_text(suite.name),
                       cltape_cell_text(suite.targets[i]));
    }
}

static void enter(struct cltape_error *cause, sqlite3 *database, struct cltape_suite_identity suite,
                  const struct cltape_case *item)
{
    g_autofree char *trace = stored_name(item->trace);
    g_autoptr(sqlite3_stmt) remove = cltape_sql_prepare(
        cause, database, "DELETE FROM cases WHERE trace = ? AND target = ? AND key IS NOT ?");
    CLTAPE_EXECUTE(cause, remove, cltape_cell_text(trace), cltape_cell_text(item->target),
                   cltape_cell_text(item->is_resumed ? item->key : NULL));
    g_autoptr(sqlite3_stmt) insert = cltape_sql_prepare(
        cause, database,
        "INSERT INTO cases (key, suite, suite_size, trace, target, origin, outcome, started)"
        "  VALUES (?, ?, ?, ?, ?, ?, 'not-run', " NOW ") ON CONFLICT (key) DO UPDATE"
        "  SET suite_size = excluded.suite_size, started = excluded.started, is_left_over = 0");
    CLTAPE_EXECUTE(cause, insert, cltape_cell_text(item->key), cltape_cell_text(suite.name),
                   cltape_cell_number(suite.size), cltape_cell_text(trace),
                   cltape_cell_text(item->target), cltape_cell_text(item->origin));
}

bool cltape_stored_cases_begin(const char *path, struct cltape_suite_identity suite,
                               GPtrArray *cases, bool resumes, struct cltape_error *error)
{
    g_autoptr(cltape_results) results = cltape_results_begin(path, error);
    if (!results)
        return false;
    for (guint i = 0; resumes && i < cases->len; i++)
        resume(&results->cause, results->database, suite.name, cases->pdata[i]);
    remove_other_runs(&results->cause, results->database, suite, cases);
    for (guint i = 0; i < cases->len; i++)
        enter(&results->cause, results->database, suite, cases->pdata[i]);
    return cltape_results_commit(results, error);
}

bool cltape_stored_cases_add_refusal(const char *path, const struct cltape_case *item,
                                     struct cltape_error *error)
{
    g_autoptr(cltape_results) results = cltape_results_begin(path, error);
    if (!results)
        return false;
    g_autoptr(sqlite3_stmt) insert =
        cltape_sql_prepare(&results->cause, results->database,
                           "INSERT OR REPLACE INTO cases (key, suite, suite_size, trace, target, "
                           "outcome, message) VALUES (?2, ?2, 1, ?1, ?2, 'error', ?3)");
    CLTAPE_EXECUTE(&results->cause, insert, cltape_cell_text(item->trace),
                   cltape_cell_text(item->target), cltape_cell_text(item->message));
    return cltape_results_commit(results, error);
}

bool cltape_stored_cases_finish(const char *path, const struct cltape_case *item,
                                struct cltape_error *error)
{
    g_autoptr(cltape_results) results = cltape_results_begin(path, error);
    if (!results)
        return false;
    g_autoptr(sqlite3_stmt) update = cltape_sql_prepare(
        &results->cause, results->database,
        "UPDATE cases SET outcome = ?, verdict = ?, device = ?, message = ?, symptoms = ?,"
        "  left_out = ?, reason = ?, milliseconds = ?, run = ?, time = " NOW " WHERE key = ?");
    CLTAPE_EXECUTE(&results->cause, update,
                   cltape_cell_text(cltape_case_outcome_name(item->outcome)),
                   optional(item->verdict), optional(item->device), optional(item->message),
                   optional(item->symptoms), optional(item->left_out), optional(item->reason),
                   cltape_cell_number(item->milliseconds), cltape_cell_nonzero((uint64_t)item->run),
                   cltape_cell_text(item->key));
    return cltape_results_commit(results, error);
}

void cltape_stored_case_destroy(void *data)
{
    struct cltape_stored_case *stored = data;
    g_clear_pointer(&stored->item, cltape_case_destroy);
    g_free(stored->suite);
    g_free(stored->started);
    g_free(stored->time);
    g_free(stored->run_uid);
    g_free(stored);
}

static struct cltape_stored_case *read_row(sqlite3_stmt *row, const char *file)
{
    struct cltape_stored_case *stored = g_new(struct cltape_stored_case, 1);
    *stored = (struct cltape_stored_case){
        cltape_case_create(cltape_sql_text(row, TRACE), cltape_sql_text(row, TARGET)), file,
        .suite_size = (uint64_t)sqlite3_column_int64(row, SUITE_SIZE),
        .is_left_over = sqlite3_column_int(row, IS_LEFT_OVER)};
    fill(stored->item, row);
    cltape_case_set(&stored->item->key, cltape_sql_text(row, KEY));
    cltape_case_set(&stored->item->origin, cltape_sql_text(row, ORIGIN));
    cltape_case_set(&stored->suite, cltape_sql_text(row, SUITE));
    cltape_case_set(&stored->started, cltape_sql_text(row, STARTED));
    cltape_case_set(&stored->time, cltape_sql_text(row, TIME));
    cltape_case_set(&stored->run_uid, cltape_sql_text(row, RUN_UID));
    return stored;
}

void cltape_stored_cases_read(struct cltape_error *cause, sqlite3 *database, const char *file,
                              GPtrArray *cases)
{
    g_autoptr(sqlite3_stmt) version = cltape_sql_prepare(cause, database, "PRAGMA user_version");
    g_autoptr(sqlite3_stmt) rows = cltape_sql_prepare(
        cause, database,
        cltape_sql_execute(cause, version) == 1 ? SELECT_VERSION_1_CASES : SELECT_CURRENT_CASES);
    while (cltape_sql_step(cause, rows))
        g_ptr_array_add(cases, read_row(rows, file));
}

/* On a target that the new cases have, this deletes the file's cases that belong to another run of
 * the same traces, and other results of the same cases. A row that is merely written again is not
 * deleted, so that it does not count as an earlier case. */
static const char replacement[] =
    "DELETE FROM cases WHERE target IN (SELECT target FROM new_cases)"
    "  AND (suite, target, ifnull(origin, '')) NOT IN"
    "    (SELECT suite, target, ifnull(origin, '') FROM new_cases)"
    "  AND (suite = target OR suite IN (SELECT suite FROM new_cases UNION"
    "    SELECT suite FROM cases WHERE trace IN (SELECT trace FROM new_cases)));"
    "DELETE FROM cases WHERE (trace, target) IN (SELECT trace, target FROM new_cases)"
    "  AND (key, ifnull(time, '')) NOT IN (SELECT key, ifnull(time, '') FROM new_cases);"
    "UPDATE cases SET is_left_over = 1 WHERE (suite, target) IN"
    "  (SELECT suite, target FROM new_cases);"
    "INSERT OR REPLACE INTO cases SELECT * FROM new_cases;";

static uint64_t count_earlier_cases(struct cltape_error *cause, sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) count =
        cltape_sql_prepare(cause, database, "SELECT count(*) FROM earlier_cases");
    return (uint64_t)cltape_sql_execute(cause, count);
}

uint64_t cltape_stored_cases_store(struct cltape_error *cause, sqlite3 *database,
                                   const GPtrArray *cases)
{
    cltape_sql_run(cause, database, "CREATE TEMP TABLE new_cases AS SELECT * FROM cases LIMIT 0");
    g_autoptr(sqlite3_stmt) insert =
        cltape_sql_prepare(cause, database,
                           "INSERT INTO new_cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
                           "  (SELECT id FROM runs WHERE uid = ?), ?, ?, ?, ?, ?, ?)");
    for (guint i = 0; i < cases->len; i++) {
        const struct cltape_stored_case *stored = cases->pdata[i];
        const struct cltape_case *item = stored->item;
        CLTAPE_EXECUTE(cause, insert, cltape_cell_text(item->key), cltape_cell_text(stored->suite),
                       cltape_cell_number(stored->suite_size), cltape_cell_text(item->trace),
                       cltape_cell_text(item->target),
                       cltape_cell_text(cltape_case_outcome_name(item->outcome)),
                       optional(item->verdict), optional(item->device), optional(item->message),
                       optional(item->reason), cltape_cell_number(item->milliseconds),
                       optional(stored->run_uid), optional(stored->time), optional(item->symptoms),
                       optional(item->left_out), optional(item->origin), optional(stored->started),
                       cltape_cell_number(stored->is_left_over));
    }
    uint64_t before = count_earlier_cases(cause, database);
    cltape_sql_run(cause, database, replacement);
    return count_earlier_cases(cause, database) - before;
}
