/* The state of the adaptation, and the steps that adapter.c gives to the engine and to the rules.
 *
 * A request's device is the index of its pairing, its kernel is a cltape_object, and its program is
 * a cltape_recorded_program. */
#pragma once

#include "quirks/host.h"
#include "replayer/engine/core/invocation.h"

struct cltape_adaptation {
    struct cltape_host host;
    struct cltape_engine *engine;
    bool needs_command_lists; /* the driver's own command buffers are not to be used */
    GHashTable *view_copies;  /* by handle; NULL until there is one */
};

static inline struct cltape_engine *cltape_host_engine(const struct cltape_host *host)
{
    return CLTAPE_CONTAINER_OF(host, struct cltape_adaptation, host)->engine;
}

static inline const struct cltape_pairing *
cltape_request_pairing(const struct cltape_request *request)
{
    return &cltape_host_engine(request->host)->plan->pairings[request->device];
}

/* Notes that the request's program is built in another way, so its recorded binaries are stale. */
void cltape_mark_program_altered(const struct cltape_request *request);

static inline bool cltape_function_takes_properties(const struct cltape_function *function)
{
    enum cltape_operation operation = function->operation;
    return operation == CLTAPE_OP_CREATE_CONTEXT || operation == CLTAPE_OP_CREATE_QUEUE ||
           operation == CLTAPE_OP_CREATE_MEM || operation == CLTAPE_OP_ALLOCATE;
}

/* Drops the properties and flags that this device does not know. */
void cltape_properties_drop_unknown(struct cltape_request *request);

/* Another release of the recorded driver gets its vendor's own properties and flags. This drops
 * them if the request has failed in a way that they may explain, and returns whether it did. */
bool cltape_properties_drop_refused(struct cltape_request *request);

/* Drops the options that this compiler does not have, and lowers too new a version of OpenCL C. */
void cltape_compilation_fit_options(struct cltape_request *request);

/* Adds the user's options, and makes the build, compile or link. */
void cltape_compilation_build(struct cltape_request *request);

/* Makes a program. The fallback device gets a binary only if it is one of its own. */
void cltape_compilation_create_program(struct cltape_request *request);

/* Tells whether the request's kernel or program is made from a varied source. The next functions
 * are only for such requests. */
bool cltape_request_is_varied(const struct cltape_request *request);

/* The first leaves only the options that a varied source needs. The second makes the build, and
 * ends the replay as unsupported if that fails. */
void cltape_variation_choose_options(struct cltape_request *request);
void cltape_variation_build(struct cltape_request *request);

/* These come before and after a launch. Either may end the replay as unsupported. */
void cltape_variation_set_argument(const struct cltape_request *launch);
void cltape_variation_check_launch(const struct cltape_request *launch);

/* The first logs the binary of a program that has just been built, if later runs need it. The
 * second makes a program from such a binary and not from its source or its parts, or returns false.
 */
void cltape_kept_binaries_log(const struct cltape_request *build);
bool cltape_kept_binaries_load(struct cltape_request *creation);

/* These make a new mem object, a retain or release, and a command, with or without a view copy. */
void cltape_view_copies_create(struct cltape_request *request);
void cltape_view_copies_count_reference(struct cltape_request *request);
void cltape_view_copies_surround(struct cltape_request *request, cltape_step step);

/* Makes a launch that has a local size, with the largest one that fits. A later difference proves
 * nothing if the size changed and the kernel's code may depend on it. */
void cltape_local_size_launch(struct cltape_request *request);

/* Gives a launch that has no local size one that the seed chooses, if its kernel could tell. */
void cltape_local_size_vary(struct cltape_request *request, uint32_t seed);

/* Lists all that is lacking. It ends the replay if anything is, and under --check in any case. */
void cltape_preflight_run(struct cltape_engine *engine);

/* Returns a sentence if one device refused a call, here or when recorded, because its version of
 * OpenCL is too old for it. Otherwise it returns NULL. The caller frees it. */
char *cltape_versions_explain(const struct cltape_invocation *invocation, bool was_refused_here);

/* Returns the limit that explains why a call's status differs, or NULL. The caller frees it. */
char *cltape_limits_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);

/* Whether to leave out a call that failed when recorded, because a limit of that device
 * stopped it, and here it would change memory or an argument. */
bool cltape_limits_leave_out(struct cltape_engine *engine,
                             const struct cltape_invocation *invocation);

/* Ends the replay as unsupported if a launch in an imitated command buffer has failed for a limit.
 * The recorded call names no kernel, so cltape_limits_explain could not tell that. */
void cltape_limits_check_listed_launch(const struct cltape_request *launch);
