/* Confines a worker before it loads a driver, since a trace's kernels may run natively in it.
 * docs/security.md says what that promises. */
#pragma once

#include "replayer/targets/choice.h"
#include "replayer/targets/worker.h"

#define CLTAPE_SANDBOX_ADVICE                                                               \
    "name the files that it needs in CLTAPE_SANDBOX_READ or CLTAPE_SANDBOX_WRITE, or give " \
    "--no-sandbox for a trace that you trust"

/* What this system cannot enforce, as a sentence; NULL if it can do all. */
const char *cltape_sandbox_shortfall(void);

/* What a worker needs of the world outside. */
struct cltape_confinement {
    const struct cltape_worker *worker;
    const struct cltape_target *target, *fallback; /* the second may be NULL */
    const struct cltape_pairing *pairings;
    size_t pairing_count;
    const char *build_options; /* the user's, or NULL */
    const char *outbox;        /* a folder for results, or NULL */
    int descriptors[2];        /* that stay open besides nameless files, or 0 */
};

/* For a worker with one thread, whose environment has the targets' settings. There is no way back.
 * Whatever the system cannot enforce is left out. */
bool cltape_sandbox_enter(const struct cltape_confinement *confinement, struct cltape_error *error);
