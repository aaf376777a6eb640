/* A results file's table of cases, which has the latest results for each target. A result that is
 * replaced moves to the table of earlier cases. A function that takes a path opens the file and
 * closes it again, since a connection must not be open across a fork. */
#pragma once

#include "analysis/results/cases.h"
#include "analysis/results/results.h"

struct cltape_suite_identity {
    const char *name;
    uint64_t size;        /* the cases of all its shards */
    char *const *targets; /* up to a NULL */
    char *const *origins; /* of its cases on each of those */
};

/* Enters these cases as not run. If it `resumes`, those that were run with the same key are instead
 * filled in from the file. Other shards' cases stay only if they have the same origin. Whole suites
 * of other folders stay. */
bool cltape_kept_cases_begin(const char *path, struct cltape_suite_identity suite, GPtrArray *cases,
                             bool resumes, struct cltape_error *error);
bool cltape_kept_cases_finish(const char *path, const struct cltape_case *item,
                              struct cltape_error *error);

/* Says that a suite could not begin on a target, until one has. */
bool cltape_kept_cases_add_refusal(const char *path, const struct cltape_case *item,
                                   struct cltape_error *error);

/* A row of that table. Its texts are its own, and "" where the file has none. */
struct cltape_kept_case {
    struct cltape_case *item;
    const char *file;
    char *suite; /* its name */
    uint64_t suite_size;
    char *started, *time; /* when its shard began, and when it ended itself */
    char *run_uid;
    bool is_left_over; /* the file has been used for another shard since */
};

void cltape_kept_case_destroy(void *kept);

/* Appends the rows of a file of any version to `cases`. See sql.h for `cause`. */
void cltape_kept_cases_read(struct cltape_error *cause, struct sqlite3 *database, const char *file,
                            GPtrArray *cases);

/* Within a transaction, puts rows in the place of the file's results for the same traces and
 * targets. Their runs must be in the file. Gives the number of results that were replaced. */
uint64_t cltape_kept_cases_store(struct cltape_error *cause, struct sqlite3 *database,
                                 const GPtrArray *cases);
