/* Measures the time that kernels take on the device, over repeated replays, and bisects for a
 * slowdown. */
#pragma once

#include "analysis/faults/search.h"

/* A median, and the range that holds the true one with 95% confidence. */
struct cltape_estimate {
    double median, low, high;
};

/* Sorts the array of doubles, which must not be empty. With fewer than 6 samples, the range is that
 * of them all. */
struct cltape_estimate cltape_estimate_of(GArray *samples);

struct cltape_kernel_timing {
    char kernel[CLTAPE_NAME_SIZE];
    uint64_t launches;
    struct cltape_estimate ns; /* of all its launches together */
};

/* Returns an array of cltape_kernel_timing, the longest first, or NULL if the session fails. If the
 * kernels cannot be timed, the array is empty and `*reason` says why. Free both. */
GArray *cltape_time_kernels(struct cltape_session *session, struct cltape_device_list *device_list,
                            unsigned runs, char **reason);

struct cltape_slowdown {
    char kernel[CLTAPE_NAME_SIZE]; /* "" for all kernels together */
    struct cltape_estimate ratio;  /* of the later bound's time to the first target's */
    double before_ns, after_ns;
    bool is_too_noisy;
};

/* Bisects for the first target whose kernels take more than `factor` times as long as on the first.
 * Each target and the first take turns until the confidence range of their ratio lies on one side
 * of the factor. Returns false if the session fails. */
bool cltape_bisect_slowdown(struct cltape_target_search *search, double factor,
                            struct cltape_slowdown *slowdown);
