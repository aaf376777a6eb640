/* Confines a worker before it loads a driver, since a trace's kernels may run natively in it.
 * docs/security.md says what that promises. */
#pragma once

#include "replayer/targets/pairing.h"

#define CLTAPE_SANDBOX_ADVICE                                                               \
    "name the files that it needs in CLTAPE_SANDBOX_READ or CLTAPE_SANDBOX_WRITE, or give " \
    "--no-sandbox for a trace that you trust"

/* What a worker is going to do, from which follows what it needs of the world outside. */
struct cltape_confinement {
    const struct cltape_target *target, *fallback; /* the second may be NULL */
    const struct cltape_pairing *pairings;
    size_t pairing_count;
    const char *traces[2];     /* whose code it runs, or NULL */
    bool is_unconfined;        /* --no-sandbox */
    const char *build_options; /* the user's, or NULL */
    const GPtrArray *rules;    /* or NULL */
};

/* Returns what this system cannot enforce, as a sentence, or NULL if it can do all. */
const char *cltape_sandbox_shortfall(void);

/* Starts a worker that has the targets' settings and its kernel cache, and is confined before the
 * request's body begins. The request needs no environment. It refuses a device that runs kernels as
 * native code where the system cannot confine them. If confining fails in the worker, the body is
 * not called, and a struct cltape_error says why, with which the shared block must begin. */
struct cltape_worker *cltape_sandbox_start(const struct cltape_confinement *confinement,
                                           const struct cltape_worker_request *request,
                                           struct cltape_error *error);

/* Starts a worker that runs these programs and no driver, confined as far as the system allows. It
 * can read only them and the system's software, and write only to its scratch folder. Its shared
 * block is as above. */
struct cltape_worker *cltape_sandbox_start_tools(const GPtrArray *programs, bool is_unconfined,
                                                 const struct cltape_worker_request *request,
                                                 struct cltape_error *error);
