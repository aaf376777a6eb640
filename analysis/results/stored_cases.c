#include "analysis/results/stored_cases.h"

#include "analysis/index/sql.h"

#define NOW "strftime('%Y-%m-%dT%H:%M:%fZ')"

/* The columns are named, so that a file which lacks one is refused. */
#define SELECT_CASES(added_columns)                                                            \
    "SELECT key, suite, suite_size, trace, target, outcome, verdict, device, message, reason," \
    " milliseconds, run, time, (SELECT uid FROM runs r WHERE r.id = run) AS uid" added_columns \
    " FROM cases"

#define ADDED_IN_VERSION_2 ", symptoms, left_out, origin, started, is_left_over"

/* A column that is not selected, since the file's version is older, reads like NULL. */
static const char *text_in(sqlite3_stmt *row, const char *name)
{
    for (int column = 0; column < sqlite3_column_count(row); column++)
        if (g_strcmp0(sqlite3_column_name(row, column), name) == 0)
            return cltape_case_text(cltape_sql_text(row, column));
    return "";
}

static int64_t number_in(sqlite3_stmt *row, const char *name)
{
    return g_ascii_strtoll(text_in(row, name), NULL, 10);
}

static struct cltape_cell optional(const char *text)
{
    return cltape_cell_text(*text ? text : NULL);
}

static enum cltape_case_outcome outcome_of(sqlite3_stmt *row)
{
    enum cltape_case_outcome outcome = CLTAPE_CASE_OUTCOME_COUNT - 1;
    while (outcome && g_strcmp0(text_in(row, "outcome"), cltape_case_outcome_name(outcome)) != 0)
        outcome--;
    return outcome;
}

static void fill(struct cltape_case *item, sqlite3_stmt *row)
{
    item->outcome = outcome_of(row);
    item->verdict = text_in(row, "verdict");
    item->device = text_in(row, "device");
    item->message = text_in(row, "message");
    item->symptoms = text_in(row, "symptoms");
    item->left_out = text_in(row, "left_out");
    item->reason = text_in(row, "reason");
    item->milliseconds = (uint64_t)number_in(row, "milliseconds");
    item->run = number_in(row, "run");
}

void cltape_stored_case_read_report(struct cltape_error *cause, sqlite3 *database,
                                    struct cltape_case *item)
{
    g_autoptr(sqlite3_stmt) row =
        cltape_sql_prepare(cause, database,
                           "SELECT report, (SELECT group_concat(value, char(10)) FROM"
                           "  json_each(iif(json_valid(report), report, '{}'), '$.notes')) AS notes"
                           "  FROM runs r WHERE r.id = ?");
    CLTAPE_BIND(row, cltape_cell_signed(item->run));
    if (!cltape_sql_step(cause, row))
        return;
    item->report = text_in(row, "report");
    item->notes = text_in(row, "notes");
}

/* A replay that was refused against expectation may have met a passing trouble, such as a full
 * disk, and is tried again. */
static bool is_worth_resuming(sqlite3_stmt *row)
{
    enum cltape_case_outcome outcome = outcome_of(row);
    bool is_refused =
        g_strcmp0(text_in(row, "verdict"), cltape_verdict_name(CLTAPE_VERDICT_UNSUPPORTED)) == 0;
    return cltape_case_outcome_is_result(outcome) && !(outcome == CLTAPE_CASE_FAIL && is_refused);
}

static void resume(struct cltape_error *cause, sqlite3 *database, const char *suite,
                   struct cltape_case *item)
{
    g_autoptr(sqlite3_stmt) find =
        cltape_sql_prepare(cause, database, SELECT_CASES(ADDED_IN_VERSION_2) " WHERE key = ?");
    CLTAPE_BIND(find, cltape_cell_text(item->key));
    item->is_resumed = cltape_sql_step(cause, find) && is_worth_resuming(find);
    if (!item->is_resumed)
        return;
    fill(item, find);
    cltape_stored_case_read_report(cause, database, item);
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
    g_free(stored);
}

static struct cltape_stored_case *read_row(sqlite3_stmt *row, const char *file)
{
    struct cltape_stored_case *stored = g_new(struct cltape_stored_case, 1);
    *stored = (struct cltape_stored_case){
        cltape_case_create(text_in(row, "trace"), text_in(row, "target")), file,
        .suite_size = (uint64_t)number_in(row, "suite_size"),
        .is_left_over = number_in(row, "is_left_over")};
    fill(stored->item, row);
    stored->item->key = text_in(row, "key");
    stored->item->origin = text_in(row, "origin");
    stored->suite = text_in(row, "suite");
    stored->started = text_in(row, "started");
    stored->time = text_in(row, "time");
    stored->run_uid = text_in(row, "uid");
    return stored;
}

void cltape_stored_cases_read(struct cltape_error *cause, sqlite3 *database, const char *file,
                              GPtrArray *cases)
{
    bool is_version_1 = cltape_sql_ask(database, "PRAGMA user_version") == 1;
    g_autoptr(sqlite3_stmt) rows = cltape_sql_prepare(
        cause, database, is_version_1 ? SELECT_CASES("") : SELECT_CASES(ADDED_IN_VERSION_2));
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
