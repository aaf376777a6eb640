/* Loading the real driver. */
#pragma once

#include "opencl.h"

/* Fills `faulty_driver` from that library and returns its first platform, or aborts. */
cl_platform_id driver_load(const char *name);
