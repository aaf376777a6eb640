/* Makes the overview, the man page and the suggestions for mistyped words from the table of
 * commands. */
#pragma once

#include "cli/cli.h"

#include <stdio.h>

void cltape_usage_print(FILE *stream);
void cltape_man_page_print(void);

/* These return NULL if no name is similar. An option is given with its dashes, and returned
 * without. */
const char *cltape_nearest_command(const char *typed);
const char *cltape_nearest_option(const struct cltape_command *command, const char *typed);
