/* The hooks through which an observer follows a run; see observers/observers.h. */
#pragma once

#include "replayer/result/findings.h"

struct cltape_engine;
struct cltape_invocation;
struct cltape_request;
struct cltape_spans;

/* Any hook may be NULL. */
struct cltape_observer {
    /* Before the first record. */
    void (*begin)(struct cltape_engine *engine);

    /* Around each call; the second only if the driver has taken it. */
    void (*before)(struct cltape_engine *engine, struct cltape_invocation *invocation);
    void (*after)(struct cltape_engine *engine, struct cltape_invocation *invocation);

    /* Stands before the adaptation stage, and passes each request on to it. */
    void (*call)(struct cltape_engine *engine, struct cltape_request *request);

    /* False keeps the output from being compared with the recording, or replaced by it. */
    bool (*output)(const struct cltape_spans *start, struct cltape_site site);

    void (*end)(struct cltape_engine *engine);

    /* Gets each difference from the recording, which then gives no verdict and ends nothing. */
    void (*differ)(struct cltape_engine *engine, const struct cltape_outcome *outcome);
};
