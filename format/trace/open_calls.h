/* Pairs ENTER and LEAVE records into calls. */
#pragma once

#include "format/trace/records.h"

struct cltape_open_call {
    struct cltape_call call;
    struct cltape_arena arena;
    uint64_t weight; /* of what is in the arena */
    struct cltape_open_call *older;
};

/* The calls that have been entered and have not returned. A zeroed set is empty. */
struct cltape_open_calls {
    struct cltape_open_call *newest;
    struct cltape_open_call *spare; /* for reuse; the first is the call that returned last */
    uint64_t entered;
    size_t count; /* of those that are open */
    uint64_t weight;
};

/* Returns the thread's innermost open call, or NULL. */
struct cltape_open_call *cltape_open_calls_find(const struct cltape_open_calls *calls,
                                                uint64_t thread);

/* These open and close a call, and return NULL if the record does not fit its function. Entering
 * takes over the arena of `source`, which holds the arguments. */
const struct cltape_call *cltape_open_calls_enter(struct cltape_open_calls *calls,
                                                  const struct cltape_function *function,
                                                  const struct cltape_record *record,
                                                  uint64_t number, struct cltape_records *source);
const struct cltape_call *cltape_open_calls_leave(struct cltape_open_calls *calls,
                                                  const struct cltape_record *record);

/* Closes the oldest call without a result and returns it, or NULL if none is open. */
const struct cltape_call *cltape_open_calls_abandon(struct cltape_open_calls *calls);

void cltape_open_calls_release(struct cltape_open_calls *calls);
