/* Lock-step: two runs of one trace side by side, on two targets, to find the first command whose
 * results differ.
 *
 * The two workers, the *leader* and the *follower*, are joined by a socket and make the same calls.
 * After each command, both wait for it and read every object that it could write:
 *
 *     leader                        follower
 *     sends the object's hash  ->   compares it with its own, and goes on if they are equal
 *                              <-   otherwise asks for the bytes
 *     sends the bytes          ->   compares them as a replay would, and logs what it finds
 *                                   writes the leader's bytes into its own object
 *
 * The last step gives each command the same inputs on both sides, so rounding cannot pile up until
 * it looks like a fault. The follower ends at the first fault, and its log has the result.
 *
 * While a user event holds commands back, nothing can be read. Their objects stay *pending* until
 * it is set, and a fault is then put down to the last command that wrote the object.
 *
 * What kernels print cannot be read in a worker, so the parent compares that afterwards; see
 * launch_text.h. run/lockstep.h starts the pair. This file has what the parent shares with them. */
#pragma once

#include "replayer/plan/task.h"

/* The reason with which a side ends when its socket closes. */
#define CLTAPE_PEER_ENDED "the other replay has ended"

/* Of each kind but the worst, the first is kept. Expected values are the leader's. */
enum cltape_lockstep_finding {
    CLTAPE_FOUND_FAULT, /* which ends both runs */
    CLTAPE_FOUND_OPEN,  /* a fault that a measurement may explain, if the plan passes those */
    CLTAPE_FOUND_DOUBT, /* beyond the tolerance, but it may be rounding */
    CLTAPE_FOUND_DRIFT, /* within the tolerance */
    CLTAPE_FOUND_WORST, /* the greatest doubt or drift */
    CLTAPE_FOUND_INPUT, /* a difference in the inputs of the focus, before it ran */
    CLTAPE_FOUND_KIND_COUNT
};

/* It comes from a worker's log, so its flags are numbers. */
struct cltape_lockstep_totals {
    uint64_t compared, drifted, unreadable; /* results */
    uint64_t has_compared_inputs, has_filled_memory;

    /* The commands of which any may be at fault, if a user event held several back; or 0. */
    uint64_t first_suspect, last_suspect;
};

/* Whether the task lets the results of this call count. `kernel` may be NULL. */
bool cltape_lockstep_judges(const struct cltape_task *task, uint64_t call, const char *kernel);
