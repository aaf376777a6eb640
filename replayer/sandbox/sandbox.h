/* Confines a worker before it loads a driver, since a trace's kernels may run natively in it.
 * docs/security.md says what that promises. */
#pragma once

#include "replayer/targets/pairing.h"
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
    const char *traces[2];     /* whose code it runs, or NULL */
    bool is_unconfined;        /* --no-sandbox */
    const char *build_options; /* the user's, or NULL */
    const GPtrArray *rules;    /* or NULL */
    int descriptors[2];        /* that stay open besides nameless files, or 0 */
};

/* For the parent, before it starts a worker. It refuses a device that runs kernels as native code
 * where the system cannot confine them, and makes room in the kernel cache. */
bool cltape_sandbox_prepare(const struct cltape_confinement *confinement,
                            struct cltape_error *error);

/* For a worker with one thread. It applies the targets' settings, gives the drivers their kernel
 * cache, and confines the worker unless `is_unconfined`. There is no way back. */
bool cltape_sandbox_enter(const struct cltape_confinement *confinement, struct cltape_error *error);
