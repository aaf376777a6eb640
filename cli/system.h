/* What the command does differently on Linux and on Windows. */
#pragma once

#include "analysis/reports/summary.h"
#include "cli/cli.h"
#include "recorder/record.h"

/* Sets up the standard streams and returns the command line's words. Free them. In a worker's
 * process it does not return. */
char **cltape_system_start(char **argv);

void cltape_system_write(FILE *stream, const char *text);

/* Returns the width of the terminal that a stream goes to, or 0 unless it is one that takes control
 * sequences. */
int cltape_system_columns(FILE *stream);

/* This follows "there is no command ...; " if no name is similar. */
extern const char cltape_system_command_advice[];

/* Gives the likely reasons why a program made no OpenCL call that could be recorded. */
const char *cltape_system_why_unrecorded(const char *program,
                                         const struct cltape_record_result *result);

/* Makes the profile for --portable=TARGET. Fails if the target has no usable device. */
bool cltape_system_target_profile(const char *target, struct cltape_portable_profile *profile,
                                  struct cltape_error *error);

/* Sets the variables with which the quirks layer finds the device of --fallback. */
bool cltape_system_name_fallback(const char *target, struct cltape_error *error);

/* Returns, as JSON, the quirk rules that match a device which the recorded program used, and adds a
 * description of each to `lines`. Returns NULL if the rules cannot be read. */
json_t *cltape_system_recorded_quirks(const struct cltape_summary *summary, GPtrArray *lines,
                                      struct cltape_error *error);

/* If the environment has variables that a trace's kernels must not see, this starts the command
 * anew without them and does not return. `words[0]` is the command's name. */
bool cltape_system_restrict_environment(char **words, struct cltape_error *error);
