/* One side of a lock-step, in its worker: which results it compares, and when. */
#pragma once

#include "replayer/observers/launch_text.h"
#include "replayer/run/lockstep.h"

struct cltape_lockstep_peer {
    struct cltape_observer observer;
    struct cltape_lockstep_plan plan;
    int line;
    bool leads;
    GArray *due;           /* results that cannot be read yet */
    uint64_t first_unseen; /* the earliest command behind those, or 0 */
    uint64_t last_command;
    struct cltape_site creation; /* of the watched object, until that has been compared */
    struct cltape_unmarked_launches unmarked;
    struct cltape_lockstep_totals totals;
    struct cltape_deviation worst;
    bool has_found[CLTAPE_FOUND_KIND_COUNT];
};

struct cltape_lockstep_peer cltape_lockstep_peer(struct cltape_lockstep_plan plan, int line,
                                                 bool leads);
