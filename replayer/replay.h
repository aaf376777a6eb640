/* Replays a trace on a target, in a worker process, and says how that compares with the recording.
 */
#pragma once

#include "replayer/findings.h"
#include "replayer/targets/targets.h"

struct cltape_replay_options {
    double timeout; /* seconds for each call; 0 derives a limit from how long it took before */
};

struct cltape_replay {
    struct cltape_findings findings; /* with a verdict */
    uint64_t recorded_calls;
    GPtrArray *devices; /* where it ran, as "device (platform)" */
};

/* A failure is bad input: the trace cannot be read, or the system refuses a process. */
struct cltape_replay *cltape_replay_run(const char *trace, struct cltape_survey *survey,
                                        const struct cltape_replay_options *options,
                                        struct cltape_error *error);
void cltape_replay_destroy(struct cltape_replay *replay);

typedef struct cltape_replay cltape_replay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_replay, cltape_replay_destroy)
