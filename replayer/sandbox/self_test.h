/* Runs a tiny kernel of cltape's own, to tell a device that works from one that does not. A driver
 * that the sandbox keeps from working must not be blamed for a trace's failure. */
#pragma once

#include "replayer/sandbox/sandbox.h"

/* Builds and runs the kernel in this process, and checks its result. It releases nothing, so it is
 * for a process that is about to end. */
bool cltape_self_test(const cl_icd_dispatch *cl, cl_device_id device);

/* Whether the kernel runs on all the confinement's devices, in a worker that is confined so.
 * `timeout` is the user's, or 0. */
bool cltape_self_test_passes(const struct cltape_confinement *confinement, double timeout);

/* Whether the kernel runs on those devices outside the sandbox, but not inside. The answer is kept
 * with the first device. */
bool cltape_sandbox_hinders(const struct cltape_confinement *confinement, double timeout);
