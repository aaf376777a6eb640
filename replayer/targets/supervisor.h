/* The supervisor, and the memory that it shares with a worker and their parent. See worker.h. */
#pragma once

#include "replayer/targets/worker.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/types.h>

/* A worker's command line is this word and the id of its segment. */
#define CLTAPE_WORKER_OPTION "--worker"

enum {
    CLTAPE_MOST_PRINTED = 16 << 20
};

/* All three processes see this. The worker's archived request follows its shared block. */
struct cltape_worker_segment {
    pid_t supervisor;
    /* The low half holds the milliseconds allowed, and the high half counts the moves. The
     * supervisor restarts its clock when it sees a change, so the worker never reads one. */
    _Atomic uint64_t deadline;
    atomic_bool has_finished;
    size_t shared_size, archive_size;
    char scratch[PATH_MAX];
    _Alignas(max_align_t) uint8_t shared[];
};

/* Only the supervisor and the parent see this, so a worker cannot forge it. */
struct cltape_supervisor_report {
    bool has_ended; /* the worker has, and all is cleaned up */
    struct cltape_worker_exit end;
    uint64_t printed_size;             /* which may be more than is kept */
    char printed[CLTAPE_MOST_PRINTED]; /* standard output, where kernels' printf goes */
};

/* In the worker's own process, only `segment` and `scratch` are set. */
struct cltape_worker {
    struct cltape_worker_segment *segment;
    int segment_id;
    char *scratch;
    struct cltape_supervisor_report *report;
    pid_t supervisor; /* 0 once it has been reaped */
    struct cltape_worker *next_running;
};

/* Forks the supervisor, which starts the worker with these descriptors and the standard streams.
 * Call it with every signal blocked. SIGTERM tells the supervisor to end the worker early. Returns
 * 0 or an errno value. */
int cltape_supervisor_start(struct cltape_worker *worker,
                            const struct cltape_worker_request *request, const GArray *descriptors);

/* Has this process get a signal when its parent dies, or at once if that has happened. */
void cltape_follow_parent(pid_t parent, int signal_at_its_death);
