/* The files that traces go to. None is touched before there is something to put in it. */
#pragma once

#include "format/base/error.h"

#include <stdio.h>

bool cltape_output_check(const char *path, struct cltape_error *error);

/* Opens `output` for the first trace, and a new numbered file for any other. `*path` names the file
 * even if it could not be opened; free it. */
FILE *cltape_output_open(const char *output, bool is_first, char **path);
