/* A suite's results, for a CI system and for people. */
#pragma once

#include "analysis/results/totals.h"

/* A testsuite for each target. */
GString *cltape_junit_create(const struct cltape_suite_tally *tally);

/* A row for each trace, and a column for each device. */
GString *cltape_matrix_create(const struct cltape_suite_tally *tally);
