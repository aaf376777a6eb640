/* The replay as a host of rule actions (see quirks/host.h), and the state of the adaptation.
 *
 * A request's device is the index of its pairing, its kernel is a cltape_object, and its program is
 * a cltape_recorded_program. */
#pragma once

#include "quirks/host.h"
#include "replayer/engine/core/engine.h"

struct cltape_adaptation {
    struct cltape_host host;
    struct cltape_host_ops ops;
    struct cltape_engine *engine;
    bool needs_command_lists;    /* the driver's own command buffers are not to be used */
    GHashTable *view_copies;     /* by handle; NULL until there is one */
    GHashTable *shrunk_programs; /* those with a kernel that got a smaller local size */
};

/* Returns the state for a replay. The caller sets `prepare`, `surround` and `send` in its `ops`. */
struct cltape_adaptation *cltape_adaptation_create(struct cltape_engine *engine);

static inline struct cltape_engine *cltape_host_engine(const struct cltape_host *host)
{
    return CLTAPE_CONTAINER_OF(host, struct cltape_adaptation, host)->engine;
}

static inline const struct cltape_pairing *
cltape_request_pairing(const struct cltape_request *request)
{
    return &cltape_host_engine(request->host)->plan->pairings[request->device];
}

/* Has the report name this rule. */
void cltape_mark_rule_used(struct cltape_engine *engine, const struct cltape_rule *rule);

/* Notes that the request's program is not built as recorded, so its recorded binaries do not fit.
 */
void cltape_mark_program_altered(const struct cltape_request *request);
