/* Finds the first command whose result differs between two targets. */
#pragma once

#include "analysis/session.h"
#include "replayer/run/lockstep.h"

/* How a difference shows, and so how to look for it again. */
enum cltape_symptom {
    CLTAPE_NO_SYMPTOM,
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
    const struct cltape_device *device;  /* or NULL */
    char obstacle[CLTAPE_SENTENCE_SIZE]; /* why it cannot run the trace, or "" */
    struct cltape_outcome call_outcome;  /* for wrong conduct */
    struct cltape_remarks adaptations;
};

struct cltape_divergence {
    enum cltape_verdict verdict;
    enum cltape_symptom symptom;
    struct cltape_difference first; /* expected values are the good target's */
    struct cltape_side_report sides[CLTAPE_ROLE_COUNT];
    char reason[CLTAPE_SENTENCE_SIZE]; /* for UNSUPPORTED */
    struct cltape_remarks notes;

    uint64_t fingerprint;     /* of a wrong result */
    bool is_exact;            /* which is within the tolerance */
    uint64_t output;          /* the call that delivers a wrong output */
    enum cltape_fill fill;    /* of new memory, with which it shows */
    uint64_t compared_until;  /* the call at which the targets part or end; or 0 */
    bool is_unlike_recording; /* on either target, if only in bytes that nothing wrote */
    enum cltape_inputs inputs;
    struct cltape_difference input;  /* the first that differs */
    struct cltape_difference origin; /* after the command that spoiled it; with call 0 if unknown */

    /* If not "", a death is pinned to its command by a pacer that avoids this function. */
    char synced_without[CLTAPE_NAME_SIZE];

    struct cltape_lockstep_totals totals;
    struct cltape_difference drift; /* the first result that differs within the tolerance */
};

/* The difference that a report begins with: `first`, unless that command only inherited it. */
const struct cltape_difference *cltape_divergence_cause(const struct cltape_divergence *found);

/* Tries again while it finds a match. With `sought`, it passes over all other differences. NULL if
 * the session fails. Free it with g_free. */
struct cltape_divergence *cltape_diff(struct cltape_session *session, struct cltape_pair pair,
                                      const struct cltape_divergence *sought, unsigned tries);

/* Targets that match each other may both be wrong. Adds a note if a plain replay says so. False if
 * the session fails. */
bool cltape_diff_check_recording(struct cltape_session *session, struct cltape_pair pair,
                                 struct cltape_divergence *found);

/* One pass in lock-step that judges only the command of a wrong result, or a wrong output. */
struct cltape_lockstep *cltape_diff_revisit(struct cltape_session *session, struct cltape_pair pair,
                                            const struct cltape_divergence *sought);

/* Such a pass, which sets the verdict by whether the same wrong bytes come again. */
struct cltape_lockstep *cltape_diff_confirm(struct cltape_session *session, struct cltape_pair pair,
                                            struct cltape_divergence *found);

/* The observer for replays that show the sought conduct. */
struct cltape_task cltape_diff_observer(const struct cltape_divergence *sought);
