/* The least that a working device does. */
#pragma once

#include "format/api/api.h"

/* Builds and runs a tiny kernel, and checks its result. Nothing is released, so this is for a
 * process that is about to end. */
bool cltape_self_test(const cl_icd_dispatch *cl, cl_device_id device);
