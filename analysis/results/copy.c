/* SQLite attaches only a few files in one transaction, and a fleet has many. So the rows are
 * carried between two connections. */
#include "analysis/results/copy.h"

struct copy {
    struct cltape_error *cause;
    sqlite3 *from, *to;
};

/* Copies the rows that belong to one trace or run, whose id is in their first column. */
static void copy_rows(const struct copy *copy, const char *select, int64_t old_id,
                      const char *insert, int64_t new_id)
{
    g_autoptr(sqlite3_stmt) rows = cltape_sql_prepare(copy->cause, copy->from, select);
    g_autoptr(sqlite3_stmt) addition = cltape_sql_prepare(copy->cause, copy->to, insert);
    CLTAPE_BIND(rows, cltape_cell_signed(old_id));
    while (cltape_sql_step(copy->cause, rows)) {
        cltape_sql_bind_row(addition, rows);
        CLTAPE_EXECUTE(copy->cause, addition, cltape_cell_signed(new_id));
    }
}

/* Gives the new row's id, or 0 if the table has it already. */
static int64_t add_row(const struct copy *copy, const char *insert, sqlite3_stmt *row)
{
    g_autoptr(sqlite3_stmt) addition = cltape_sql_prepare(copy->cause, copy->to, insert);
    cltape_sql_bind_row(addition, row);
    return cltape_sql_execute(copy->cause, addition);
}

static void copy_traces(const struct copy *copy)
{
    g_autoptr(sqlite3_stmt) traces =
        cltape_sql_prepare(copy->cause, copy->from, "SELECT id, fingerprint, calls FROM traces");
    while (cltape_sql_step(copy->cause, traces)) {
        int64_t id = add_row(
            copy, "INSERT OR IGNORE INTO traces VALUES (NULL, ?2, ?3) RETURNING id", traces);
        if (id)
            copy_rows(copy, "SELECT * FROM recorded_calls WHERE trace_id = ?",
                      sqlite3_column_int64(traces, 0),
                      "INSERT INTO recorded_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id);
    }
}

static void copy_runs(const struct copy *copy)
{
    g_autoptr(sqlite3_stmt) runs = cltape_sql_prepare(
        copy->cause, copy->from,
        "SELECT r.id, fingerprint, trace, target, device, platform, driver_version, verdict,"
        "  first_call, message, last_call, time, report, uid"
        "  FROM runs r JOIN traces t ON t.id = r.trace_id ORDER BY r.id");
    while (cltape_sql_step(copy->cause, runs)) {
        int64_t old_id = sqlite3_column_int64(runs, 0);
        int64_t id = add_row(copy,
                             "INSERT OR IGNORE INTO runs VALUES (NULL,"
                             "  (SELECT id FROM traces WHERE fingerprint = ?2),"
                             "  ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                             runs);
        if (!id)
            continue;
        copy_rows(copy, "SELECT * FROM departures WHERE run = ?", old_id,
                  "INSERT INTO departures VALUES (?, ?, ?, ?, ?, ?)", id);
        copy_rows(copy, "SELECT * FROM failures WHERE run = ?", old_id,
                  "INSERT INTO failures VALUES (?, ?, ?, ?, ?)", id);
    }
}

void cltape_runs_copy(struct cltape_error *cause, sqlite3 *from, sqlite3 *to)
{
    struct copy copy = {cause, from, to};
    cltape_sql_run(cause, from, "BEGIN");
    copy_traces(&copy);
    copy_runs(&copy);
    cltape_sql_commit(cause, from);
}
