/* One run through a trace in a worker, with a verdict however the worker ends. */
#pragma once

#include "replayer/engine/playback.h"

struct cltape_job {
    const char *trace;
    const struct cltape_target *target;
    struct cltape_playback playback;
    GArray *results;         /* if not NULL, gets a cltape_call_result for each call number */
    const char *dump_folder; /* for the outputs of the next attempt, and its log; or NULL */
    struct cltape_log *log;  /* of the attempt that is running */
    const char *purpose;     /* of an attempt that is not the first, for a line of progress */
    GBytes *printed;         /* by the latest attempt, as cltape_worker_printed gives it */
};

typedef struct cltape_attempt {
    struct cltape_findings findings;
    struct cltape_fill_result fills;
    struct cltape_log *log;
} cltape_attempt;

/* `attempt` may be NULL. */
void cltape_attempt_destroy(struct cltape_attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_attempt, cltape_attempt_destroy)

/* NULL if the trace cannot be read or the system refuses a process. */
struct cltape_attempt *cltape_attempt_make(struct cltape_job *job, struct cltape_error *error);

/* The same in two halves, so that several can run at once. The second destroys the worker. */
struct cltape_worker *cltape_attempt_start(struct cltape_job *job, struct cltape_error *error);
struct cltape_attempt *cltape_attempt_finish(struct cltape_job *job, struct cltape_worker *started,
                                             struct cltape_error *error);
