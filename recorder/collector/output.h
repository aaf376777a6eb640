/* The files that traces go to. None is touched before there is something to put in it. */
#pragma once

#include "recorder/record.h"

#include <stdio.h>

/* Call this before the program starts. It checks that the output can be written, and is neither a
 * file of another kind nor one that the program is given. */
bool cltape_output_prepare(const struct cltape_record_request *request, struct cltape_error *error);

/* Opens `output` for the first trace, and a new numbered file for any other. The first trace gets a
 * numbered file too if somebody else has written to `output` since it was prepared. `*path` names
 * the file even if it could not be opened; free it. */
FILE *cltape_output_open(const char *output, bool is_first, char **path);
