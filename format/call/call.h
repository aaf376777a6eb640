/* One call with its arguments as values: what the recorder builds and the reader gives back. */
#pragma once

#include "format/call/value.h"

enum cltape_call_flag {
    /* No unfinished transfer touches the host memory that this call will fill. */
    CLTAPE_CALL_EXCLUSIVE = 1,
    /* `record --from-source` or --portable refused the call; the driver never saw it. */
    CLTAPE_CALL_REFUSED = 2,
};

/* The items of an IMAGE_DESC value. */
enum cltape_image_desc_field {
    CLTAPE_DESC_TYPE,
    CLTAPE_DESC_WIDTH,
    CLTAPE_DESC_HEIGHT,
    CLTAPE_DESC_DEPTH,
    CLTAPE_DESC_ARRAY_SIZE,
    CLTAPE_DESC_ROW_PITCH,
    CLTAPE_DESC_SLICE_PITCH,
    CLTAPE_DESC_MIP_LEVELS,
    CLTAPE_DESC_SAMPLES,
    CLTAPE_DESC_MEM_OBJECT,
    CLTAPE_DESC_FIELD_COUNT
};

struct cltape_call {
    const struct cltape_function *function;
    uint64_t number; /* from 1, in the order of entering */
    uint64_t thread; /* from 1 */
    uint64_t ticket; /* how other records refer to this call, or 0 */
    uint64_t flags;
    uint64_t start_ns, end_ns;
    bool returned;
    int32_t status; /* CL_SUCCESS until it has returned */
    struct cltape_value result;

    /* An output is NULL or OPAQUE until the call has returned and filled it. */
    struct cltape_value args[CLTAPE_MAX_PARAMETERS];
};

static inline const struct cltape_value *cltape_call_arg(const struct cltape_call *call,
                                                         enum cltape_parameter_name name)
{
    unsigned position = call->function->positions[name];
    return position ? &call->args[position - 1] : &cltape_null;
}

/* These get an argument by name. They give a NULL value, or 0, if the function has no such
 * parameter. */
#define CLTAPE_ARG(call, name) cltape_call_arg(call, CLTAPE_ARG_##name)
#define CLTAPE_ARG_NUMBER(call, name) (CLTAPE_ARG(call, name)->number)
#define CLTAPE_ARG_ID(call, name) cltape_value_id(CLTAPE_ARG(call, name))
#define CLTAPE_ARG_ITEM(call, name, index) cltape_value_item(CLTAPE_ARG(call, name), index)

/* Returns the length of an array parameter, as the call's other arguments give it. */
static inline uint64_t cltape_call_length(const struct cltape_call *call,
                                          const struct cltape_parameter *parameter)
{
    return parameter->length ? cltape_call_arg(call, parameter->length)->number
                             : parameter->fixed_length;
}

/* Sets an argument, if the function has such a parameter. */
static inline void cltape_call_set(struct cltape_call *call, enum cltape_parameter_name name,
                                   struct cltape_value value)
{
    if (call->function->positions[name])
        call->args[call->function->positions[name] - 1] = value;
}

#define CLTAPE_SET_ARG(call, name, value) cltape_call_set(call, CLTAPE_ARG_##name, value)

/* Returns a call of another function, with the arguments whose names both functions share. Its
 * other numbers are 0, and its other pointers NULL. */
struct cltape_call cltape_call_recast(const struct cltape_call *call,
                                      enum cltape_function_id function);

static inline bool cltape_call_succeeded(const struct cltape_call *call)
{
    return call->returned && call->status == CL_SUCCESS;
}

/* Whether a failure is only the answer to a routine question, such as a search for a type of device
 * that is absent, or a query that the driver does not know. */
bool cltape_call_is_probe(const struct cltape_call *call);

/* Returns the object that a kernel argument may refer to, or 0. A list stands for an argument that
 * the recorder could not classify: it is either the handle in the first item or a scalar with the
 * bytes in the second. */
cltape_id cltape_kernel_arg_object(const struct cltape_value *arg);

/* Returns the execution status that a query about an event revealed to the program, or CL_QUEUED if
 * the call revealed none. */
cl_int cltape_call_seen_status(const struct cltape_call *call);
