/* Formats a suite's results for a CI system and for people. The caller frees the texts. */
#pragma once

#include "analysis/results/cases.h"

/* Returns JUnit XML with a testsuite element for each target. */
GString *cltape_junit_create(const struct cltape_suite_totals *totals);

/* Returns an HTML page with a row for each trace and a column for each device. */
GString *cltape_matrix_create(const struct cltape_suite_totals *totals);
