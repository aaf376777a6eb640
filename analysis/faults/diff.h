/* Finds the first command whose result differs between two targets.
 *
 * The targets are compared with each other, and not with the recording, in these steps:
 *
 *   1. Both replay the trace by themselves. That shows the first call whose outcome differs: its
 *      result code, a build's status, a crash or a hang (call_outcome.h).
 *   2. Both replay up to that call in lock-step, and compare memory after each command. New memory
 *      holds zeroes; if nothing differs, the step is repeated with another fill.
 *   3. A further pass confirms a wrong result and compares the command's inputs. If an input
 *      differed already, one more pass finds the command that changed it.
 *   4. If no command differs but the outputs do, whole replays are compared, in which no command
 *      is awaited or corrected.
 *
 * A kernel whose results vary even on the good target is ignored, and the steps start again.
 * `bisect` and `minimize` begin with the divergence that comes out, and then look for just that
 * one. */
#pragma once

#include "analysis/session.h"

/* The kind says how a divergence shows, and so how to look for it again. */
enum cltape_divergence_kind {
    CLTAPE_NO_DIVERGENCE,
    CLTAPE_WRONG_RESULT,       /* in memory or printed, after a command that had the same inputs */
    CLTAPE_WRONG_CALL_OUTCOME, /* a result code, a build's status, a crash or a hang */
    CLTAPE_WRONG_OUTPUT,       /* only in a replay that does not stop after each command */
};

enum cltape_inputs {
    CLTAPE_INPUTS_UNKNOWN,
    CLTAPE_INPUTS_SAME,
    CLTAPE_INPUTS_DIFFERENT,
};

struct cltape_side_report {
    const struct cltape_device *device; /* or NULL */
    char reason[CLTAPE_SENTENCE_SIZE];  /* why it cannot run the trace, or "" */
    struct cltape_outcome call_outcome; /* if the kind is WRONG_CALL_OUTCOME */
    struct cltape_remarks adaptations;
};

struct cltape_divergence {
    enum cltape_verdict verdict;
    enum cltape_divergence_kind kind;
    struct cltape_difference first; /* expected values are the good target's */
    struct cltape_side_report sides[CLTAPE_ROLE_COUNT];
    char reason[CLTAPE_SENTENCE_SIZE]; /* for UNSUPPORTED */
    struct cltape_remarks notes;

    uint64_t fingerprint;     /* of a wrong result */
    bool is_exact;            /* the result is wrong only by an exact comparison */
    uint64_t output;          /* the call that delivers a wrong output */
    enum cltape_fill fill;    /* the byte that new memory must hold for it to show */
    uint64_t compared_until;  /* the call at which the targets part or end; or 0 */
    bool is_unlike_recording; /* either target is, if only in bytes that nothing wrote */
    enum cltape_inputs inputs;
    struct cltape_difference input;  /* the first input that differs */
    struct cltape_difference origin; /* at the command that changed it; its call is 0 if unknown */

    /* Unless this is "", a crash or a hang was traced to its command by waiting for each one. That
     * waiting does not use this function, in which the plain replay died. */
    char synced_without[CLTAPE_NAME_SIZE];

    struct cltape_lockstep_totals totals;
    struct cltape_difference drift; /* the first result that differs within the tolerance */
};

/* Compares the targets up to `tries` times, until they differ. With `sought`, all other differences
 * are passed over. Returns NULL if the session fails. Free the result with g_free. */
struct cltape_divergence *cltape_diff(struct cltape_session *session, struct cltape_pair pair,
                                      const struct cltape_divergence *sought, unsigned tries);

/* Targets that match each other may both be wrong. This adds a note if a plain replay says so.
 * Returns false if the session fails. */
bool cltape_diff_check_recording(struct cltape_session *session, struct cltape_pair pair,
                                 struct cltape_divergence *found);

/* Makes one pass in lock-step that judges only the sought wrong result or wrong output. */
struct cltape_lockstep *cltape_diff_again(struct cltape_session *session, struct cltape_pair pair,
                                          const struct cltape_divergence *sought);

/* Returns the task of a replay that is to show the sought call outcome. `sought` may be NULL. */
struct cltape_task cltape_diff_outcome_task(const struct cltape_divergence *sought);
