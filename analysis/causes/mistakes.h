/* The mistakes that a program can make, and what their checks share. A mistake is blamed only if
 * the recorded state proves that the call made it, and the driver answered with an error that
 * belongs to it. */
#pragma once

#include "format/base/error.h"
#include "format/call/info.h"
#include "model/state/state.h"

#include <inttypes.h>

/* The cause of one call's failure, while it is being written. */
struct cltape_cause {
    const struct cltape_state *state;
    const struct cltape_call *call;
    GString *text;
    GStringChunk *parts; /* owns what the functions below return */
};

struct cltape_mistake {
    bool (*applies)(const struct cltape_cause *); /* if so, it has written the cause */
    cl_int errors[4]; /* that belong to it; none if the check looks at the error itself */
};

/* Each list ends with an empty entry. */
extern const struct cltape_mistake cltape_argument_mistakes[], cltape_device_mistakes[],
    cltape_event_mistakes[], cltape_handle_mistakes[], cltape_image_mistakes[],
    cltape_kernel_mistakes[], cltape_launch_mistakes[], cltape_memory_mistakes[],
    cltape_program_mistakes[], cltape_transfer_mistakes[];

/* Appends to the cause. Returns true, so that a check can end with it. */
bool cltape_blame(const struct cltape_cause *c, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* These return parts of a sentence, which last as long as the cause. */
const char *cltape_cause_format(const struct cltape_cause *c, const char *format, ...)
    CLTAPE_PRINTF(2, 3);
const char *cltape_cause_label(const struct cltape_cause *c, cltape_id id);
const char *cltape_cause_constant(const struct cltape_cause *c, uint64_t value);
const char *cltape_cause_flags(const struct cltape_cause *c, enum cltape_group group,
                               uint64_t flags);
const char *cltape_cause_sizes(const struct cltape_cause *c, const struct cltape_value *sizes);

/* Returns "argument 1 (float weight)", or "argument 1" if neither the driver nor the source
 * describes it. */
const char *cltape_cause_argument(const struct cltape_cause *c,
                                  const struct cltape_recorded_object *kernel, uint64_t index);

/* Returns the function's own name for one of its parameters. */
const char *cltape_cause_name(const struct cltape_cause *c, enum cltape_parameter_name name);

/* Returns the object with this id, if the trace showed it being made and it is not forgotten. */
const struct cltape_recorded_object *cltape_cause_find(const struct cltape_cause *c,
                                                       enum cltape_object_type type, cltape_id id);

/* CLTAPE_TAKEN(c, QUEUE, command_queue) finds the object that an argument names. */
#define CLTAPE_TAKEN(c, type, name) \
    cltape_cause_find(c, CLTAPE_##type, CLTAPE_ARG_ID((c)->call, name))

/* Whether the function has this parameter, and the call passed NULL. */
#define CLTAPE_IS_NULL(c, name)               \
    (CLTAPE_HAS((c)->call->function, name) && \
     CLTAPE_ARG((c)->call, name)->type == CLTAPE_VALUE_NULL)

/* Returns the call that released an object before this one was entered, or 0. */
uint64_t cltape_cause_released_by(const struct cltape_cause *c, cltape_id id);

/* Returns the context that the call names, or that its first object is in, or NULL. */
const struct cltape_recorded_object *cltape_cause_context(const struct cltape_cause *c);

/* Finds the least and the greatest answer of that context's devices to a query. Returns false
 * unless each of them has one. */
bool cltape_cause_limits(const struct cltape_cause *c, cl_device_info name, uint64_t *least,
                         uint64_t *greatest);

/* Says which argument of the call's kernel holds a released object, if one does. */
bool cltape_blame_released_argument(const struct cltape_cause *c);

/* Says which bits of a bitfield have no name, if any have none. */
bool cltape_blame_unknown_flags(const struct cltape_cause *c);

/* Says which handle is released, unknown or of the wrong type, whatever the error. */
bool cltape_blame_any_handle(const struct cltape_cause *c);

/* Says which list or pointer is missing, whatever the error. */
bool cltape_blame_any_pointer(const struct cltape_cause *c);

/* Returns what an error means in general, or NULL for an unknown one. */
const char *cltape_error_meaning(cl_int error);
