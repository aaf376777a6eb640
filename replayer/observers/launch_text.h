/* Tells which launch printed which text. A worker waits for each launch that may print, and then
 * writes a mark to its standard output. The parent cuts the output at those marks.
 *
 * The marks cannot be log entries, since only their place in the stream says where a text ends. */
#pragma once

#include "format/call/record.h"
#include "replayer/result/findings.h"

#include <glib.h>

struct cltape_engine;
struct cltape_invocation;

/* The worker calls these around each call. A launch that a user event holds back shares the next
 * mark with others. */
void cltape_launch_text_before(struct cltape_engine *engine, const struct cltape_call *call);
void cltape_launch_text_after(struct cltape_engine *engine,
                              const struct cltape_invocation *invocation);

/* What the launches from `first_call` to the printer's call printed. */
struct cltape_launch_text {
    uint64_t first_call;
    struct cltape_printer printer;
    GBytes *text;
    char *doubt; /* why a difference would prove nothing, or "" */
};

/* Cuts a worker's output, which may be NULL, into an array of cltape_launch_text. `calls` is the
 * number of calls in the trace. */
GArray *cltape_launch_texts_split(GBytes *printed, uint64_t calls);
