/* The process between a worker and its parent. It is the watchdog, and it cleans up after the
 * worker even when the parent has been killed. SIGTERM tells it to end the worker early. */
#pragma once

#include "replayer/targets/worker.h"

#include <stdatomic.h>
#include <sys/types.h>

/* In memory that all three processes share. */
struct cltape_watch {
    /* The milliseconds allowed in the low half, and a count of the moves in the high half. The
     * keeper restarts its clock when it sees a change, so the worker never reads one. */
    _Atomic uint64_t deadline;
    atomic_bool has_finished;
    bool has_outcome; /* and the keeper has cleaned up */
    struct cltape_outcome outcome;
};

/* Call it in a new child of `parent`, with every signal blocked. Like fork, it gives 0 in the
 * worker, the worker's id in the keeper, or -1. */
pid_t cltape_keeper_fork(pid_t parent);

_Noreturn void cltape_keeper_run(pid_t worker, struct cltape_watch *watch, const char *scratch);

/* The absolute path of a new private folder, or NULL. Free it. */
char *cltape_scratch_create(struct cltape_error *error);
void cltape_scratch_remove(const char *scratch);
