/* Adds a run to a results file. The trace's calls are copied from its index once. Each run then
 * stores only the calls that departed from the recording, and the failures. */
#include "analysis/results/results.h"

#include "analysis/causes/causes.h"
#include "analysis/index/cache.h"
#include "analysis/index/sql.h"

#include <inttypes.h>

/* Once `cause` is set, all further statements do nothing. */
struct addition {
    sqlite3 *database, *index;
    const struct cltape_run_row *run;
    const struct cltape_findings *findings;
    int64_t trace_id, run_id;
    struct cltape_error cause;
};

static void copy_calls(struct addition *addition)
{
    g_autoptr(sqlite3_stmt) from =
        cltape_sql_prepare(&addition->cause, addition->index,
                           "SELECT NULL, id, thread, function, result, error, kernel, "
                           "returned, start_ns, duration_ns, args FROM calls");
    g_autoptr(sqlite3_stmt) to =
        cltape_sql_prepare(&addition->cause, addition->database,
                           "INSERT INTO recorded_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    while (cltape_sql_step(&addition->cause, from)) {
        cltape_sql_bind_row(to, from);
        CLTAPE_EXECUTE(&addition->cause, to, cltape_cell_signed(addition->trace_id));
    }
}

static void add_trace(struct addition *addition, uint64_t fingerprint)
{
    g_autofree char *digits = g_strdup_printf("%016" PRIx64, fingerprint);
    g_autoptr(sqlite3_stmt) find = cltape_sql_prepare(
        &addition->cause, addition->database, "SELECT id FROM traces WHERE fingerprint = ?");
    addition->trace_id = CLTAPE_EXECUTE(&addition->cause, find, cltape_cell_text(digits));
    if (addition->trace_id)
        return;
    g_autoptr(sqlite3_stmt) insert =
        cltape_sql_prepare(&addition->cause, addition->database,
                           "INSERT INTO traces VALUES (NULL, ?, ?) RETURNING id");
    addition->trace_id = CLTAPE_EXECUTE(&addition->cause, insert, cltape_cell_text(digits),
                                        cltape_cell_number(addition->run->replay->recorded_calls));
    copy_calls(addition);
}

static uint64_t last_call_made(const GArray *results)
{
    guint count = results->len;
    while (count &&
           g_array_index(results, struct cltape_call_result, count - 1).progress == CLTAPE_NOT_MADE)
        count--;
    return count ? count - 1 : 0;
}

static void add_run(struct addition *addition)
{
    const struct cltape_run_row *run = addition->run;
    const struct cltape_findings *findings = addition->findings;
    const struct cltape_device *device = run->replay->device;
    const char *message = findings->reason[0] ? findings->reason : findings->first.message;
    g_autoptr(sqlite3_stmt) insert = cltape_sql_prepare(
        &addition->cause, addition->database,
        "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?, hex(randomblob(16))) RETURNING id");
    addition->run_id = CLTAPE_EXECUTE(
        &addition->cause, insert, cltape_cell_signed(addition->trace_id),
        cltape_cell_text(run->trace), cltape_cell_text(run->target),
        cltape_cell_text(device ? cltape_info_text(&device->device_info, CL_DEVICE_NAME) : NULL),
        cltape_cell_text(device ? cltape_info_text(&device->platform_info, CL_PLATFORM_NAME)
                                : NULL),
        cltape_cell_text(device ? cltape_info_text(&device->device_info, CL_DRIVER_VERSION) : NULL),
        cltape_cell_text(cltape_verdict_name(findings->verdict)),
        cltape_cell_nonzero(findings->first.call), cltape_cell_text(*message ? message : NULL),
        cltape_cell_number(last_call_made(run->replay->results)), cltape_cell_text(run->report));
}

/* The columns of the recorded calls with which a run is compared. */
enum {
    CALL,
    RESULT,
    IS_QUERY,
    KIND,
    CAUSE
};

static const char *cause_of(const struct cltape_findings *findings, uint64_t call,
                            const char *otherwise)
{
    if (findings->first.call == call && findings->first.message[0])
        return findings->first.message;
    for (uint32_t i = 0; i < findings->later_differences.count; i++) {
        const char *text = findings->later_differences.lines[i].text,
                   *after_call = strstr(text, ": ");
        if (findings->later_differences.lines[i].call == call)
            return after_call ? after_call + 2 : text;
    }
    return otherwise;
}

static void add_failure(struct addition *addition, sqlite3_stmt *insert, sqlite3_stmt *recorded,
                        struct cltape_call_result result, bool is_as_recorded)
{
    uint64_t call = (uint64_t)sqlite3_column_int64(recorded, CALL);
    struct cltape_label error = cltape_status_label(result.status);
    const char *kind = cltape_sql_text(recorded, KIND), *cause = cltape_sql_text(recorded, CAUSE);
    if (result.progress == CLTAPE_IN_PROGRESS) {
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
        CLTAPE_EXECUTE(&addition->cause, insert, cltape_cell_signed(addition->run_id),
                       cltape_cell_number(call),
                       cltape_cell_text(result.status ? error.text : NULL), cltape_cell_text(kind),
                       cltape_cell_text(cause ? cause : "it did not fail so when recorded"));
}

static void add_results(struct addition *addition)
{
    const GArray *results = addition->run->replay->results;
    g_autoptr(sqlite3_stmt) recorded = cltape_sql_prepare(
        &addition->cause, addition->index,
        "SELECT c.id, c.result, c.function LIKE 'clGet%', e.kind, e.cause FROM calls c "
        "LEFT JOIN errors e ON e.call = c.id WHERE c.id <= ?");
    g_autoptr(sqlite3_stmt) departure =
        cltape_sql_prepare(&addition->cause, addition->database,
                           "INSERT OR IGNORE INTO departures VALUES (?, ?, ?, ?, ?, ?)");
    g_autoptr(sqlite3_stmt) failure =
        cltape_sql_prepare(&addition->cause, addition->database,
                           "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?, ?)");
    sqlite3_bind_int64(recorded, 1, (int64_t)last_call_made(results));
    while (cltape_sql_step(&addition->cause, recorded)) {
        int64_t call = sqlite3_column_int64(recorded, CALL);
        struct cltape_call_result result =
            g_array_index(results, struct cltape_call_result, CLAMP(call, 0, results->len - 1));
        bool has_returned = result.progress == CLTAPE_MADE;
        bool is_as_recorded = has_returned &&
                              sqlite3_column_type(recorded, RESULT) != SQLITE_NULL &&
                              sqlite3_column_int(recorded, RESULT) == result.status;
        struct cltape_label error = cltape_status_label(result.status);
        if (!is_as_recorded)
            CLTAPE_EXECUTE(&addition->cause, departure, cltape_cell_signed(addition->run_id),
                           cltape_cell_signed(call),
                           cltape_cell_number(result.progress != CLTAPE_NOT_MADE),
                           cltape_cell_number(result.progress != CLTAPE_IN_PROGRESS),
                           has_returned ? cltape_cell_signed(result.status) : CLTAPE_NO_CELL,
                           cltape_cell_text(has_returned && result.status ? error.text : NULL));
        if (result.progress != CLTAPE_NOT_MADE)
            add_failure(addition, failure, recorded, result, is_as_recorded);
    }
    for (uint32_t i = 0; i < addition->findings->lacks.count; i++) {
        const struct cltape_remark *lack = &addition->findings->lacks.lines[i];
        g_autofree char *cause = g_strconcat("the target lacks ", lack->text, NULL);
        CLTAPE_EXECUTE(&addition->cause, failure, cltape_cell_signed(addition->run_id),
                       cltape_cell_number(lack->call), CLTAPE_NO_CELL,
                       cltape_cell_text(cltape_failure_kinds[CLTAPE_UNSUPPORTED]),
                       cltape_cell_text(cause));
    }
}

int64_t cltape_results_add(struct cltape_results *results, const struct cltape_run_row *run,
                           struct cltape_error *error)
{
    g_autoptr(cltape_index) index = cltape_index_open(run->trace, error);
    if (!index)
        return 0;
    sqlite3 *database = results->database;
    struct addition addition = {database, index->database, run, &run->replay->findings, 0, 0, {""}};
    cltape_sql_run(&addition.cause, database, "BEGIN IMMEDIATE");
    add_trace(&addition, index->fingerprint);
    add_run(&addition);
    add_results(&addition);
    if (cltape_sql_commit(&addition.cause, database))
        return addition.run_id;
    cltape_error_set(error, "cannot add the run to %s: %s; give --db another name", results->path,
                     addition.cause.message);
    return 0;
}
