/* One SQL statement that only reads, run on an index. Rows come a page at a time. */
#pragma once

#include "analysis/index/cache.h"

#include <stdint.h>

enum cltape_datum_type {
    CLTAPE_DATUM_NULL,
    CLTAPE_DATUM_INTEGER,
    CLTAPE_DATUM_REAL,
    CLTAPE_DATUM_TEXT,
};

struct cltape_datum {
    enum cltape_datum_type type;
    int64_t integer;
    double real;
    const char *text; /* any type as UTF-8, a blob in hexadecimal; NULL for NULL */
};

typedef struct cltape_query {
    GPtrArray *columns; /* their names, made distinct */
    GArray *page;       /* of cltape_datum, row after row; empty after the last row */

    struct cltape_index *index;
    struct sqlite3_stmt *statement;
    GStringChunk *texts;
    bool is_done, met_damage;
} cltape_query;

/* Runs a statement and fetches its first page. Returns NULL, with the error set, if it fails or
 * would write. */
struct cltape_query *cltape_query_start(struct cltape_index *index, const char *sql,
                                        struct cltape_error *error);
bool cltape_query_turn_page(struct cltape_query *query, struct cltape_error *error);
void cltape_query_destroy(struct cltape_query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_query, cltape_query_destroy)

static inline size_t cltape_query_row_count(const struct cltape_query *query)
{
    return query->page->len ? query->page->len / query->columns->len : 0;
}

static inline const struct cltape_datum *cltape_query_row(const struct cltape_query *query,
                                                          size_t row)
{
    return &g_array_index(query->page, struct cltape_datum, row * query->columns->len);
}
