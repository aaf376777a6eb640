/* A trace that is made from another. Its file appears whole or not at all, readable by its owner
 * alone. */
#pragma once

#include "format/trace/writer.h"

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
