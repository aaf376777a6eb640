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
