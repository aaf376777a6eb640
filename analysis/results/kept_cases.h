/* A results file's table of cases, which is that of the latest suite for each target. Each
 * function opens the file and closes it again, since a connection must not be open across a fork.
 */
#pragma once

#include "analysis/suite/cases.h"

struct cltape_suite_identity {
    const char *name;
    uint64_t size;        /* the cases of all its shards */
    char *const *targets; /* up to a NULL */
};

/* Enters these cases as not run. If it `resumes`, those that were run with the same key are instead
 * filled in from the file. */
bool cltape_kept_cases_begin(const char *path, struct cltape_suite_identity suite, GPtrArray *cases,
                             bool resumes, struct cltape_error *error);
bool cltape_kept_cases_finish(const char *path, const struct cltape_case *item,
                              struct cltape_error *error);

/* Says that a suite could not begin on a target, until one has. */
bool cltape_kept_cases_add_refusal(const char *path, const struct cltape_case *item,
                                   struct cltape_error *error);

/* Adds the inputs' runs to the output, which may be NULL, and replaces its cases with theirs. Gives
 * those; `*missing` is how many more their suites have. */
GPtrArray *cltape_results_merge(char *const *inputs, const char *output, uint64_t *missing,
                                struct cltape_error *error);
