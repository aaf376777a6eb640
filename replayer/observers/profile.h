/* The time that each kernel takes on the device, by the driver's own profiling events. */
#pragma once

#include "replayer/run/observation.h"

struct cltape_kernel_time {
    char kernel[CLTAPE_NAME_SIZE];
    uint64_t launches, ns;
};

/* One replay. Gives an array of cltape_kernel_time; if that is empty, `*obstacle` may be a reason,
 * to be freed. NULL is bad input. */
GArray *cltape_profile_take(struct cltape_replay_setup setup, char **obstacle,
                            struct cltape_error *error);
