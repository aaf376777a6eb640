/* One recorded call on its way to the driver. */
#pragma once

#include "replayer/engine/engine.h"

struct cltape_invocation {
    const struct cltape_call *call; /* has its status and outputs only once its LEAVE is read */
    struct cltape_fate fate;
    bool has_started, is_early, is_skipped;

    const struct cltape_function *function; /* what is called; at first the recorded one */
    const struct cltape_pairing *pairing;   /* where the call goes */
    cltape_entry_point entry_point;
    uint64_t words[CLTAPE_MAX_PARAMETERS];
    struct cltape_arena arena; /* what the words point to */
    bool is_approximate;       /* an invalid argument could only be imitated */
    bool uses_spare;
    bool concerns_stand_in;

    cl_int status;
    uint64_t result;
    bool is_status_free; /* it may differ from the recorded one */

    cltape_id described;         /* by a MEMORY record within the call */
    struct cltape_object *queue; /* of a command that was enqueued */
    uint64_t command;
    cl_event pending; /* a reference; an early call is over when it completes */
};

/* The word for a parameter that the function has. */
#define CLTAPE_WORD(invocation, name) \
    ((invocation)->words[CLTAPE_POSITION((invocation)->function, name)])

/* Finds the function and turns the arguments into words. False if the call is not to be made: it
 * has been skipped, or the replay has ended. */
bool cltape_invocation_prepare(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Calls the driver. An early call is kept from blocking. */
void cltape_invocation_call(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Instead of preparing: calls another core function in its place, with these arguments. */
void cltape_invocation_substitute(struct cltape_engine *engine,
                                  struct cltape_invocation *invocation,
                                  enum cltape_function_id function, const uint64_t *words);

/* Prepares and calls. */
void cltape_invocation_run(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Leaves the call out, with a note unless `why` is NULL. Gives false. */
bool cltape_invocation_skip(struct cltape_engine *engine, struct cltape_invocation *invocation,
                            const char *why);

/* Zeroed room that lasts as long as the invocation. */
void *cltape_invocation_alloc(struct cltape_invocation *invocation, size_t count, size_t size);

/* Binds the objects that the call yielded, once its LEAVE has been read. */
void cltape_invocation_bind(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* NULL if the pairing's platform lacks the function, or has another revision of it. */
cltape_entry_point cltape_entry_point_find(struct cltape_engine *engine,
                                           const struct cltape_function *function,
                                           const struct cltape_pairing *pairing);
