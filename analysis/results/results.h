/* A results file: replays of any traces on any devices, in one SQLite database that grows.
 * docs/analysis.md says what its columns mean; they are only ever added to. */
#pragma once

#include "format/trace/file_kind.h"
#include "replayer/run/replay.h"

enum {
    CLTAPE_RESULTS_ID = CLTAPE_RESULTS_APPLICATION,
    CLTAPE_RESULTS_VERSION = 2,
};

typedef struct cltape_results {
    char *path;
    struct sqlite3 *database;
} cltape_results;

/* Makes the file if need be, and brings an older one up to this version. One that holds anything
 * else is refused, and stays as it is. */
struct cltape_results *cltape_results_open(const char *path, struct cltape_error *error);
void cltape_results_close(struct cltape_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_results, cltape_results_close)

/* Opens the file and begins a change, which is undone unless it is committed. See sql.h for
 * `cause`. */
struct cltape_results *cltape_results_begin(struct cltape_error *cause, const char *path,
                                            struct cltape_error *error);
bool cltape_results_commit(struct cltape_error *cause, const struct cltape_results *results,
                           struct cltape_error *error);

struct cltape_run_row {
    const char *trace, *target; /* as typed */
    const struct cltape_replay *replay;
    const char *report; /* JSON */
};

/* All of it or nothing. Other processes may add theirs at the same time. Gives its id, or 0. */
int64_t cltape_results_add(struct cltape_results *results, const struct cltape_run_row *run,
                           struct cltape_error *error);

/* For a file that begins like a SQLite database: opens a results file, or an index, to be read. */
struct sqlite3 *cltape_results_read(const char *path, bool *is_results, struct cltape_error *error);

bool cltape_is_database(const char *path);

/* Opens a file to be queried: a results file or an exported index as it is, or a trace's index. */
struct cltape_index *cltape_results_or_index_open(const char *path, struct cltape_error *error);
