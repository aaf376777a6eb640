/* A trace's calls and launches over time, as Trace Event JSON for Perfetto. */
#pragma once

#include "format/base/error.h"

#include <stdio.h>

/* Returns false if the trace cannot be read. The caller must check the stream for errors. */
bool cltape_timeline_write(const char *trace, FILE *stream, struct cltape_error *error);
