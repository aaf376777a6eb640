/* Creates the index's tables and adds rows to them, many to a statement. */
#pragma once

#include "format/api/constants.h"
#include "format/base/error.h"

#include <glib.h>
#include <string.h>

/* docs/analysis.md says what each column means. Scripts rely on them, so they are only added to. */
enum cltape_index_table {
    CLTAPE_TABLE_CALLS,
    CLTAPE_TABLE_ERRORS,
    CLTAPE_TABLE_NOTES,
    CLTAPE_TABLE_DEVICES,
    CLTAPE_TABLE_OBJECTS,
    CLTAPE_TABLE_MEMORY,
    CLTAPE_TABLE_PROGRAMS,
    CLTAPE_TABLE_BUILDS,
    CLTAPE_TABLE_INCLUDED_FILES,
    CLTAPE_TABLE_KERNELS,
    CLTAPE_TABLE_LAUNCHES,
    CLTAPE_TABLE_TRANSFERS,
    CLTAPE_TABLE_OUTPUTS,
    CLTAPE_TABLE_REVIVALS, /* only while the index is being written */
    CLTAPE_TABLE_COUNT
};

struct sqlite3;

enum cltape_cell_type {
    CLTAPE_CELL_NULL,
    CLTAPE_CELL_SIGNED,
    CLTAPE_CELL_UNSIGNED,
    CLTAPE_CELL_REAL,     /* `number` has the bits of a double */
    CLTAPE_CELL_OBJECT,   /* "mem#3" */
    CLTAPE_CELL_UTF8,     /* `number` bytes of `text` */
    CLTAPE_CELL_ANY_TEXT, /* like UTF8, but invalid bytes are replaced */
};

struct cltape_cell {
    enum cltape_cell_type type;
    uint64_t number;
    const char *text;
};

#define CLTAPE_NO_CELL ((struct cltape_cell){0})

static inline struct cltape_cell cltape_cell_number(uint64_t number)
{
    return (struct cltape_cell){CLTAPE_CELL_UNSIGNED, number, NULL};
}

static inline struct cltape_cell cltape_cell_signed(int64_t number)
{
    return (struct cltape_cell){CLTAPE_CELL_SIGNED, (uint64_t)number, NULL};
}

static inline struct cltape_cell cltape_cell_real(double number)
{
    struct cltape_cell cell = {.type = CLTAPE_CELL_REAL};
    memcpy(&cell.number, &number, sizeof number);
    return cell;
}

/* The following make a NULL cell from 0, NULL or an empty GString. */

static inline struct cltape_cell cltape_cell_nonzero(uint64_t number)
{
    return number ? cltape_cell_number(number) : CLTAPE_NO_CELL;
}

static inline struct cltape_cell cltape_cell_object(cltape_id id)
{
    return (struct cltape_cell){id ? CLTAPE_CELL_OBJECT : CLTAPE_CELL_NULL, id, NULL};
}

static inline struct cltape_cell cltape_cell_utf8(const GString *text)
{
    return text->len ? (struct cltape_cell){CLTAPE_CELL_UTF8, text->len, text->str}
                     : CLTAPE_NO_CELL;
}

static inline struct cltape_cell cltape_cell_text(const char *text)
{
    return text ? (struct cltape_cell){CLTAPE_CELL_ANY_TEXT, strlen(text), text} : CLTAPE_NO_CELL;
}

struct cltape_inserter;

/* The database must be empty, and is the inserter's alone until it is finished. */
struct cltape_inserter *cltape_inserter_create(struct sqlite3 *database);

/* Adds a row, with a copy of its cells. After a failure, rows are dropped. */
void cltape_inserter_add(struct cltape_inserter *inserter, enum cltape_index_table table,
                         const struct cltape_cell *cells, size_t count);

/* CLTAPE_INSERT(inserter, NOTES, a cell for each column...) */
#define CLTAPE_INSERT(inserter, table, ...)                                                  \
    cltape_inserter_add(inserter, CLTAPE_TABLE_##table, (struct cltape_cell[]){__VA_ARGS__}, \
                        G_N_ELEMENTS(((struct cltape_cell[]){__VA_ARGS__})))

bool cltape_inserter_has_failed(struct cltape_inserter *inserter);

/* Commits, and destroys the inserter. Returns false, with SQLite's first error, if anything
 * failed. */
bool cltape_inserter_finish(struct cltape_inserter *inserter, struct cltape_error *error);
