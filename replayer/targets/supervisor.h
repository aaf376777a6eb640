/* The process between a worker and its parent. It is the watchdog, and it cleans up after the
 * worker even when the parent has been killed. SIGTERM tells it to end the worker early. */
#pragma once

#include "replayer/targets/relay.h"
#include "replayer/targets/worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

/* In memory that all three processes share. */
struct cltape_watch {
    /* The milliseconds allowed in the low half, and a count of the moves in the high half. The
     * supervisor restarts its clock when it sees a change, so the worker never reads one. */
    _Atomic uint64_t deadline;
    atomic_bool has_finished;
    bool has_outcome; /* and the supervisor has cleaned up */
    struct cltape_worker_exit outcome;
    struct cltape_relay_log log;
};

struct cltape_supervisor {
    pid_t worker;
    struct cltape_relay relay;
    pthread_t relay_thread;
};

/* Call it in a new child of `parent`, with every signal blocked. It returns in the supervisor, and
 * in the worker with `worker` 0; or gives an errno value. */
int cltape_supervisor_fork(struct cltape_supervisor *supervisor, pid_t parent,
                           struct cltape_watch *watch);

_Noreturn void cltape_supervisor_run(const struct cltape_supervisor *supervisor,
                                     struct cltape_watch *watch, const char *scratch);

/* The absolute path of a new private folder, or NULL. Free it. */
char *cltape_scratch_create(struct cltape_error *error);
