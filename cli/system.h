/* What the command does differently on Linux and on Windows. */
#pragma once

#include "analysis/reports/summary.h"
#include "cli/cli.h"
#include "recorder/record.h"

#include <stdio.h>

/* Sets up the standard streams, and gives the command line's words. Free them. */
char **cltape_system_start(char **argv);

void cltape_system_write(FILE *stream, const char *text);

/* The width of the terminal that a stream goes to, if it takes control sequences; or else 0. */
int cltape_system_columns(FILE *stream);

/* What follows "there is no command ...; " if no name is near. */
extern const char cltape_system_command_advice[];

const char *cltape_system_why_unrecorded(const char *program,
                                         const struct cltape_record_result *result);

/* The quirk rules that match a device which the program used, as JSON and as lines. NULL if the
 * rules cannot be read. */
json_t *cltape_system_recorded_quirks(const struct cltape_summary *summary, GPtrArray *lines,
                                      struct cltape_error *error);

/* Runs the command anew without the variables that a trace's kernels must not see, unless there are
 * none. `words[0]` is the command's name. */
bool cltape_system_restrict_environment(char **words, struct cltape_error *error);
