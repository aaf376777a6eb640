/* An equivalent is what can be called in the place of a function: another form of it, several older
 * calls, or nothing at all. routes.h decides when one is used. */
#pragma once

#include "quirks/host.h"

#define CLTAPE_NO_FUNCTION CLTAPE_FUNCTION_COUNT

struct cltape_equivalent {
    enum cltape_function_id function;
    enum cltape_function_id replacement; /* that the device must have; or CLTAPE_NO_FUNCTION */
    cltape_step imitate; /* if NULL, the replacement gets the arguments of the same names */
};

/* Returns a function's best equivalent, or NULL. Any others follow it in memory. */
const struct cltape_equivalent *cltape_equivalent_find(const struct cltape_function *function);

/* Returns a line for the report, which the caller frees. */
char *cltape_equivalent_describe(const struct cltape_equivalent *equivalent);

/* Whether the equivalent of one of Intel's USM allocators is fine-grained SVM, and not coarse. */
bool cltape_usm_needs_fine_svm(const struct cltape_function *allocator);

/* USM lets a kernel declare that it may reach any allocation, and SVM does not. So where USM is
 * imitated, the first of these returns true for a clSetKernelExecInfo that must not be made, and
 * the second declares every allocation before a launch. */
bool cltape_usm_absorbs_exec_info(const struct cltape_request *request);
void cltape_usm_declare_allocations(const struct cltape_request *launch);

/* Returns the program of the request's kernel, without retaining it. */
cl_program cltape_request_kernel_program(const struct cltape_request *request);

/* Sets an argument of the request's kernel on `kernel` as well. One that was never set, or whose
 * memory is freed, is left out. */
cl_int cltape_kernel_set_again(const struct cltape_request *request, cl_kernel kernel,
                               cl_uint index, const struct cltape_host_argument *argument);
