/* Makes the smallest trace that matches on the good target and fails on the bad one as `diff` has
 * found.
 *
 * Each candidate is a cut that is blessed on the good target. It is adopted only if it fails in the
 * same way at the same call on the bad target, and matches again on the good one. The first
 * candidate is the failing call with a snapshot of its inputs. If the fault needs more history, it
 * is the calls that the inputs depend on, then all earlier calls, then the whole trace. From there,
 * calls are dropped by function and then by halves, as in delta debugging, and inputs are replaced
 * with zeroes. At last the result is replayed several times to see how often it fails. On request,
 * the program and the launch are shrunk before that; see reduction.h.
 *
 * Without a bad target no candidate can be tried there, so the result is the first one that matches
 * on the good target, with what the recording has of the wrong result. */
#pragma once

#include "analysis/faults/diff.h"

struct cltape_minimize_goal {
    const char *path;
    bool wants_first_cut;     /* the first candidate that fails will do */
    double reduction_seconds; /* for the program and the launch; 0 leaves them as they are */
    bool wants_no_check;      /* a reduced program is not checked for faults of its own */
};

struct cltape_reduction {
    uint64_t calls; /* in the file; 0 if none has been written */
    uint64_t size;
    uint64_t failing_call; /* its number there */
    bool has_snapshot;     /* in the place of that call's history */
    unsigned blanked_inputs;
    double time_limit; /* the time limit under which it was verified, in seconds; or 0 */
    bool has_given_up; /* before every call had been tried */
    bool needs_diff;   /* a plain replay puts the difference down to a limit of the device */
    unsigned runs, failing_runs;       /* of the finished trace on the bad target */
    char reason[CLTAPE_SENTENCE_SIZE]; /* why no trace showed the failure */

    /* These are for a reduction of the program. Sizes are in lines, or for SPIR-V in bytes. */
    uint64_t code_size_before, code_size; /* 0 if there was none */
    bool is_spirv;
    bool is_out_of_time;
    unsigned candidates;
    struct cltape_remarks notes; /* on what was left out, and why */
};

/* Each candidate that is adopted goes to the goal's path at once, so an interruption keeps the best
 * so far. Returns false if the session fails. */
bool cltape_minimize(struct cltape_session *session, struct cltape_pair pair,
                     const struct cltape_divergence *sought,
                     const struct cltape_minimize_goal *goal, struct cltape_reduction *reduction);
