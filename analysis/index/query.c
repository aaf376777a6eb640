#include "analysis/index/query.h"

#include <sqlite3.h>
#include <unistd.h>

enum {
    ROWS_PER_PAGE = 4096
};

static bool is_one_of(const char *name, const char *const *names)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains(names, lower);
}

/* Refuses what changes no table, and yet does more than read. */
static int authorize(void *unused, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    static const char *const reading_pragmas[] = {"table_info",  "table_xinfo",   "table_list",
                                                  "index_list",  "index_info",    "integrity_check",
                                                  "quick_check", "function_list", NULL};
    static const char *const refused_functions[] = {"load_extension", "fts3_tokenizer", NULL};
    (void)unused, (void)database, (void)view;
    switch (action) {
    case SQLITE_PRAGMA:
        return is_one_of(first, reading_pragmas) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_FUNCTION:
        return is_one_of(second, refused_functions) ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        return SQLITE_DENY;
    default:
        return SQLITE_OK;
    }
}

static bool refuse_writing(struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "a query can only read; 'cltape index TRACE -o FILE' writes a "
                              "database that you can change");
}

static bool explain(struct cltape_query *query, int status, struct cltape_error *error)
{
    const char *message = sqlite3_errmsg(query->index->database);
    if (status == SQLITE_AUTH)
        return refuse_writing(error);
    query->met_damage =
        query->index->cached_path && (status == SQLITE_CORRUPT || status == SQLITE_NOTADB);
    if (!query->met_damage)
        return CLTAPE_FAIL(error,
                           "the query failed: %s; 'SELECT sql FROM sqlite_schema' lists the "
                           "tables and their columns",
                           message);
    unlink(query->index->cached_path);
    return CLTAPE_FAIL(error,
                       "the cached index of %s was damaged and has been removed; run the "
                       "command again",
                       query->index->trace);
}

static bool holds_statement(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    bool holds = sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK || statement;
    sqlite3_finalize(statement);
    return holds;
}

/* A join may give two columns one name, of which a JSON object would keep only one. */
static void name_columns(struct cltape_query *query)
{
    for (int i = 0; i < sqlite3_column_count(query->statement); i++) {
        g_autofree char *given = g_utf8_make_valid(sqlite3_column_name(query->statement, i), -1);
        char *name = g_strdup(given);
        for (unsigned n = 2;
             g_ptr_array_find_with_equal_func(query->columns, name, g_str_equal, NULL); n++) {
            g_free(name);
            name = g_strdup_printf("%s:%u", given, n);
        }
        g_ptr_array_add(query->columns, name);
    }
}

static bool prepare(struct cltape_query *query, const char *sql, struct cltape_error *error)
{
    sqlite3 *database = query->index->database;
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(database, authorize, NULL);
    const char *rest;
    int status = sqlite3_prepare_v2(database, sql, -1, &query->statement, &rest);
    if (status != SQLITE_OK)
        return explain(query, status, error);
    if (!query->statement)
        return CLTAPE_FAIL(error, "the SQL is empty; try 'SELECT * FROM calls LIMIT 10'");
    if (!sqlite3_stmt_readonly(query->statement))
        return refuse_writing(error);
    if (holds_statement(database, rest))
        return CLTAPE_FAIL(error, "the SQL goes on after its first statement; give one at a time");
    name_columns(query);
    return true;
}

static char *text_of(sqlite3_stmt *statement, int column, bool is_blob)
{
    const char *bytes = sqlite3_column_blob(statement, column);
    int size = sqlite3_column_bytes(statement, column);
    if (!is_blob)
        return g_utf8_make_valid(size ? bytes : "", size);
    GString *digits = g_string_new(NULL);
    for (int i = 0; i < size; i++)
        g_string_append_printf(digits, "%02x", (uint8_t)bytes[i]);
    return g_string_free(digits, false);
}

static void take_datum(struct cltape_query *query, int column)
{
    struct cltape_datum datum = {.type = CLTAPE_DATUM_TEXT};
    int type = sqlite3_column_type(query->statement, column);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        datum.type = type == SQLITE_FLOAT ? CLTAPE_DATUM_REAL : CLTAPE_DATUM_INTEGER;
        datum.integer = sqlite3_column_int64(query->statement, column);
        datum.real = sqlite3_column_double(query->statement, column);
    }
    if (type == SQLITE_NULL) {
        datum.type = CLTAPE_DATUM_NULL;
    } else {
        g_autofree char *text = text_of(query->statement, column, type == SQLITE_BLOB);
        datum.text = g_string_chunk_insert(query->texts, text);
    }
    g_array_append_val(query->page, datum);
}

bool cltape_query_turn_page(struct cltape_query *query, struct cltape_error *error)
{
    g_array_set_size(query->page, 0);
    g_string_chunk_clear(query->texts);
    for (size_t row = 0; row < ROWS_PER_PAGE && !query->is_done; row++) {
        int status = sqlite3_step(query->statement);
        query->is_done = status != SQLITE_ROW;
        if (query->is_done)
            return status == SQLITE_DONE || explain(query, status, error);
        for (unsigned column = 0; column < query->columns->len; column++)
            take_datum(query, (int)column);
    }
    return true;
}

static bool run(struct cltape_query *query, const char *sql, struct cltape_error *error)
{
    g_ptr_array_set_size(query->columns, 0);
    query->is_done = false;
    if (prepare(query, sql, error) && cltape_query_turn_page(query, error))
        return true;
    sqlite3_finalize(g_steal_pointer(&query->statement));
    return false;
}

struct cltape_query *cltape_query_start(struct cltape_index *index, const char *sql,
                                        struct cltape_error *error)
{
    g_autoptr(cltape_query) query = g_new(struct cltape_query, 1);
    *query = (struct cltape_query){
        .columns = g_ptr_array_new_with_free_func(g_free),
        .page = g_array_new(false, false, sizeof(struct cltape_datum)),
        .index = index,
        .texts = g_string_chunk_new(1 << 16),
    };
    bool has_run =
        run(query, sql, error) ||
        (query->met_damage && cltape_index_rebuild(index, error) && run(query, sql, error));
    return has_run ? g_steal_pointer(&query) : NULL;
}

void cltape_query_destroy(struct cltape_query *query)
{
    sqlite3_finalize(query->statement);
    g_ptr_array_unref(query->columns);
    g_array_unref(query->page);
    g_string_chunk_free(query->texts);
    g_free(query);
}
