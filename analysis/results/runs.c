/* Adding a run to a results file. */
#include "analysis/results/results.h"

#include "analysis/causes/causes.h"
#include "analysis/index/cache.h"
#include "analysis/index/inserter.h"

#include <inttypes.h>
#include <sqlite3.h>

/* After a failure, all that follows does nothing. */
struct addition {
    sqlite3 *database, *index;
    const struct cltape_run *run;
    const struct cltape_findings *findings;
    int64_t trace_id, run_id;
    struct cltape_error cause;
};

typedef sqlite3_stmt statement;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(statement, sqlite3_finalize)

static bool check(struct addition *addition, sqlite3 *database, int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE &&
        !addition->cause.message[0])
        cltape_error_set(&addition->cause, "%s", sqlite3_errmsg(database));
    return !addition->cause.message[0];
}

static statement *prepare(struct addition *addition, sqlite3 *database, const char *sql)
{
    statement *prepared = NULL;
    check(addition, database, sqlite3_prepare_v2(database, sql, -1, &prepared, NULL));
    return prepared;
}

/* True if there is a row. */
static bool step(struct addition *addition, statement *prepared)
{
    int status = addition->cause.message[0] ? SQLITE_DONE : sqlite3_step(prepared);
    return status != SQLITE_DONE && check(addition, sqlite3_db_handle(prepared), status);
}

/* Gives the first value of its first row, or 0. */
static int64_t execute(struct addition *addition, statement *prepared,
                       const struct cltape_cell *cells, size_t count)
{
    for (int i = 0; prepared && i < (int)count; i++) {
        if (cells[i].type == CLTAPE_CELL_NULL)
            sqlite3_bind_null(prepared, i + 1);
        else if (cells[i].text)
            sqlite3_bind_text(prepared, i + 1, g_utf8_make_valid(cells[i].text, -1), -1, g_free);
        else
            sqlite3_bind_int64(prepared, i + 1, (int64_t)cells[i].number);
    }
    int64_t answer = step(addition, prepared) ? sqlite3_column_int64(prepared, 0) : 0;
    check(addition, addition->database, sqlite3_reset(prepared));
    return answer;
}

#define EXECUTE(addition, prepared, ...)                             \
    execute(addition, prepared, (struct cltape_cell[]){__VA_ARGS__}, \
            G_N_ELEMENTS(((struct cltape_cell[]){__VA_ARGS__})))

static void copy_calls(struct addition *addition)
{
    g_autoptr(statement) from = prepare(addition, addition->index,
                                        "SELECT id, thread, function, result, error, kernel, "
                                        "returned, start_ns, duration_ns, args FROM calls");
    g_autoptr(statement) to =
        prepare(addition, addition->database,
                "INSERT INTO recorded_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    while (step(addition, from)) {
        for (int column = 0; column < sqlite3_column_count(from); column++)
            sqlite3_bind_value(to, column + 2, sqlite3_column_value(from, column));
        EXECUTE(addition, to, cltape_cell_signed(addition->trace_id));
    }
}

static void add_trace(struct addition *addition, uint64_t fingerprint)
{
    g_autofree char *digits = g_strdup_printf("%016" PRIx64, fingerprint);
    g_autoptr(statement) find =
        prepare(addition, addition->database, "SELECT id FROM traces WHERE fingerprint = ?");
    addition->trace_id = EXECUTE(addition, find, cltape_cell_text(digits));
    if (addition->trace_id)
        return;
    g_autoptr(statement) insert = prepare(addition, addition->database,
                                          "INSERT INTO traces VALUES (NULL, ?, ?) RETURNING id");
    addition->trace_id = EXECUTE(addition, insert, cltape_cell_text(digits),
                                 cltape_cell_number(addition->run->replay->recorded_calls));
    copy_calls(addition);
}

static uint64_t last_call_made(const GArray *results)
{
    guint count = results->len;
    while (count &&
           g_array_index(results, struct cltape_result, count - 1).progress == CLTAPE_NOT_MADE)
        count--;
    return count ? count - 1 : 0;
}

static void add_run(struct addition *addition)
{
    const struct cltape_run *run = addition->run;
    const struct cltape_findings *findings = addition->findings;
    const struct cltape_device *device = run->replay->device;
    const char *message = findings->reason[0] ? findings->reason : findings->first.message;
    g_autoptr(statement) insert = prepare(addition, addition->database,
                                          "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, "
                                          "?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?) RETURNING id");
    addition->run_id = EXECUTE(
        addition, insert, cltape_cell_signed(addition->trace_id), cltape_cell_text(run->trace),
        cltape_cell_text(run->target),
        cltape_cell_text(device ? cltape_info_text(&device->device_info, CL_DEVICE_NAME) : NULL),
        cltape_cell_text(device ? cltape_info_text(&device->platform_info, CL_PLATFORM_NAME)
                                : NULL),
        cltape_cell_text(device ? cltape_info_text(&device->device_info, CL_DRIVER_VERSION) : NULL),
        cltape_cell_text(cltape_verdict_name(findings->verdict)),
        cltape_cell_nonzero(findings->first.call), cltape_cell_text(*message ? message : NULL),
        cltape_cell_number(last_call_made(run->replay->results)), cltape_cell_text(run->report));
}

/* The columns of the recorded calls that a run is held against. */
enum {
    CALL,
    RESULT,
    IS_QUERY,
    KIND,
    CAUSE
};

static const char *text_at(statement *recorded, int column)
{
    return (const char *)sqlite3_column_text(recorded, column);
}

static const char *cause_of(const struct cltape_findings *findings, uint64_t call,
                            const char *otherwise)
{
    if (findings->first.call == call && findings->first.message[0])
        return findings->first.message;
    for (uint32_t i = 0; i < findings->aftermath.count; i++) {
        const char *text = findings->aftermath.lines[i].text, *after_call = strstr(text, ": ");
        if (findings->aftermath.lines[i].call == call)
            return after_call ? after_call + 2 : text;
    }
    return otherwise;
}

static void add_failure(struct addition *addition, statement *insert, statement *recorded,
                        struct cltape_result result, bool is_as_recorded)
{
    uint64_t call = (uint64_t)sqlite3_column_int64(recorded, CALL);
    struct cltape_label error = cltape_status_label(result.status);
    const char *kind = text_at(recorded, KIND), *cause = text_at(recorded, CAUSE);
    if (result.progress == CLTAPE_IN_FLIGHT) {
        kind = cltape_failure_kinds[CLTAPE_NEVER_RETURNED];
        cause = cause_of(addition->findings, call, "the driver crashed or hung");
    } else if (result.has_wrong_data && addition->findings->verdict != CLTAPE_VERDICT_MATCH) {
        kind = cltape_failure_kinds[CLTAPE_WRONG_DATA];
        cause = cause_of(addition->findings, call,
                         "the bytes that it delivered are not the recorded ones");
    } else if (!is_as_recorded) {
        cause = cause_of(addition->findings, call, NULL);
        kind = result.status == CL_SUCCESS
                   ? NULL
                   : cltape_failure_kinds[!cause && sqlite3_column_int(recorded, IS_QUERY)
                                              ? CLTAPE_PROBE
                                              : CLTAPE_FAILED];
    }
    if (kind)
        EXECUTE(addition, insert, cltape_cell_signed(addition->run_id), cltape_cell_number(call),
                cltape_cell_text(result.status ? error.text : NULL), cltape_cell_text(kind),
                cltape_cell_text(cause ? cause : "it did not fail so when recorded"));
}

static void add_results(struct addition *addition)
{
    const GArray *results = addition->run->replay->results;
    g_autoptr(statement) recorded =
        prepare(addition, addition->index,
                "SELECT c.id, c.result, c.function LIKE 'clGet%', e.kind, e.cause FROM calls c "
                "LEFT JOIN errors e ON e.call = c.id WHERE c.id <= ?");
    g_autoptr(statement) departure = prepare(
        addition, addition->database, "INSERT OR IGNORE INTO departures VALUES (?, ?, ?, ?, ?, ?)");
    g_autoptr(statement) failure = prepare(addition, addition->database,
                                           "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?, ?)");
    sqlite3_bind_int64(recorded, 1, (int64_t)last_call_made(results));
    while (step(addition, recorded)) {
        int64_t call = sqlite3_column_int64(recorded, CALL);
        struct cltape_result result =
            g_array_index(results, struct cltape_result, CLAMP(call, 0, results->len - 1));
        bool has_returned = result.progress == CLTAPE_MADE;
        bool is_as_recorded = has_returned &&
                              sqlite3_column_type(recorded, RESULT) != SQLITE_NULL &&
                              sqlite3_column_int(recorded, RESULT) == result.status;
        struct cltape_label error = cltape_status_label(result.status);
        if (!is_as_recorded)
            EXECUTE(addition, departure, cltape_cell_signed(addition->run_id),
                    cltape_cell_signed(call),
                    cltape_cell_number(result.progress != CLTAPE_NOT_MADE),
                    cltape_cell_number(result.progress != CLTAPE_IN_FLIGHT),
                    has_returned ? cltape_cell_signed(result.status) : CLTAPE_NO_CELL,
                    cltape_cell_text(has_returned && result.status ? error.text : NULL));
        if (result.progress != CLTAPE_NOT_MADE)
            add_failure(addition, failure, recorded, result, is_as_recorded);
    }
    for (uint32_t i = 0; i < addition->findings->lacks.count; i++) {
        const struct cltape_remark *lack = &addition->findings->lacks.lines[i];
        g_autofree char *cause = g_strconcat("the target lacks ", lack->text, NULL);
        EXECUTE(addition, failure, cltape_cell_signed(addition->run_id),
                cltape_cell_number(lack->call), CLTAPE_NO_CELL,
                cltape_cell_text(cltape_failure_kinds[CLTAPE_UNSUPPORTED]),
                cltape_cell_text(cause));
    }
}

bool cltape_results_add(struct cltape_results *results, const struct cltape_run *run,
                        struct cltape_error *error)
{
    g_autoptr(cltape_index) index = cltape_index_open(run->trace, error);
    if (!index)
        return false;
    sqlite3 *database = results->database;
    struct addition addition = {database, index->database, run, &run->replay->findings, 0, 0, {""}};
    check(&addition, database, sqlite3_exec(database, "BEGIN IMMEDIATE", NULL, NULL, NULL));
    add_trace(&addition, index->fingerprint);
    add_run(&addition);
    add_results(&addition);
    if (!addition.cause.message[0] &&
        check(&addition, database, sqlite3_exec(database, "COMMIT", NULL, NULL, NULL)))
        return true;
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return CLTAPE_FAIL(error, "cannot add the run to %s: %s; give --db another name", results->path,
                       addition.cause.message);
}
