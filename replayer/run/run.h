/* One run through a trace in a worker, with a verdict however the worker ends. */
#pragma once

#include "replayer/engine/playback.h"

struct cltape_job {
    const char *trace;
    const struct cltape_target *target;
    struct cltape_playback playback;
    GArray *results;     /* if not NULL, gets a cltape_call_result for each call number */
    const char *purpose; /* of an attempt that is not the first, for a line of progress */
    GBytes *printed;     /* by the latest attempt, as cltape_worker_printed gives it */
};

struct cltape_attempt {
    struct cltape_findings findings;
    struct cltape_fill_evidence evidence;
};

/* NULL if the trace cannot be read or the system refuses a process. Free it with g_free. */
struct cltape_attempt *cltape_attempt_make(struct cltape_job *job, struct cltape_error *error);

/* The same in two halves, so that several can run at once. The second destroys the worker. */
struct cltape_worker *cltape_attempt_start(struct cltape_job *job, struct cltape_error *error);
struct cltape_attempt *cltape_attempt_finish(struct cltape_job *job, struct cltape_worker *started,
                                             struct cltape_error *error);

/* A nameless file to share with workers, or NULL. */
FILE *cltape_attempt_log(struct cltape_error *error);
