/* A route is the way in which a function is reached on a device: through the driver's entry point,
 * through an equivalent, or not at all. An equivalent is used where a rule's `substitute` names the
 * function, or where the device lacks it. Each route is chosen once. */
#pragma once

#include "quirks/host.h"

#define CLTAPE_COMMAND_BUFFER_EXTENSION "cl_khr_command_buffer"

/* Returns the name of the extension that has a function, or NULL for a core function. */
const char *cltape_function_extension(const struct cltape_function *function);

/* Returns the version of OpenCL that added a core function. */
cl_version cltape_function_version(const struct cltape_function *function);

/* Returns that extension or version as the user knows it, such as "OpenCL 2.1". */
struct cltape_label cltape_function_origin(const struct cltape_function *function);

const struct cltape_route *cltape_route_find(struct cltape_host *host, size_t device,
                                             const struct cltape_function *function);

static inline bool cltape_route_exists(const struct cltape_route *route)
{
    return route->entry_point || route->equivalent;
}

/* Makes the call by its route, with no other action. Without a route, it reports a failure. */
void cltape_route_follow(struct cltape_request *request);

/* Makes the call `other` by its route, and gives its status and result to `request`. */
void cltape_route_delegate(struct cltape_request *request, struct cltape_request *other);

/* Delegates to another function, with the arguments that cltape_request_as passes on. */
void cltape_route_follow_as(struct cltape_request *request, enum cltape_function_id function);

/* A chain is several commands in the place of one. Each waits for the one before it, so that any
 * queue runs them in order. The first has the original's wait list, and the last gives its event.
 */
struct cltape_chain {
    struct cltape_request *original;
    cl_command_queue queue;
    cl_event tail; /* NULL at first */
};

/* Sets the queue, the events and the blocking flag of `command`, and makes it with `step`. A
 * failure becomes the original's status, and no later command is made. */
void cltape_chain_add(struct cltape_chain *chain, struct cltape_request *command, cltape_step step);

/* Gives the original its event, and waits if the original is a blocking call. */
void cltape_chain_end(struct cltape_chain *chain);

#define CLTAPE_NO_FUNCTION CLTAPE_FUNCTION_COUNT

/* An equivalent is what can be called in the place of a function: another form of it, several older
 * calls, or nothing at all. equivalents.c has them all. */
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

/* Returns a new kernel like the request's, with the same arguments, even without clCloneKernel. */
cl_kernel cltape_request_duplicate_kernel(const struct cltape_request *request, cl_int *status);

/* Sets an argument of the request's kernel on `kernel` as well. One that was never set, or whose
 * memory is freed, is left out. */
cl_int cltape_kernel_set_again(const struct cltape_request *request, cl_kernel kernel,
                               cl_uint index, const struct cltape_host_argument *argument);
