/* A session replays one trace many times, on one or more targets and with the same options. Every
 * command that is built on replays has one.
 *
 * A session *fails* if input is bad, the system refuses something, or the user interrupts it. The
 * function that notices sets `error` and returns NULL or false. Whatever a driver does, even a
 * crash, is a result and no failure. */
#pragma once

#include "replayer/run/lockstep.h"
#include "replayer/run/replay.h"

enum cltape_role {
    CLTAPE_GOOD,
    CLTAPE_BAD,
    CLTAPE_ROLE_COUNT
};

struct cltape_pair {
    struct cltape_device_list *targets[CLTAPE_ROLE_COUNT];
};

typedef struct cltape_session {
    struct cltape_prescan *prescan;
    struct cltape_replay_options options;
    const char *roles[CLTAPE_ROLE_COUNT]; /* what messages call a pair's targets */
    unsigned repeat;     /* the least number of tries for what may be flaky, or 0 */
    unsigned replays;    /* so far */
    bool doubts_good;    /* the good target is merely the first, and may be wrong too */
    GHashTable *ignored; /* from the interned name of a kernel that is not judged to the reason */

    /* With `options.sources`, this is the trace as it would be with those; otherwise NULL. */
    struct cltape_prescan *rewritten;

    /* Says why the session has failed. */
    struct cltape_error error;

    struct cltape_session *parent; /* that it was derived from, or NULL */
    GHashTable *plans; /* by the serial number of a device list; NULL until there is one */
} cltape_session;

/* Returns a session with the same options for another trace, such as a cut. At its release, the
 * parent gets its error and its count of replays. */
struct cltape_session cltape_session_derive(struct cltape_session *parent,
                                            struct cltape_prescan *prescan);

void cltape_session_release(struct cltape_session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_session, cltape_session_release)

void cltape_session_progress(const struct cltape_session *session, const char *format, ...)
    CLTAPE_PRINTF(2, 3);

/* Returns the setup for one replay on the target, and counts that replay. */
struct cltape_replay_setup cltape_session_setup(struct cltape_session *session,
                                                struct cltape_device_list *device_list);

/* Returns the plan for one run on the target, and counts that run. The session makes each plan
 * once, and owns it. */
struct cltape_plan *cltape_session_plan(struct cltape_session *session,
                                        struct cltape_device_list *device_list);

/* Makes one run with the task's observer. It gives no verdict: a match only says that the run got
 * to its end. */
struct cltape_run *cltape_session_observe(struct cltape_session *session,
                                          struct cltape_device_list *device_list,
                                          struct cltape_task task);

/* Replays the trace and gives a verdict, as `cltape replay` does. */
struct cltape_replay *cltape_session_replay(struct cltape_session *session,
                                            struct cltape_device_list *device_list);

/* Replays in lock-step, with the good target as the leader. The kernels that the session ignores
 * are not judged. */
struct cltape_lockstep *cltape_session_lockstep(struct cltape_session *session,
                                                struct cltape_pair pair, struct cltape_task task);
