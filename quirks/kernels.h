/* Gives one kernel's arguments to another, for clones and for the fallback device. */
#pragma once

#include "quirks/host.h"

/* Returns the program of the request's kernel, without retaining it. */
cl_program cltape_request_kernel_program(const struct cltape_request *request);

/* Sets an argument of the request's kernel on `kernel` as well. One that was never set, or whose
 * memory is freed, is left out. */
cl_int cltape_kernel_set_again(const struct cltape_request *request, cl_kernel kernel,
                               cl_uint index, const struct cltape_host_argument *argument);

/* Returns a new kernel like the request's, with the same arguments, even without clCloneKernel. */
cl_kernel cltape_kernel_clone(const struct cltape_request *request, cl_int *status);
