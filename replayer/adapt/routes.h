/* How each function is reached on a stand-in device: itself, through an equivalent, or not at all.
 */
#pragma once

#include "replayer/adapt/equivalents.h"

struct cltape_route {
    bool is_known;
    cltape_entry_point entry_point;             /* NULL unless the driver's own is used */
    const struct cltape_equivalent *equivalent; /* otherwise; NULL if there is none */
    const struct cltape_rule *rule;             /* that asked for the equivalent, or NULL */
};

const struct cltape_route *cltape_route_find(struct cltape_engine *engine,
                                             const struct cltape_pairing *pairing,
                                             const struct cltape_function *function);

static inline bool cltape_route_exists(const struct cltape_route *route)
{
    return route->entry_point || route->equivalent;
}

/* Makes the call by its route, with no other adaptation. */
void cltape_route_follow(struct cltape_request *request);

/* The same for another function, with the request's arguments as cltape_request_as passes them. */
void cltape_route_follow_as(struct cltape_request *request, enum cltape_function_id function);

/* Follows `other`, and gives its outcome to `request`. */
void cltape_route_delegate(struct cltape_request *request, struct cltape_request *other);

/* The extension or the version of OpenCL that has a function. */
struct cltape_label cltape_function_origin(const struct cltape_function *function);
