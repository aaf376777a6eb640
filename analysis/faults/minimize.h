/* Makes the smallest trace that matches on the good target, and fails in a known way on the bad. */
#pragma once

#include "analysis/faults/diff.h"

struct cltape_reduction {
    uint64_t calls; /* in the file; 0 if none has been written */
    uint64_t size;
    uint64_t culprit;  /* its number there */
    bool has_snapshot; /* in the place of the culprit's history */
    unsigned blanked_inputs;
    double patience;   /* the time limit under which it was verified, in seconds; or 0 */
    bool has_given_up; /* before every call had been tried */
    bool needs_diff;   /* a plain replay puts the difference down to a limit of the device */
    unsigned runs, failing_runs;         /* of the finished trace on the bad target */
    char obstacle[CLTAPE_SENTENCE_SIZE]; /* why no trace showed the failure */
};

/* Each smaller trace that has been verified goes to `path` at once. False if the session fails. */
bool cltape_minimize(struct cltape_session *session, struct cltape_pair pair,
                     const struct cltape_divergence *sought, const char *path,
                     struct cltape_reduction *reduction);
