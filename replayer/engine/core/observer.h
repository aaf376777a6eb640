/* The hooks through which an observer follows a run; see observers/observers.h. */
#pragma once

#include "replayer/result/findings.h"

struct cltape_engine;
struct cltape_invocation;
struct cltape_request;
struct cltape_spans;

/* Any hook may be NULL. */
struct cltape_observer {
    /* These are called before the first record, and after the last if the run gets that far. */
    void (*begin)(struct cltape_engine *engine);
    void (*end)(struct cltape_engine *engine);

    /* These are called around each call, the second only if the driver has accepted it. */
    void (*before)(struct cltape_engine *engine, struct cltape_invocation *invocation);
    void (*after)(struct cltape_engine *engine, struct cltape_invocation *invocation);

    /* Gets each request in the place of the adapter, and must pass it on to that. */
    void (*call)(struct cltape_engine *engine, struct cltape_request *request);

    /* Gets each output. If it returns false, that is neither compared with the recorded bytes nor
     * replaced with them. */
    bool (*output)(const struct cltape_spans *start, struct cltape_site site);

    bool ends_at_difference; /* like a plain replay, and does not log it */
};
