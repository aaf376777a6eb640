/* Writes a trace's index into a new database, in one pass. */
#pragma once

#include "format/base/error.h"

struct sqlite3;

enum cltape_indexing {
    CLTAPE_INDEXED,
    CLTAPE_INDEX_BAD_TRACE,
    CLTAPE_INDEX_BAD_PLACE, /* the error says only why, not where */
};

/* `place` is an empty file's absolute path, "" for a temporary file, or ":memory:". `*database`
 * stays open if it succeeds, and is NULL otherwise. */
enum cltape_indexing cltape_index_write(const char *trace, const char *place,
                                        struct sqlite3 **database, struct cltape_error *error);
