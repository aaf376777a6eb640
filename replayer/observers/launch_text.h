/* Tells which launch printed which text. A worker waits for each launch that may print, and then
 * writes a mark to its standard output. The parent cuts the output at those marks. */
#pragma once

#include "replayer/engine/core/invocation.h"
#include "replayer/run/observation.h"

/* In the worker: the launches since the last mark. */
struct cltape_unmarked_launches {
    uint64_t first_call; /* 0 if there is none */
    struct cltape_site last;
    const char *kernel; /* of them all, or "" */
};

/* Around each call. A launch that a user event holds back shares the next mark with others. */
void cltape_launch_text_before(struct cltape_engine *engine,
                               const struct cltape_unmarked_launches *unmarked,
                               const struct cltape_call *call);
void cltape_launch_text_after(struct cltape_engine *engine,
                              struct cltape_unmarked_launches *unmarked,
                              const struct cltape_invocation *invocation);

/* What the launches from `first_call` to the printer's call printed. */
struct cltape_launch_text {
    uint64_t first_call;
    struct cltape_printer printer;
    GBytes *text;
    char *doubt; /* why a difference would prove nothing, or "" */
};

/* In the parent: a run's cltape_launch_text in order, or NULL if it printed too much to keep. */
GArray *cltape_launch_texts_of(const struct cltape_observation *run);
