/* A rule is one mistake that a program can make. It is blamed only if the recorded state proves
 * that the call made it, and the driver answered with an error that belongs to it. */
#pragma once

#include "format/base/error.h"
#include "format/call/info.h"
#include "model/state/state.h"

#include <inttypes.h>

struct cltape_case {
    const struct cltape_state *state;
    const struct cltape_call *call;
    GString *cause;
    GStringChunk *texts; /* owns what the functions below return */
};

struct cltape_rule {
    bool (*applies)(const struct cltape_case *); /* and if so, it has written the cause */
    cl_int errors[4];                            /* none, if it looks at the error itself */
};

/* Each ends with an empty rule. */
extern const struct cltape_rule cltape_argument_rules[], cltape_device_rules[],
    cltape_event_rules[], cltape_handle_rules[], cltape_image_rules[], cltape_kernel_rules[],
    cltape_launch_rules[], cltape_memory_rules[], cltape_program_rules[], cltape_transfer_rules[];

/* Appends to the cause, and gives true. */
bool cltape_blame(const struct cltape_case *c, const char *format, ...) CLTAPE_PRINTF(2, 3);

const char *cltape_case_text(const struct cltape_case *c, const char *format, ...)
    CLTAPE_PRINTF(2, 3);
const char *cltape_case_label(const struct cltape_case *c, cltape_id id);
const char *cltape_case_constant(const struct cltape_case *c, uint64_t value);
const char *cltape_case_flags(const struct cltape_case *c, enum cltape_group group, uint64_t flags);
const char *cltape_case_sizes(const struct cltape_case *c, const struct cltape_value *sizes);

/* "argument 1 (float weight)", or "argument 1" if neither driver nor source describes it. */
const char *cltape_case_argument(const struct cltape_case *c,
                                 const struct cltape_recorded_object *kernel, uint64_t index);

/* What this function calls a parameter that it has. */
const char *cltape_case_name(const struct cltape_case *c, enum cltape_parameter_name name);

/* The object with this id, if the trace showed it being made and all of it is still known. */
const struct cltape_recorded_object *cltape_case_find(const struct cltape_case *c,
                                                      enum cltape_object_type type, cltape_id id);

/* CLTAPE_TAKEN(c, QUEUE, command_queue): the same for an argument. */
#define CLTAPE_TAKEN(c, type, name) \
    cltape_case_find(c, CLTAPE_##type, CLTAPE_ARG_ID((c)->call, name))

/* Whether the function has this parameter, and the call passed NULL. */
#define CLTAPE_IS_NULL(c, name)               \
    (CLTAPE_HAS((c)->call->function, name) && \
     CLTAPE_ARG((c)->call, name)->type == CLTAPE_VALUE_NULL)

/* The call that released an object before this one was entered, or 0. */
uint64_t cltape_case_released_by(const struct cltape_case *c, cltape_id id);

/* The context that the call names, or that its first object is in; or NULL. */
const struct cltape_recorded_object *cltape_case_context(const struct cltape_case *c);

/* The least and the greatest answer of that context's devices. False unless each has one. */
bool cltape_case_limits(const struct cltape_case *c, cl_device_info name, uint64_t *least,
                        uint64_t *greatest);

/* Says which argument of the call's kernel holds a released object, if one does. */
bool cltape_blame_released_argument(const struct cltape_case *c);

/* Says which bits of a bitfield have no name, if any have none. */
bool cltape_blame_unknown_flags(const struct cltape_case *c);

/* Says which handle is released, unknown or of the wrong type, whatever the error. */
bool cltape_blame_any_handle(const struct cltape_case *c);

/* Says which list or pointer is missing, whatever the error. */
bool cltape_blame_any_pointer(const struct cltape_case *c);

/* What an error means in general; NULL if it is not a known one. */
const char *cltape_error_meaning(cl_int error);
