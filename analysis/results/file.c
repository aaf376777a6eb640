/* Opens a results file, and holds its schema. */
#include "analysis/results/results.h"

#include "analysis/index/cache.h"
#include "analysis/index/sql.h"
#include "common/output.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    BUSY_MILLISECONDS = 10 * 60 * 1000
};

/* A trace's calls are stored once, and a run stores only those that went otherwise. */
static const char version_1[] =
    "CREATE TABLE traces (id INTEGER PRIMARY KEY, fingerprint TEXT UNIQUE, calls INTEGER);"
    "CREATE TABLE recorded_calls (trace_id INTEGER, id INTEGER, thread INTEGER, function TEXT,"
    "  result INTEGER, error TEXT, kernel TEXT, returned INTEGER, start_ns INTEGER,"
    "  duration_ns INTEGER, args TEXT, PRIMARY KEY (trace_id, id)) WITHOUT ROWID;"
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, trace_id INTEGER, trace TEXT, target TEXT,"
    "  device TEXT, platform TEXT, driver_version TEXT, verdict TEXT, first_call INTEGER,"
    "  message TEXT, last_call INTEGER, time TEXT, report TEXT, uid TEXT UNIQUE);"
    "CREATE TABLE cases (key TEXT PRIMARY KEY, suite TEXT, suite_size INTEGER, trace TEXT,"
    "  target TEXT, outcome TEXT, verdict TEXT, device TEXT, message TEXT, reason TEXT,"
    "  milliseconds INTEGER, run INTEGER, time TEXT);"
    "CREATE INDEX cases_by_trace ON cases (trace, target);"
    "CREATE TABLE departures (run INTEGER, call INTEGER, replayed INTEGER, returned INTEGER,"
    "  result INTEGER, error TEXT, PRIMARY KEY (run, call)) WITHOUT ROWID;"
    "CREATE TABLE failures (run INTEGER, call INTEGER, error TEXT, kind TEXT, cause TEXT,"
    "  PRIMARY KEY (run, call)) WITHOUT ROWID;"
    "CREATE VIEW calls AS SELECT r.id AS run, r.trace, r.target, r.device, r.driver_version, c.id,"
    "  c.thread, c.function, iif(d.run, d.result, c.result) AS result,"
    "  iif(d.run, d.error, c.error) AS error, c.kernel, iif(d.run, d.returned, c.returned) AS "
    "returned,"
    "  c.start_ns, c.duration_ns, c.args, coalesce(d.replayed, 1) AS replayed,"
    "  c.error AS recorded_error"
    "  FROM runs r JOIN recorded_calls c ON c.trace_id = r.trace_id AND c.id <= r.last_call"
    "  LEFT JOIN departures d ON d.run = r.id AND d.call = c.id;"
    "CREATE VIEW errors AS SELECT f.run, r.trace, r.target, r.device, r.driver_version, f.call,"
    "  c.function, c.kernel, f.error, f.kind, f.cause"
    "  FROM failures f JOIN runs r ON r.id = f.run"
    "  JOIN recorded_calls c ON c.trace_id = r.trace_id AND c.id = f.call;";

static const char version_2[] =
    "ALTER TABLE cases ADD symptoms TEXT;"
    "ALTER TABLE cases ADD left_out TEXT;"
    "ALTER TABLE cases ADD origin TEXT;"
    "ALTER TABLE cases ADD started TEXT;"
    "ALTER TABLE cases ADD is_left_over INTEGER;"
    "CREATE TABLE earlier_cases AS SELECT * FROM cases LIMIT 0;"
    "CREATE TRIGGER keep_earlier_case BEFORE DELETE ON cases WHEN old.outcome <> 'not-run'"
    "  BEGIN INSERT INTO earlier_cases SELECT * FROM cases WHERE rowid = old.rowid; END;";

/* What each version adds to the one before it. */
static const char *const additions[CLTAPE_RESULTS_VERSION] = {version_1, version_2};

/* Opens the file by its absolute path, so that SQLite does not take the name for a URI. */
static int open_file(const char *path, int flags, sqlite3 **database)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    int status = sqlite3_open_v2(absolute, database, flags, NULL);
    sqlite3_busy_timeout(*database, BUSY_MILLISECONDS);
    sqlite3_db_config(*database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return status;
}

static bool is_readable_version(sqlite3 *database, const char *path, struct cltape_error *error)
{
    return cltape_sql_ask(database, "PRAGMA user_version") <= CLTAPE_RESULTS_VERSION ||
           CLTAPE_FAIL(error, "%s was written by a newer cltape; upgrade this one", path);
}

/* A database of another kind is left alone. */
static void complete_schema(struct cltape_error *cause, sqlite3 *database)
{
    bool is_new = cltape_sql_ask(database, "SELECT count(*) FROM sqlite_schema") == 0;
    int64_t version = is_new ? 0 : cltape_sql_ask(database, "PRAGMA user_version");
    if (!is_new && (version < 1 || cltape_sql_ask(database, "PRAGMA application_id") !=
                                       CLTAPE_RESULTS_APPLICATION))
        return;
    for (; version < CLTAPE_RESULTS_VERSION; version++) {
        g_autofree char *step =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                            CLTAPE_RESULTS_APPLICATION, (int)version + 1, additions[version]);
        cltape_sql_run(cause, database, step);
    }
}

static bool prepare_for_writing(const struct cltape_results *results, struct cltape_error *error)
{
    struct cltape_error cause = {""};
    sqlite3 *database = results->database;
    cltape_sql_run(&cause, database, "BEGIN IMMEDIATE");
    complete_schema(&cause, database);
    bool is_sound = cltape_sql_commit(&cause, database);
    if (!is_sound || sqlite3_db_readonly(database, "main"))
        return CLTAPE_FAIL(error, "cannot add results to %s: %s; name another file", results->path,
                           is_sound ? "it is read-only" : cause.message);
    if (cltape_sql_ask(database, "PRAGMA application_id") != CLTAPE_RESULTS_APPLICATION)
        return CLTAPE_FAIL(error, "%s is a database of another kind; name another file",
                           results->path);
    return is_readable_version(database, results->path, error);
}

struct cltape_results *cltape_results_open(const char *path, struct cltape_error *error)
{
    if (!cltape_output_file_check(path, CLTAPE_FILE_RESULTS, NULL, error))
        return NULL;
    g_autoptr(cltape_results) results = g_new0(struct cltape_results, 1);
    results->path = g_strdup(path);
    /* It holds the calls' arguments, so it is as private as a trace. */
    int created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (created >= 0)
        close(created);
    if (open_file(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &results->database) !=
        SQLITE_OK) {
        cltape_error_set(error, "cannot open %s: %s; name another file", path,
                         g_strerror(sqlite3_system_errno(results->database)));
        return NULL;
    }
    return prepare_for_writing(results, error) ? g_steal_pointer(&results) : NULL;
}

void cltape_results_close(struct cltape_results *results)
{
    sqlite3_close(results->database);
    g_free(results->path);
    g_free(results);
}

struct cltape_results *cltape_results_begin(const char *path, struct cltape_error *error)
{
    struct cltape_results *results = cltape_results_open(path, error);
    if (results)
        cltape_sql_run(&results->cause, results->database, "BEGIN IMMEDIATE");
    return results;
}

bool cltape_results_commit(struct cltape_results *results, struct cltape_error *error)
{
    return cltape_sql_commit(&results->cause, results->database) ||
           CLTAPE_FAIL(error, "cannot write to %s: %s; name another file", results->path,
                       results->cause.message);
}

bool cltape_is_database(const char *path)
{
    enum cltape_file_kind kind =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cltape_file_kind_of(path) : CLTAPE_FILE_OTHER;
    return kind == CLTAPE_FILE_RESULTS || kind == CLTAPE_FILE_INDEX || kind == CLTAPE_FILE_DATABASE;
}

/* The file is opened for writing where that is allowed, so that SQLite can undo a run that was only
 * half added. */
struct sqlite3 *cltape_results_read(const char *path, bool *is_results, struct cltape_error *error)
{
    sqlite3 *database = NULL;
    open_file(path, SQLITE_OPEN_READWRITE, &database);
    sqlite3_exec(database, "PRAGMA query_only = 1", NULL, NULL, NULL);
    int64_t id = cltape_sql_ask(database, "PRAGMA application_id");
    *is_results = id == CLTAPE_RESULTS_APPLICATION;
    if (id < 0)
        cltape_error_set(error, "cannot read %s: %s", path, sqlite3_errmsg(database));
    else if (!*is_results && id != CLTAPE_INDEX_APPLICATION)
        cltape_error_set(
            error,
            "%s is a database, but none of cltape's; give a trace, or a file from 'replay --db'",
            path);
    else if (!*is_results || is_readable_version(database, path, error))
        return database;
    sqlite3_close(database);
    return NULL;
}

struct cltape_index *cltape_results_or_index_open(const char *path, struct cltape_error *error)
{
    /* A database is trusted, so a stranger's must not pass for a trace. */
    if (!cltape_is_database(path) || g_str_has_suffix(path, ".cltape"))
        return cltape_index_open(path, error);
    g_autoptr(cltape_index) index = g_new0(struct cltape_index, 1);
    index->trace = g_strdup(path);
    index->is_complete = true;
    index->database = cltape_results_read(path, &index->has_runs, error);
    return index->database ? g_steal_pointer(&index) : NULL;
}
