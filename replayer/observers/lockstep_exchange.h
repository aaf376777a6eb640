/* Compares one result between the two sides of a lock-step, over their socket. Both sides call the
 * same function at the same point of the trace, and only the follower learns how it came out. */
#pragma once

#include "replayer/engine/checks/spans.h"

enum cltape_agreement {
    CLTAPE_SIDES_EQUAL, /* which is also all that the leader is ever told */
    CLTAPE_SIDES_UNREADABLE,
    CLTAPE_SIDES_ROUNDED, /* they differ within the tolerance */
    CLTAPE_SIDES_DIFFER,
};

struct cltape_exchange {
    enum cltape_agreement agreement;
    struct cltape_outcome outcome; /* for the last two */
};

/* With `takes_over`, the follower's object gets the leader's bytes. */
void cltape_exchange_object(struct cltape_engine *engine, struct cltape_memory_ref ref,
                            struct cltape_site site, bool takes_over,
                            struct cltape_exchange *exchange);

/* Compares bytes that a command has delivered to the host. */
void cltape_exchange_output(const struct cltape_spans *start, struct cltape_site site,
                            struct cltape_exchange *exchange);
