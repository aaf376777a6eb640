/* Writes a trace's index into a new database, in one pass. */
#pragma once

#include "format/base/error.h"

#include <stdint.h>

struct sqlite3;

enum cltape_indexing {
    CLTAPE_INDEXED,
    CLTAPE_INDEX_BAD_TRACE,
    CLTAPE_INDEX_BAD_PLACE, /* the error says only why, not where */
};

/* `place` is an empty file's absolute path, "" for a temporary file, or ":memory:". On success
 * `*database` stays open; otherwise it is NULL. */
enum cltape_indexing cltape_index_write(const char *trace, const char *place,
                                        struct sqlite3 **database, struct cltape_error *error);

/* Like cltape_index_write, but to a file that appears whole or not at all, and that only its owner
 * can read. Any error names the file. */
enum cltape_indexing cltape_index_publish(const char *trace, const char *path,
                                          struct sqlite3 **database, struct cltape_error *error);

struct cltape_index_export {
    uint64_t calls, file_size;
    bool is_complete; /* false if the trace was cut short */
};

/* Publishes an index for `cltape index`, and tells what it holds. */
bool cltape_index_export(const char *trace, const char *path, struct cltape_index_export *export,
                         struct cltape_error *error);
