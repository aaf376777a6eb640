/* Kernels' device times over repeated replays. */
#pragma once

#include "analysis/faults/search.h"
#include "replayer/run/observation.h"

/* A median, and the range that holds the true one with 95% confidence. */
struct cltape_estimate {
    double median, low, high;
};

/* Sorts the array of doubles, which must not be empty. With under 6 the range is that of them all.
 */
struct cltape_estimate cltape_estimate_of(GArray *samples);

struct cltape_kernel_timing {
    char kernel[CLTAPE_NAME_SIZE];
    uint64_t launches;
    struct cltape_estimate ns; /* of them all together */
};

/* An array of cltape_kernel_timing, the longest first. If it is empty, `*obstacle` may be a reason,
 * to be freed. NULL if the session fails. */
GArray *cltape_time_kernels(struct cltape_session *session,
                            const struct cltape_opened_target *opened, unsigned runs,
                            char **obstacle);

struct cltape_slowdown {
    char kernel[CLTAPE_NAME_SIZE]; /* "" for all together */
    struct cltape_estimate ratio;  /* of the later bound's time to the first target's */
    double before_ns, after_ns;
    bool is_too_noisy;
};

/* Bisects for the first target whose kernels take more than `factor` times as long as the first's.
 * False if the session fails. */
bool cltape_bisect_slowdown(struct cltape_search *search, double factor,
                            struct cltape_slowdown *slowdown);
