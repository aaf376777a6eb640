/* SQLite takes as long to store a row as the rest takes to make it, so a second thread stores. */
#include "analysis/index/inserter.h"

#include "analysis/text/text.h"

#include <sqlite3.h>

enum {
    ROWS_PER_STATEMENT = 32,
    ROWS_PER_BATCH = 32 * ROWS_PER_STATEMENT,
    BYTES_PER_BATCH = 1 << 20,
    BATCH_COUNT = CLTAPE_TABLE_COUNT + 8, /* one filling for each table, and some under way */
};

/* Only `calls` has a key: rows come in nearly its order, so it costs nothing. SQLite makes its own
 * indexes for joins on other columns. */
static const struct {
    const char *name, *columns;
} schema[CLTAPE_TABLE_COUNT] = {
    [CLTAPE_TABLE_CALLS] = {"calls", "id INTEGER PRIMARY KEY, thread INTEGER, function TEXT, "
                                     "result INTEGER, error TEXT, kernel TEXT, returned INTEGER, "
                                     "start_ns INTEGER, duration_ns INTEGER, args TEXT"},
    [CLTAPE_TABLE_ERRORS] = {"errors", "call INTEGER, function TEXT, kernel TEXT, error TEXT, "
                                       "kind TEXT, cause TEXT"},
    [CLTAPE_TABLE_NOTES] = {"notes", "call INTEGER, kind TEXT, text TEXT"},
    [CLTAPE_TABLE_DEVICES] = {"devices",
                              "id TEXT, name TEXT, vendor TEXT, type TEXT, version TEXT, "
                              "driver_version TEXT, platform TEXT, platform_version TEXT, "
                              "parent TEXT, used INTEGER, max_compute_units INTEGER, "
                              "max_work_group_size INTEGER, global_mem_size INTEGER, "
                              "max_mem_alloc_size INTEGER, local_mem_size INTEGER, "
                              "extensions TEXT"},
    [CLTAPE_TABLE_OBJECTS] = {"objects",
                              "id TEXT, type TEXT, context TEXT, parent TEXT, created_by INTEGER, "
                              "released_by INTEGER, reference_count INTEGER"},
    [CLTAPE_TABLE_MEMORY] = {"memory", "id TEXT, type TEXT, bytes INTEGER, flags TEXT, "
                                       "parent TEXT, parent_offset INTEGER, width INTEGER, "
                                       "height INTEGER, depth INTEGER, channel_order TEXT, "
                                       "channel_type TEXT"},
    [CLTAPE_TABLE_PROGRAMS] = {"programs", "id TEXT, made_from TEXT, binary_of TEXT, source TEXT"},
    [CLTAPE_TABLE_BUILDS] = {"builds", "call INTEGER, program TEXT, device TEXT, options TEXT, "
                                       "status TEXT, log TEXT"},
    [CLTAPE_TABLE_INCLUDED_FILES] = {"included_files",
                                     "call INTEGER, program TEXT, path TEXT, source TEXT"},
    [CLTAPE_TABLE_KERNELS] = {"kernels", "id TEXT, name TEXT, program TEXT, "
                                         "parameter_count INTEGER, parameters TEXT"},
    [CLTAPE_TABLE_LAUNCHES] = {"launches",
                               "call INTEGER, kernel TEXT, kernel_id TEXT, queue TEXT, "
                               "device TEXT, event TEXT, global_size TEXT, local_size TEXT, "
                               "work_items INTEGER"},
    [CLTAPE_TABLE_TRANSFERS] = {"transfers", "call INTEGER, direction TEXT, bytes INTEGER, "
                                             "object TEXT, copied_from TEXT, queue TEXT"},
    [CLTAPE_TABLE_OUTPUTS] = {"outputs", "call INTEGER, object TEXT, kernel TEXT, type TEXT, "
                                         "elements INTEGER, nans INTEGER, infinities INTEGER, "
                                         "minimum NUMERIC, maximum NUMERIC, all_zero INTEGER"},
    [CLTAPE_TABLE_REVIVALS] = {"temp.revivals",
                               "id TEXT, released_by INTEGER, reference_count INTEGER"},
};

/* A file that is not finished is thrown away, so it needs no journal. The id is
 * CLTAPE_INDEX_APPLICATION. */
static const char before_tables[] = "PRAGMA page_size = 16384;"
                                    "PRAGMA journal_mode = OFF;"
                                    "PRAGMA synchronous = OFF;"
                                    "PRAGMA locking_mode = EXCLUSIVE;"
                                    "PRAGMA application_id = 0x434c5450;"
                                    "PRAGMA user_version = 1;"
                                    "BEGIN;";

/* An object that was retained again after its last release already has a row. */
static const char after_rows[] =
    "UPDATE objects SET released_by = last.released_by, reference_count = last.reference_count"
    "  FROM (SELECT *, max(rowid) FROM revivals GROUP BY id) AS last"
    "  WHERE last.id = objects.id AND EXISTS (SELECT * FROM revivals);"
    "DROP TABLE revivals;"
    "COMMIT;";

/* Rows of one table. The cells' texts lie in `texts`, one after another. */
struct batch {
    enum cltape_index_table table;
    size_t rows;
    GArray *cells;
    GString *texts;
};

static struct batch end_of_batches;

struct cltape_inserter {
    struct batch batches[BATCH_COUNT];
    struct batch *filling[CLTAPE_TABLE_COUNT];
    GAsyncQueue *full, *empty;
    GThread *thread;
    int has_failed; /* atomic */

    /* These are the storing thread's. */
    sqlite3 *database;
    sqlite3_stmt *insert_many[CLTAPE_TABLE_COUNT], *insert_one[CLTAPE_TABLE_COUNT];
    struct cltape_error error;
};

bool cltape_inserter_has_failed(struct cltape_inserter *inserter)
{
    return g_atomic_int_get(&inserter->has_failed);
}

static void check(struct cltape_inserter *inserter, int status)
{
    if (status == SQLITE_OK || cltape_inserter_has_failed(inserter))
        return;
    int system_error = status == SQLITE_IOERR ? sqlite3_system_errno(inserter->database) : 0;
    cltape_error_set(&inserter->error, "%s",
                     system_error ? strerror(system_error) : sqlite3_errmsg(inserter->database));
    g_atomic_int_set(&inserter->has_failed, true);
}

static void execute(struct cltape_inserter *inserter, const char *sql)
{
    if (!cltape_inserter_has_failed(inserter))
        check(inserter, sqlite3_exec(inserter->database, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct cltape_inserter *inserter, const char *table, size_t columns,
                             size_t rows)
{
    /* Unlike the default, OR FAIL needs no journal of the statement's own. */
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR FAIL INTO %s VALUES ", table);
    for (size_t i = 0; i < rows * columns; i++)
        cltape_put(sql, i % columns ? ",?" : i ? "),(?" : "(?");
    cltape_put(sql, ")");
    sqlite3_stmt *statement = NULL;
    check(inserter, sqlite3_prepare_v2(inserter->database, sql->str, -1, &statement, NULL));
    return statement;
}

/* Binds a cell whose text, if it has one, is at `text`. Returns where the next cell's text
 * begins. */
static const char *bind_cell(struct cltape_inserter *inserter, sqlite3_stmt *statement, int place,
                             const struct cltape_cell *cell, const char *text)
{
    if (cell->type == CLTAPE_CELL_UTF8) {
        check(inserter, sqlite3_bind_text64(statement, place, text, cell->number, SQLITE_STATIC,
                                            SQLITE_UTF8));
        return text + cell->number;
    }
    double real;
    if (cell->type == CLTAPE_CELL_NULL)
        sqlite3_bind_null(statement, place);
    else if (cell->type == CLTAPE_CELL_REAL)
        sqlite3_bind_double(statement, place, *(double *)memcpy(&real, &cell->number, sizeof real));
    else if (cell->type == CLTAPE_CELL_UNSIGNED && cell->number > INT64_MAX)
        sqlite3_bind_double(statement, place, (double)cell->number);
    else
        sqlite3_bind_int64(statement, place, (int64_t)cell->number);
    return text;
}

static void store(struct cltape_inserter *inserter, const struct batch *batch)
{
    const struct cltape_cell *cell = &g_array_index(batch->cells, struct cltape_cell, 0);
    const char *text = batch->texts->str;
    size_t columns = batch->cells->len / batch->rows;
    for (size_t left = batch->rows, rows; left && !cltape_inserter_has_failed(inserter);
         left -= rows) {
        rows = left >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
        sqlite3_stmt **statement =
            &(rows > 1 ? inserter->insert_many : inserter->insert_one)[batch->table];
        if (!*statement)
            *statement = prepare(inserter, schema[batch->table].name, columns, rows);
        if (!*statement)
            return;
        for (size_t place = 1; place <= rows * columns; place++)
            text = bind_cell(inserter, *statement, (int)place, cell++, text);
        sqlite3_step(*statement);
        check(inserter, sqlite3_reset(*statement));
    }
}

static void *store_all(void *data)
{
    struct cltape_inserter *inserter = data;
    execute(inserter, before_tables);
    for (size_t table = 0; table < CLTAPE_TABLE_COUNT; table++) {
        g_autofree char *sql =
            g_strdup_printf("CREATE TABLE %s (%s)", schema[table].name, schema[table].columns);
        execute(inserter, sql);
    }
    for (void *batch; (batch = g_async_queue_pop(inserter->full)) != &end_of_batches;) {
        store(inserter, batch);
        g_async_queue_push(inserter->empty, batch);
    }
    for (size_t table = 0; table < CLTAPE_TABLE_COUNT; table++) {
        sqlite3_finalize(inserter->insert_many[table]);
        sqlite3_finalize(inserter->insert_one[table]);
    }
    execute(inserter, after_rows);
    return NULL;
}

struct cltape_inserter *cltape_inserter_create(struct sqlite3 *database)
{
    struct cltape_inserter *inserter = g_new0(struct cltape_inserter, 1);
    inserter->database = database;
    inserter->full = g_async_queue_new();
    inserter->empty = g_async_queue_new();
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        inserter->batches[i].cells = g_array_new(false, false, sizeof(struct cltape_cell));
        inserter->batches[i].texts = g_string_new(NULL);
        g_async_queue_push(inserter->empty, &inserter->batches[i]);
    }
    inserter->thread = g_thread_new("index", store_all, inserter);
    return inserter;
}

static struct batch *batch_for(struct cltape_inserter *inserter, enum cltape_index_table table)
{
    if (inserter->filling[table])
        return inserter->filling[table];
    struct batch *batch = inserter->filling[table] = g_async_queue_pop(inserter->empty);
    batch->table = table;
    batch->rows = 0;
    g_array_set_size(batch->cells, 0);
    g_string_truncate(batch->texts, 0);
    return batch;
}

/* Turns any cell that is stored as text into UTF-8 at the end of `texts`. */
static void move_text(struct cltape_cell *cell, GString *texts)
{
    size_t start = texts->len;
    if (cell->type == CLTAPE_CELL_OBJECT) {
        cltape_put_object(texts, cell->number);
    } else if (cell->type == CLTAPE_CELL_UTF8 ||
               g_utf8_validate_len(cell->text, cell->number, NULL)) {
        cltape_put_bytes(texts, cell->text, cell->number);
    } else {
        g_autofree char *valid = g_utf8_make_valid(cell->text, (gssize)cell->number);
        cltape_put(texts, valid);
    }
    *cell = (struct cltape_cell){CLTAPE_CELL_UTF8, texts->len - start, NULL};
}

void cltape_inserter_add(struct cltape_inserter *inserter, enum cltape_index_table table,
                         const struct cltape_cell *cells, size_t count)
{
    struct batch *batch = batch_for(inserter, table);
    g_array_append_vals(batch->cells, cells, (guint)count);
    for (size_t i = batch->cells->len - count; i < batch->cells->len; i++) {
        struct cltape_cell *cell = &g_array_index(batch->cells, struct cltape_cell, i);
        if (cell->type >= CLTAPE_CELL_OBJECT)
            move_text(cell, batch->texts);
    }
    if (++batch->rows == ROWS_PER_BATCH || batch->texts->len >= BYTES_PER_BATCH)
        g_async_queue_push(inserter->full, g_steal_pointer(&inserter->filling[table]));
}

bool cltape_inserter_finish(struct cltape_inserter *inserter, struct cltape_error *error)
{
    for (size_t table = 0; table < CLTAPE_TABLE_COUNT; table++)
        if (inserter->filling[table])
            g_async_queue_push(inserter->full, inserter->filling[table]);
    g_async_queue_push(inserter->full, &end_of_batches);
    g_thread_join(inserter->thread);

    bool has_failed = cltape_inserter_has_failed(inserter);
    if (has_failed)
        *error = inserter->error;
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        g_array_unref(inserter->batches[i].cells);
        g_string_free(inserter->batches[i].texts, true);
    }
    g_async_queue_unref(inserter->full);
    g_async_queue_unref(inserter->empty);
    g_free(inserter);
    return !has_failed;
}
