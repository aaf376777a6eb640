#pragma once

#include "opencl.h"

cl_mem gl_create_from_va_surface(cl_context context, cl_mem_flags flags, const cl_uint *surface,
                                 cl_uint plane, cl_int *status);
