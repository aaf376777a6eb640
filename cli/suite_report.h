/* Prints and writes the results of `suite` and `merge`. */
#pragma once

#include "analysis/results/cases.h"
#include "cli/cli.h"

extern char *cltape_junit_path, *cltape_html_path;

// clang-format off
#define CLTAPE_SUITE_PAGE_OPTIONS \
    {"junit", 0, 0, G_OPTION_ARG_FILENAME, &cltape_junit_path, "Write the results as JUnit XML", "FILE"}, \
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &cltape_html_path, "Write a page with the matrix of traces and devices", "FILE"}
// clang-format on

/* Checks, before a long run, that the two pages and the results file can be written, and that none
 * of them would replace another or the expectations. Either path may be NULL. */
bool cltape_suite_check_outputs(const char *database, const char *expectations,
                                struct cltape_error *error);

/* Writes the pages that were asked for. If one cannot be written, it says so and returns false. */
bool cltape_suite_write_pages(const struct cltape_suite_totals *totals);

/* Prints a line with the case's outcome, and its details below that. */
void cltape_case_print(const struct cltape_case *item);

/* Writes the pages, prints the totals or the JSON, and returns the exit status. */
int cltape_suite_report(const struct cltape_suite_totals *totals);
