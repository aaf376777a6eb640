/* One recorded call on its way to the driver. It is prepared, which turns its arguments into words
 * for this process; an operation may then change those; it is called; and at its LEAVE the objects
 * that it made are bound. */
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
    bool has_started, is_skipped;
    bool is_early; /* it started before its LEAVE; see model/calls/calls.h */

    const struct cltape_function *function; /* what is called; at first the recorded one */
    const struct cltape_pairing *pairing;   /* where the call goes */
    cltape_entry_point entry_point;         /* NULL if the driver lacks the function */
    uint64_t words[CLTAPE_MAX_PARAMETERS];
    struct cltape_arena arena; /* what the words point to */
    bool is_approximate;       /* an invalid argument could not be made quite as recorded */
    bool uses_dummy_memory;
    bool uses_imitation, makes_imitation; /* see the objects' `is_imitation` */
    bool uses_other_kind; /* an imitation that may be no object of the recorded kind */

    cl_int status;
    uint64_t result;
    bool is_status_free; /* it may differ from the recorded one */

    cltape_id described;         /* by a MEMORY record within the call */
    struct cltape_object *queue; /* of a command that was enqueued */
    uint64_t command;            /* its number among all that were */
    cl_event pending;            /* a reference; an early call is over when it completes */
};

/* Finds the function and turns the arguments into words. It gives false if the call is not to be
 * made, because it was skipped or refused. */
bool cltape_invocation_prepare(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Calls the driver, through the adapter if the recorded driver took the call. An early call
 * is kept from blocking. */
void cltape_invocation_call(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Calls another core function in the place of the recorded one, with these arguments. */
void cltape_invocation_substitute(struct cltape_engine *engine,
                                  struct cltape_invocation *invocation,
                                  enum cltape_function_id function, const uint64_t *words);

/* Leaves the call out, with a note unless `why` is NULL. It gives false. */
bool cltape_invocation_skip(struct cltape_engine *engine, struct cltape_invocation *invocation,
                            const char *why);

/* Binds the objects that the call yielded, once its LEAVE has been read. */
void cltape_invocation_bind(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Gives the call as it is now, in the form that the adapter takes. */
struct cltape_request cltape_invocation_request(struct cltape_engine *engine,
                                                struct cltape_invocation *invocation);

/* Turns the recorded values into words, as part of preparing. It gives false if the call is not to
 * be made. */
bool cltape_arguments_translate(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Does the same for one handle, where the function expects an object of this type. */
bool cltape_arguments_handle(struct cltape_engine *engine, struct cltape_invocation *invocation,
                             const struct cltape_value *value, enum cltape_object_type type,
                             uint64_t *word);

/* Takes repetitions out of a call's device list, since several recorded devices may be one here. */
void cltape_arguments_merge_devices(struct cltape_invocation *invocation);

/* These cover the codes of building, compiling and linking. */
bool cltape_is_build_failure(cl_int status);
bool cltape_is_option_error(cl_int status);
