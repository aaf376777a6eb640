/* A trace's calls as lines of text, in the order in which they were entered. */
#pragma once

#include "analysis/text/arguments.h"
#include "format/base/error.h"

#include <stdio.h>

struct cltape_call_range {
    uint64_t first, last;
};

/* Parses "A-B", "A" or "A-". */
bool cltape_call_range_parse(const char *text, struct cltape_call_range *range,
                             struct cltape_error *error);

struct cltape_dump;

struct cltape_dump *cltape_dump_open(const char *path, struct cltape_call_range range,
                                     enum cltape_notation notation, struct cltape_error *error);

/* Returns the next call's line, which lives until the one after it. It has no newline, and nothing
 * that could steer a terminal. Returns NULL at the end, and on an error. */
const char *cltape_dump_next(struct cltape_dump *dump, struct cltape_error *error);

/* Returns false if the trace was cut short. */
bool cltape_dump_is_complete(const struct cltape_dump *dump);

/* Frees the dump. Returns false if it was an error that ended the lines. */
bool cltape_dump_close(struct cltape_dump *dump);

/* A trace's calls and launches over time, as Trace Event JSON for Perfetto. */
/* Returns false if the trace cannot be read. The caller must check the stream for errors. */
bool cltape_timeline_write(const char *trace, FILE *stream, struct cltape_error *error);
