/* Joins the results files of shards and machines. */
#pragma once

#include "analysis/results/cases.h"

struct cltape_merge_counts {
    uint64_t missing;  /* the cases of the inputs' suites that no input has */
    uint64_t replaced; /* the output's own results that became earlier cases */
};

/* Returns the inputs' cases, sorted by trace and target. Inputs from different runs are refused.
 * The output, which may be NULL, gets either all their runs and cases or none. */
GPtrArray *cltape_results_merge(char *const *inputs, const char *output,
                                struct cltape_merge_counts *counts, struct cltape_error *error);
