/* Holds a launch against the limits that a device reports, for itself and for the kernel. */
#pragma once

#include "replayer/adapt/request.h"
#include "replayer/engine/core/invocation.h"

struct cltape_launch_size {
    bool has_local;
    uint64_t global[CLTAPE_DIMENSIONS], local[CLTAPE_DIMENSIONS]; /* 0 in an unused dimension */
};

struct cltape_launch_size cltape_launch_size_of_call(const struct cltape_call *call);
struct cltape_launch_size cltape_launch_size_of_request(const struct cltape_request *request);

/* Asks the driver. A compiler that is the recorded one has no limit that the recording did not
 * meet, so then the answer is empty. */
struct cltape_kernel_limits cltape_kernel_limits_ask(const struct cltape_engine *engine,
                                                     const struct cltape_pairing *pairing,
                                                     cl_kernel kernel);

/* Whether this is one of the errors that drivers give for a launch beyond their limits. */
bool cltape_is_launch_limit_error(cl_int status);

/* The limit that the launch exceeds, in words that can follow "this device", or NULL. Free it. */
char *cltape_launch_exceeds(const struct cltape_pairing *pairing,
                            const struct cltape_kernel_limits *kernel,
                            const struct cltape_launch_size *size);
