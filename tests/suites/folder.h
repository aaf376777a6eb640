/* The tests of suites work on the folder s. */
#pragma once

#include "tests/harness/harness.h"

/* These are targets for command lines. The second corrupts what the kernel `add` writes. */
#define GOOD " --on pocl.icd "
#define BAD " --on \"$FAULTY,FAULTY_CORRUPT=add,FAULTY_DEVICE_NAME=Acme X100\" "

/* Makes s/add.cltape, which has that kernel, and s/calls.cltape, which has none. */
void make_folder_of_traces(void);

/* Runs `cltape suite s --json`, and checks its status. */
json_t *run_suite(int status, const char *options);

/* Returns the outcomes of the cases in order, with spaces between them. */
const char *outcomes(json_t *report);

/* Runs the suite with an expectations file that has just these entries. */
json_t *run_expecting(const char *entries, int status, const char *options);

/* Runs `cltape merge --json`, and checks its status. */
json_t *merge(int status, const char *arguments);

/* Counts the rows of a table in a results file. `table` may be followed by a WHERE clause. */
long long count_rows(const char *file, const char *table);
