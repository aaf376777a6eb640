/* A results file holds replays of any traces on any devices, in one SQLite database that grows. The
 * manual says what its columns mean; they are only ever added to. */
#pragma once

#include "format/trace/file_kind.h"
#include "replayer/run/replay.h"

enum {
    CLTAPE_RESULTS_VERSION = 2,
};

typedef struct cltape_results {
    char *path;
    struct sqlite3 *database;
    struct cltape_error cause; /* the first failure of a change; see index/sql.h */
} cltape_results;

/* Creates the file if need be, and brings an older one up to this version. A file that holds
 * anything else is refused, and stays as it is. */
struct cltape_results *cltape_results_open(const char *path, struct cltape_error *error);
void cltape_results_close(struct cltape_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_results, cltape_results_close)

/* Opens the file and begins a change, which is undone unless it is committed. */
struct cltape_results *cltape_results_begin(const char *path, struct cltape_error *error);
bool cltape_results_commit(struct cltape_results *results, struct cltape_error *error);

/* A replay, as the table `runs` gets it. */
struct cltape_run_row {
    const char *trace, *target; /* as typed */
    const struct cltape_replay *replay;
    const char *report; /* JSON */
};

/* Adds a run, wholly or not at all, and returns its id or 0. Other processes may add theirs at the
 * same time. */
int64_t cltape_results_add(struct cltape_results *results, const struct cltape_run_row *run,
                           struct cltape_error *error);

/* Opens a results file or an exported index to be read, and says which it is. Returns NULL for any
 * other database. */
struct sqlite3 *cltape_results_read(const char *path, bool *is_results, struct cltape_error *error);

/* Tells whether the file begins like an SQLite database. */
bool cltape_is_database(const char *path);

/* Opens a file to be queried: a results file or an exported index as it is, or a trace's index. */
struct cltape_index *cltape_results_or_index_open(const char *path, struct cltape_error *error);

struct cltape_merge_counts {
    uint64_t missing;  /* the cases of the inputs' suites that no input has */
    uint64_t replaced; /* the output's own results that became earlier cases */
};

/* Joins the files of shards and machines, and returns their cases, sorted by trace and target.
 * Inputs from different runs are refused. The output, if any, gets all their runs or none. */
GPtrArray *cltape_results_merge(char *const *inputs, const char *output,
                                struct cltape_merge_counts *counts, struct cltape_error *error);
