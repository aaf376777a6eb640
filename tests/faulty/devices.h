/* The program gets proxies for the real driver's platform and devices, since it may also be using
 * those directly. They are translated wherever one goes in or comes out. */
#pragma once

#include "opencl.h"

extern struct _cl_platform_id *const faulty_platform;
extern cl_platform_id driver_platform;

/* Returns the driver's device behind a proxy. Anything else gives NULL, which the driver
 * refuses. */
cl_device_id device_unwrap(cl_device_id device);

/* Unwraps a list. The caller frees the result, which is NULL if `devices` is. */
cl_device_id *devices_unwrap(const cl_device_id *devices, cl_uint count);

/* Replaces each of the driver's devices in `size` bytes by its proxy. `devices` may be NULL. */
void devices_wrap(void *devices, size_t size);

/* Converts either way between the type that the program sees and the driver's. */
cl_device_type device_type_translate(cl_device_type type);
