/* Writes a trace that is made from another as an output file, so that it appears whole or not at
 * all. */
#pragma once

#include "common/output.h"
#include "model/composing/composer.h"

struct cltape_new_trace {
    struct cltape_trace_writer *writer;
    struct cltape_output_file *file;
};

/* With `is_thorough`, the trace is compressed as far as it goes, which is slow. */
bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error);

/* Begins the trace in an output file that is open already. It takes over the file, even if it
 * fails. */
bool cltape_new_trace_init(struct cltape_new_trace *trace, struct cltape_output_file *file,
                           bool is_thorough, struct cltape_error *error);

/* Either of these ends the trace. A trace replaces an existing file only after it has been read
 * back. */
bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error);
void cltape_new_trace_discard(struct cltape_new_trace *trace);

/* Sets up a composer that reads `source` and writes such a trace. */
bool cltape_composer_begin(struct cltape_composer *composer, const char *source, const char *path,
                           struct cltape_error *error);

/* Ends a composer that has begun so. The file appears only if nothing has failed. */
bool cltape_composer_finish(struct cltape_composer *composer);
