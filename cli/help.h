/* All that is made from the table of commands: the overview, the man page, and suggestions. */
#pragma once

#include "cli/cli.h"

#include <stdio.h>

void cltape_usage_print(FILE *stream);
void cltape_man_page_print(void);

/* NULL if none is near. An option is given with its dashes, and comes back without. */
const char *cltape_nearest_command(const char *typed);
const char *cltape_nearest_option(const struct cltape_command *command, const char *typed);
