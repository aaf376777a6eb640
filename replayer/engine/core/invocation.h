/* One recorded call on its way to the driver. */
#pragma once

#include "quirks/request.h"
#include "replayer/engine/core/engine.h"

enum {
    CLTAPE_DIMENSIONS = 3
};

/* The answers of clGetKernelWorkGroupInfo. Each is 0 if it is not known. */
struct cltape_kernel_limits {
    size_t group_items;
    size_t required_size[CLTAPE_DIMENSIONS];
    cl_ulong local_bytes;
};

struct cltape_invocation {
    const struct cltape_call *call; /* has its status and outputs only once its LEAVE is read */
    struct cltape_recorded_result recorded_result;
    struct cltape_kernel_limits recorded_limits; /* of a launch that was refused for its size */
    bool has_started, is_early, is_skipped;

    const struct cltape_function *function; /* what is called; at first the recorded one */
    const struct cltape_pairing *pairing;   /* where the call goes */
    cltape_entry_point entry_point;         /* NULL if the driver lacks the function */
    uint64_t words[CLTAPE_MAX_PARAMETERS];
    struct cltape_arena arena; /* what the words point to */
    bool is_approximate;       /* an invalid argument could only be imitated */
    bool uses_dummy_memory;
    bool uses_imitation, makes_imitation;
    bool uses_other_kind; /* a stand-in that is no object of the recorded kind */

    cl_int status;
    uint64_t result;
    bool is_status_free; /* it may differ from the recorded one */

    cltape_id described;         /* by a MEMORY record within the call */
    struct cltape_object *queue; /* of a command that was enqueued */
    uint64_t command;
    cl_event pending; /* a reference; an early call is over when it completes */
};

/* Finds the function and turns the arguments into words. False if the call is not to be made: it
 * has been skipped, or the replay has ended. */
bool cltape_invocation_prepare(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Calls the driver, through the adaptation stage if the recorded one took the call. An early call
 * is kept from blocking. */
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

/* The call as it is now, for the adaptation stage. */
struct cltape_request cltape_invocation_request(struct cltape_engine *engine,
                                                struct cltape_invocation *invocation);

bool cltape_is_build_failure(cl_int status);
bool cltape_is_option_error(cl_int status);
