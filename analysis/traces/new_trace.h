/* A trace that is made from another, and written as an output file. */
#pragma once

#include "common/output_file.h"
#include "format/trace/writer.h"

struct cltape_new_trace {
    struct cltape_trace_writer *writer;
    struct cltape_output_file *file;
};

bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error);

/* The same for a file that was begun already. It takes over the file, even if it fails. */
bool cltape_new_trace_init(struct cltape_new_trace *trace, struct cltape_output_file *file,
                           bool is_thorough, struct cltape_error *error);

/* One of these ends it. */
bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error);
void cltape_new_trace_discard(struct cltape_new_trace *trace);

/* For a long job, before it starts: whether `path` can be written, and is not `source`. */
bool cltape_new_trace_check(const char *source, const char *path, struct cltape_error *error);

bool cltape_new_trace_copy(const char *source, const char *path, struct cltape_error *error);
