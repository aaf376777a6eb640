/* Writes an index to a file that appears whole or not at all, readable by its owner alone. */
#pragma once

#include "analysis/index/indexer.h"

#include <stdint.h>

/* As cltape_index_write, but to an output file, and the error names that. */
enum cltape_indexing cltape_index_publish(const char *trace, const char *path,
                                          struct sqlite3 **database, struct cltape_error *error);

struct cltape_index_export {
    uint64_t calls, file_size;
    bool is_complete; /* the trace */
};

/* The same, for `cltape index`. */
bool cltape_index_export(const char *trace, const char *path, struct cltape_index_export *export,
                         struct cltape_error *error);
