/* What diff, bisect and minimize share: one trace, replayed many times on several targets. */
#pragma once

#include "replayer/run/lockstep.h"
#include "replayer/run/replay.h"

/* A target with its devices. */
typedef struct cltape_opened_target {
    struct cltape_target *target;
    struct cltape_device_list *device_list;
} cltape_opened_target;

/* A failure is bad input. */
struct cltape_opened_target *cltape_opened_target_create(const char *target, bool has_own_cache,
                                                         struct cltape_error *error);
void cltape_opened_target_destroy(struct cltape_opened_target *opened);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_opened_target, cltape_opened_target_destroy)

enum cltape_role {
    CLTAPE_GOOD,
    CLTAPE_BAD,
    CLTAPE_ROLE_COUNT
};

struct cltape_pair {
    struct cltape_opened_target *targets[CLTAPE_ROLE_COUNT];
};

struct cltape_session {
    struct cltape_prescan *prescan;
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

void cltape_session_progress(const struct cltape_session *session, const char *format, ...)
    CLTAPE_PRINTF(2, 3);

/* For one replay, which it counts. */
struct cltape_replay_setup cltape_session_setup(struct cltape_session *session,
                                                const struct cltape_opened_target *opened);

struct cltape_run *cltape_session_observe(struct cltape_session *session,
                                          const struct cltape_opened_target *opened,
                                          struct cltape_task observer);

/* As `cltape replay` does it. */
struct cltape_replay *cltape_session_replay(struct cltape_session *session,
                                            const struct cltape_opened_target *opened);

/* With the good target as the leader, and past the kernels that the session ignores. */
struct cltape_lockstep *cltape_session_lockstep(struct cltape_session *session,
                                                struct cltape_pair pair, struct cltape_task plan);
