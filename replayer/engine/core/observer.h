/* An observer follows a replay for its own ends. The engine then gives no verdict on what differs
 * from the recording: it tells the observer, and goes on. */
#pragma once

#include "replayer/result/findings.h"

struct cltape_engine;
struct cltape_invocation;
struct cltape_request;
struct cltape_spans;

/* A difference, or how the replay ended. */
struct cltape_deviation {
    enum cltape_verdict verdict;
    struct cltape_difference difference;
    uint64_t fingerprint;           /* of wrong data */
    char doubt[CLTAPE_REMARK_SIZE]; /* why it may prove nothing, or "" */
};

/* It begins a larger structure, of which the worker has its own copy. Any hook may be NULL. */
struct cltape_observer {
    bool fills; /* new memory, with this byte */
    uint8_t fill;
    bool has_noise;         /* in the place of that byte */
    bool compares_refusals; /* no launch is kept from the driver for its size */
    uint64_t stop_before;   /* a call, or 0 */
    int descriptor;         /* that it needs in the sandbox, or 0 */

    /* Around each call; the second only if the driver has taken it. */
    void (*before)(struct cltape_engine *engine, struct cltape_invocation *invocation);
    void (*after)(struct cltape_engine *engine, struct cltape_invocation *invocation);

    /* Stands before the adaptation stage, and passes each request on to it. */
    void (*call)(struct cltape_engine *engine, struct cltape_request *request);

    /* False keeps the output from being compared with the recording, or replaced by it. */
    bool (*output)(const struct cltape_spans *start, struct cltape_site site);

    void (*end)(struct cltape_engine *engine);

    /* Set by whoever starts the replay. */
    void (*differ)(struct cltape_engine *engine, const struct cltape_deviation *deviation);
    struct cltape_deposits *deposits;
};
