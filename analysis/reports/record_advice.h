/* Tells a maintainer which recording to ask the user for. */
#pragma once

#include "format/base/error.h"

/* Returns the command that records a trace's program again, deep, quoted for the system that it ran
 * on. `kernel` is to be kept whole, or is "". Returns NULL if the trace cannot be read. Free it. */
char *cltape_deep_record_command(const char *trace, const char *kernel, struct cltape_error *error);
