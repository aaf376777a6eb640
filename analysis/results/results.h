/* A results file: replays of any traces on any devices, in one SQLite database that grows.
 * docs/analysis.md says what its columns mean; they are only ever added to. */
#pragma once

#include "replayer/replay.h"

enum {
    CLTAPE_RESULTS_ID = 0x434c5452, /* SQLite's application_id: "CLTR" */
    CLTAPE_RESULTS_VERSION = 1,
};

typedef struct cltape_results {
    char *path;
    struct sqlite3 *database;
} cltape_results;

/* Makes the file if need be. One that holds anything else is refused, and stays as it is. NULL
 * gives a temporary one. */
struct cltape_results *cltape_results_open(const char *path, struct cltape_error *error);
void cltape_results_close(struct cltape_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_results, cltape_results_close)

struct cltape_run {
    const char *trace, *target; /* as typed */
    const struct cltape_replay *replay;
    const char *report; /* JSON */
};

/* All of it or nothing. Other processes may add theirs at the same time. Gives its id, or 0. */
int64_t cltape_results_add(struct cltape_results *results, const struct cltape_run *run,
                           struct cltape_error *error);

/* For a file that begins like a SQLite database: opens a results file, or an index, to be read. */
struct sqlite3 *cltape_results_read(const char *path, bool *is_results, struct cltape_error *error);

bool cltape_is_database(const char *path);
