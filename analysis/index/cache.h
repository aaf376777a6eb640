/* Opens a trace's index: from the user's cache if it is there and current, and otherwise newly
 * built. */
#pragma once

#include "format/base/error.h"

#include <glib.h>
#include <stdint.h>

typedef struct cltape_index {
    char *trace;
    bool is_complete; /* false if the trace was cut short */
    bool has_runs;    /* the database holds replays of any traces, and not one trace */
    uint64_t fingerprint;
    char *cached_path; /* NULL for a database that the user named */
    struct sqlite3 *database;
} cltape_index;

/* Returns NULL, with the error set, if the trace cannot be read or its index fits nowhere. */
struct cltape_index *cltape_index_open(const char *trace, struct cltape_error *error);
void cltape_index_close(struct cltape_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_index, cltape_index_close)

/* Replaces an index that has turned out to be damaged. No statement may be open on it. */
bool cltape_index_rebuild(struct cltape_index *index, struct cltape_error *error);
