/* The reports of `suite` and `merge`. */
#pragma once

#include "analysis/results/totals.h"
#include "cli/cli.h"

extern char *cltape_junit_path, *cltape_html_path;

// clang-format off
#define CLTAPE_TALLY_OPTIONS \
    {"junit", 0, 0, G_OPTION_ARG_FILENAME, &cltape_junit_path, "Write the results as JUnit XML", "FILE"}, \
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &cltape_html_path, "Write a page with the matrix of traces and devices", "FILE"}
// clang-format on

/* Before a long run: whether those files and the results file can be written, without taking the
 * place of each other or of the expectations. Either path may be NULL. */
bool cltape_tally_check_paths(const char *database, const char *expectations,
                              struct cltape_error *error);

/* Says what fails. */
bool cltape_tally_write_pages(const struct cltape_suite_tally *tally);

/* One line, and what there is to say about it. */
void cltape_case_print(const struct cltape_case *item);

/* Writes the files, prints the summary or the JSON, and gives the exit status. */
int cltape_tally_report(const struct cltape_suite_tally *tally, bool as_json);
