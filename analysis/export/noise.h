/* How far rounding moves each output, for an exported program. That program has no varied kernels
 * to ask, so it gets one measured allowance for each output. */
#pragma once

#include "replayer/run/run.h"

struct cltape_noise {
    /* So many elements may be further off than a few ULP, real numbers by this distance or this
     * share of their size, and others by so many steps. */
    uint64_t elements, steps;
    double distance, share;
};

/* `typed` is a run of the plan with CLTAPE_OBSERVE_TYPES. Returns a table of cltape_noise by record
 * position, with the outputs that kernels round. It fails like cltape_run_make. */
GHashTable *cltape_noise_measure(const struct cltape_run *typed, struct cltape_error *error);
