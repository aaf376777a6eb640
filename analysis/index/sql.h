/* Runs cltape's own SQL. The first failure goes into `cause`, after which all that follows does
 * nothing, so a series of statements needs one check at its end. */
#pragma once

#include "analysis/index/inserter.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Runs any number of statements without parameters. Returns false after any failure. */
bool cltape_sql_run(struct cltape_error *cause, sqlite3 *database, const char *sql);

sqlite3_stmt *cltape_sql_prepare(struct cltape_error *cause, sqlite3 *database, const char *sql);
void cltape_sql_bind(sqlite3_stmt *statement, const struct cltape_cell *cells, size_t count);

/* Binds each column of another statement's row to the parameter in the same place. */
void cltape_sql_bind_row(sqlite3_stmt *statement, sqlite3_stmt *row);

/* Moves to the next row. Returns false if there is none. */
bool cltape_sql_step(struct cltape_error *cause, sqlite3_stmt *statement);

/* Gives the first value of the first row, or 0, and makes the statement ready for another use. */
int64_t cltape_sql_execute(struct cltape_error *cause, sqlite3_stmt *statement);

#define CLTAPE_BIND(statement, ...)                                 \
    cltape_sql_bind(statement, (struct cltape_cell[]){__VA_ARGS__}, \
                    G_N_ELEMENTS(((struct cltape_cell[]){__VA_ARGS__})))
#define CLTAPE_EXECUTE(cause, statement, ...) \
    (CLTAPE_BIND(statement, __VA_ARGS__), cltape_sql_execute(cause, statement))

/* Returns a column's text, which lives until the next step, or NULL. */
static inline const char *cltape_sql_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

/* Commits if nothing has failed, and rolls back otherwise. */
bool cltape_sql_commit(struct cltape_error *cause, sqlite3 *database);

/* Returns the number that a query yields, or -1 if the database cannot be read. */
int64_t cltape_sql_ask(sqlite3 *database, const char *sql);
