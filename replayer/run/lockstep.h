/* Two replays side by side. After each command, the leader offers the hash of all that the command
 * could reach, and the follower asks for the bytes if its own are not the same.
 *
 * The follower then takes over the leader's bytes. So each command starts from the same inputs on
 * both sides, and rounding cannot pile up until it looks like a fault. */
#pragma once

#include "replayer/run/observation.h"

struct cltape_lockstep_plan {
    uint64_t stop_before; /* a call, or 0 */
    uint64_t focus;       /* the only call that is judged, and whose inputs are compared; or 0 */
    bool is_exact;        /* rounding is a fault too */
    bool only_outputs;    /* both run as in a plain replay, and compare what the program read */
    const bool *judged;   /* by call number: the only ones whose results count; or NULL */
    GHashTable *ignored;  /* interned names of kernels whose results do not count; or NULL */
    bool compares_printf; /* the text of each launch is among its results */
    uint8_t fill;         /* for new memory */
    cltape_id watched;    /* an object that is compared after every command, given or not; or 0 */
};

/* Whether the plan lets the results of this call count. `kernel` is interned, or NULL. */
bool cltape_lockstep_judges(const struct cltape_lockstep_plan *plan, uint64_t call,
                            const char *kernel);

/* Of each kind but the worst, the first is kept. Expected values are the leader's. */
enum cltape_lockstep_finding {
    CLTAPE_FOUND_FAULT, /* which ends both replays */
    CLTAPE_FOUND_DOUBT, /* beyond the tolerance, but it may be rounding */
    CLTAPE_FOUND_DRIFT, /* within the tolerance */
    CLTAPE_FOUND_WORST, /* the greatest of those two */
    CLTAPE_FOUND_INPUT, /* of the focus, before it ran */
    CLTAPE_FOUND_KIND_COUNT
};

struct cltape_lockstep_totals {
    uint64_t compared, drifted, unreadable; /* results */
    uint64_t has_compared_inputs, has_filled_memory;
    uint64_t first_suspect,
        last_suspect; /* if the fault came to light only after several commands */
};

struct cltape_lockstep {
    struct cltape_deviation findings[CLTAPE_FOUND_KIND_COUNT]; /* with MATCH for none */
    struct cltape_lockstep_totals totals;
    bool has_reached_focus;
    char shortfall[CLTAPE_SENTENCE_SIZE]; /* why they did not get to the end, or "" */
};

/* Both run with the leader's options. NULL is bad input. Free it with g_free. */
struct cltape_lockstep *cltape_lockstep_run(struct cltape_replay_setup leader,
                                            struct cltape_replay_setup follower,
                                            struct cltape_lockstep_plan plan,
                                            struct cltape_error *error);

/* NULL if there is none, or no lock-step. */
const struct cltape_deviation *cltape_lockstep_found(const struct cltape_lockstep *lockstep,
                                                     enum cltape_lockstep_finding kind);
