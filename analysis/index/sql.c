#include "analysis/index/sql.h"

static bool check(struct cltape_error *cause, sqlite3 *database, int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE && !cause->message[0])
        cltape_error_set(cause, "%s", sqlite3_errmsg(database));
    return !cause->message[0];
}

bool cltape_sql_run(struct cltape_error *cause, sqlite3 *database, const char *sql)
{
    return !cause->message[0] &&
           check(cause, database, sqlite3_exec(database, sql, NULL, NULL, NULL));
}

sqlite3_stmt *cltape_sql_prepare(struct cltape_error *cause, sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    check(cause, database, sqlite3_prepare_v2(database, sql, -1, &statement, NULL));
    return statement;
}

void cltape_sql_bind(sqlite3_stmt *statement, const struct cltape_cell *cells, size_t count)
{
    for (int i = 0; statement && i < (int)count; i++) {
        if (cells[i].type == CLTAPE_CELL_NULL)
            sqlite3_bind_null(statement, i + 1);
        else if (cells[i].text)
            sqlite3_bind_text(statement, i + 1, g_utf8_make_valid(cells[i].text, -1), -1, g_free);
        else
            sqlite3_bind_int64(statement, i + 1, (int64_t)cells[i].number);
    }
}

void cltape_sql_bind_row(sqlite3_stmt *statement, sqlite3_stmt *row)
{
    for (int column = 0; statement && column < sqlite3_column_count(row); column++)
        sqlite3_bind_value(statement, column + 1, sqlite3_column_value(row, column));
}

bool cltape_sql_step(struct cltape_error *cause, sqlite3_stmt *statement)
{
    int status = cause->message[0] ? SQLITE_DONE : sqlite3_step(statement);
    return status != SQLITE_DONE && check(cause, sqlite3_db_handle(statement), status);
}

int64_t cltape_sql_execute(struct cltape_error *cause, sqlite3_stmt *statement)
{
    int64_t answer = cltape_sql_step(cause, statement) ? sqlite3_column_int64(statement, 0) : 0;
    check(cause, sqlite3_db_handle(statement), sqlite3_reset(statement));
    return answer;
}

bool cltape_sql_commit(struct cltape_error *cause, sqlite3 *database)
{
    if (cltape_sql_run(cause, database, "COMMIT"))
        return true;
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

int64_t cltape_sql_ask(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    int64_t answer =
        sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : -1;
    sqlite3_finalize(statement);
    return answer;
}
