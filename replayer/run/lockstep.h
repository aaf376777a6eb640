/* The parent's part of a lock-step, which observers/lockstep.h explains. */
#pragma once

#include "replayer/observers/lockstep.h"
#include "replayer/run/observation.h"

struct cltape_lockstep {
    struct cltape_outcome findings[CLTAPE_FOUND_KIND_COUNT]; /* with MATCH for none */
    struct cltape_lockstep_totals totals;
    bool has_reached_focus;
    char obstacle[CLTAPE_SENTENCE_SIZE]; /* why the two did not get to the end, or "" */
};

/* Runs both sides with this task, whose observer and socket it sets
 * itself. It fails like cltape_observe. Free the result with g_free. */
struct cltape_lockstep *cltape_lockstep_run(struct cltape_plan *leader,
                                            struct cltape_plan *follower, struct cltape_task task,
                                            struct cltape_error *error);

/* Returns NULL if there is no such finding, or if `lockstep` is NULL. */
const struct cltape_outcome *cltape_lockstep_found(const struct cltape_lockstep *lockstep,
                                                   enum cltape_lockstep_finding kind);
