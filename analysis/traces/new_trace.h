/* A trace that is made from another. Its file appears whole or not at all, readable by its owner
 * alone. */
#pragma once

#include "format/trace/writer.h"

#include <glib.h>

struct cltape_new_trace {
    struct cltape_trace_writer *writer;
    char *path, *temporary;
};

bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error);

/* One of these ends it. */
bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error);
void cltape_new_trace_discard(struct cltape_new_trace *trace);

/* For a long job, before it starts: whether `path` can be written, and is not `source`. */
bool cltape_new_trace_check(const char *source, const char *path, struct cltape_error *error);

bool cltape_new_trace_copy(const char *source, const char *path, struct cltape_error *error);

/* The same for a file that is no trace. The second closes the stream, and keeps only a whole file.
 */
FILE *cltape_new_file_begin(struct cltape_new_trace *file, const char *path,
                            struct cltape_error *error);
bool cltape_new_file_end(struct cltape_new_trace *file, FILE *stream, bool is_whole,
                         struct cltape_error *error);

/* Whether a page or a report can be written there, without replacing a trace or a database. */
bool cltape_new_page_check(const char *path, struct cltape_error *error);

/* Writes a whole file so. Unless it `is_private`, it gets the usual mode, or keeps the one that it
 * had. */
bool cltape_new_file_write(const char *path, const GString *text, bool is_private,
                           struct cltape_error *error);

bool cltape_is_same_file(const char *first, const char *second);
