/* The table `cases` of a results file, which holds the latest result of each trace on each target.
 * A trigger moves a result that is replaced to the table `earlier_cases`. The functions that take a
 * path open the file and close it again, since a connection must not stay open across a fork. */
#pragma once

#include "analysis/results/cases.h"
#include "analysis/results/results.h"

/* Tells the cases of one run of a suite from the others in a file. */
struct cltape_suite_identity {
    const char *name;
    uint64_t size;        /* the number of cases in all its shards */
    char *const *targets; /* ends with NULL */
    char *const *origins; /* the origin of its cases on each of those targets */
};

/* Enters a shard's cases as not run. If it `resumes`, the cases that have run with the same key are
 * filled in from the file instead. The cases of other shards stay only if they have the same
 * origin. Whole suites of other folders stay. */
bool cltape_stored_cases_begin(const char *path, struct cltape_suite_identity suite,
                               GPtrArray *cases, bool resumes, struct cltape_error *error);

/* Stores the outcome of a case that was entered before. */
bool cltape_stored_cases_finish(const char *path, const struct cltape_case *item,
                                struct cltape_error *error);

/* Stores an error for a target that could not be opened. It stays until a suite runs there. */
bool cltape_stored_cases_add_refusal(const char *path, const struct cltape_case *item,
                                     struct cltape_error *error);

/* A row of the table. Its texts are interned too, and "" where the row has NULL. */
struct cltape_stored_case {
    struct cltape_case *item;
    const char *file;
    const char *suite; /* its name */
    uint64_t suite_size;
    const char *started, *time; /* when its shard began, and when it ended itself */
    const char *run_uid;
    bool is_left_over; /* the file has been used for another shard since */
};

void cltape_stored_case_destroy(void *stored);

/* Appends the rows of a file of any version to `cases`, without their reports and notes. See sql.h
 * for `cause`. */
void cltape_stored_cases_read(struct cltape_error *cause, struct sqlite3 *database,
                              const char *file, GPtrArray *cases);

/* Fills in those two, which are large, for a case that was read from this database. */
void cltape_stored_case_read_report(struct cltape_error *cause, struct sqlite3 *database,
                                    struct cltape_case *item);

/* Replaces the file's results for the same traces and targets with these rows, and returns how many
 * it replaced. The caller must have begun a transaction and copied the rows' runs. */
uint64_t cltape_stored_cases_store(struct cltape_error *cause, struct sqlite3 *database,
                                   const GPtrArray *cases);
