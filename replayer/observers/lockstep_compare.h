/* Compares one result between the two sides of a lock-step. Both make the same call here. */
#pragma once

#include "replayer/engine/checks/spans.h"

struct cltape_offer {
    struct cltape_engine *engine;
    int line;
    bool leads;
    struct cltape_site site;
    bool takes_over; /* the follower's object gets the leader's bytes */
};

enum cltape_likeness {
    CLTAPE_ALIKE, /* also all that the leader ever learns */
    CLTAPE_UNREADABLE,
    CLTAPE_ROUNDED,
    CLTAPE_UNLIKE,
};

struct cltape_answer {
    enum cltape_likeness likeness;
    struct cltape_deviation deviation; /* for the last two */
};

void cltape_lockstep_compare_object(const struct cltape_offer *offer, struct cltape_memory_ref ref,
                                    struct cltape_answer *answer);
void cltape_lockstep_compare_output(const struct cltape_offer *offer,
                                    const struct cltape_spans *start, struct cltape_answer *answer);
