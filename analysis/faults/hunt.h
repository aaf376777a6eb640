/* What diff, bisect and minimize share: one trace, replayed many times on several targets. */
#pragma once

#include "replayer/observers/lockstep.h"
#include "replayer/replay.h"

/* A target with its devices. */
typedef struct cltape_venue {
    struct cltape_target *target;
    struct cltape_survey *survey;
} cltape_venue;

/* A failure is bad input. */
struct cltape_venue *cltape_venue_open(const char *target, bool has_own_cache,
                                       struct cltape_error *error);
void cltape_venue_close(struct cltape_venue *venue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_venue, cltape_venue_close)

enum cltape_role {
    CLTAPE_GOOD,
    CLTAPE_BAD,
    CLTAPE_ROLE_COUNT
};

struct cltape_pair {
    struct cltape_venue *venues[CLTAPE_ROLE_COUNT];
};

struct cltape_hunt {
    struct cltape_outline *outline;
    struct cltape_replay_options options;
    const char *roles[CLTAPE_ROLE_COUNT];    /* what messages call a pair's targets */
    void (*show_progress)(const char *text); /* or NULL */
    unsigned repeat;     /* the least number of tries for what may be flaky, or 0 */
    unsigned replays;    /* so far */
    bool doubts_good;    /* it is merely the first of two targets */
    GHashTable *ignored; /* the interned name of a kernel whose results do not count, to why not */

    /* Of whatever failed: bad input, or an interruption. */
    struct cltape_error error;
};

void cltape_hunt_tell(const struct cltape_hunt *hunt, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* For one replay, which it counts. */
struct cltape_booking cltape_hunt_book(struct cltape_hunt *hunt, const struct cltape_venue *venue);

struct cltape_observation *cltape_hunt_observe(struct cltape_hunt *hunt,
                                               const struct cltape_venue *venue,
                                               struct cltape_observer observer);

/* As `cltape replay` does it. */
struct cltape_replay *cltape_hunt_replay(struct cltape_hunt *hunt,
                                         const struct cltape_venue *venue);

/* With the good target as the leader, and past the kernels that the hunt ignores. */
struct cltape_lockstep *cltape_hunt_in_step(struct cltape_hunt *hunt, struct cltape_pair pair,
                                            struct cltape_lockstep_plan plan);
