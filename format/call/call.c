#include "format/call/call.h"

/* CL_INVALID_VALUE means either an unknown name or too little room. The recorder stores the needed
 * size only in the second case. */
static bool is_unknown_query(const struct cltape_call *call)
{
    const struct cltape_value *room = CLTAPE_ARG(call, param_value);
    bool lacked_room = room->type != CLTAPE_VALUE_NULL &&
                       CLTAPE_ARG(call, param_value_size_ret)->type == CLTAPE_VALUE_NUMBER;
    return CLTAPE_HAS(call->function, param_name) && !lacked_room;
}

bool cltape_call_is_probe(const struct cltape_call *call)
{
    switch (call->status) {
    case CL_DEVICE_NOT_FOUND:
    case CL_PLATFORM_NOT_FOUND_KHR:
    case CL_KERNEL_ARG_INFO_NOT_AVAILABLE:
        return true;
    case CL_INVALID_VALUE:
        return call->function->operation == CLTAPE_OP_QUERY && is_unknown_query(call);
    default:
        return call->flags & CLTAPE_CALL_REFUSED;
    }
}

cltape_id cltape_kernel_arg_object(const struct cltape_value *arg)
{
    return cltape_value_id(arg->type == CLTAPE_VALUE_LIST ? cltape_value_item(arg, 0) : arg);
}

cl_int cltape_call_seen_status(const struct cltape_call *call)
{
    if (!cltape_call_succeeded(call))
        return CL_QUEUED;
    const struct cltape_value *answer = CLTAPE_ARG(call, param_value);
    bool answered = answer->type == CLTAPE_VALUE_BYTES && answer->count >= sizeof(cl_int);
    uint64_t question = CLTAPE_ARG_NUMBER(call, param_name);
    if (call->function->id == CLTAPE_ID_clGetEventInfo && answered &&
        question == CL_EVENT_COMMAND_EXECUTION_STATUS)
        return (cl_int)cltape_load(answer->bytes, sizeof(cl_int));

    /* Times exist only for a complete command, though some drivers give the first two earlier. */
    bool has_ended =
        question == CL_PROFILING_COMMAND_END || question == CL_PROFILING_COMMAND_COMPLETE;
    if (call->function->id == CLTAPE_ID_clGetEventProfilingInfo && answered && has_ended &&
        cltape_load(answer->bytes, cltape_min(answer->count, sizeof(cl_ulong))) != 0)
        return CL_COMPLETE;
    return CL_QUEUED;
}

struct cltape_call cltape_call_recast(const struct cltape_call *call,
                                      enum cltape_function_id function)
{
    struct cltape_call recast = *call;
    recast.function = &cltape_functions[function];
    for (size_t i = 0; i < recast.function->parameter_count; i++) {
        enum cltape_kind kind = recast.function->parameters[i].kind;
        recast.args[i] = kind == CLTAPE_KIND_NUMBER || kind == CLTAPE_KIND_SIGNED ? cltape_number(0)
                                                                                  : cltape_null;
    }
    for (enum cltape_parameter_name name = 1; call->function && name < CLTAPE_PARAMETER_NAME_COUNT;
         name++)
        if (call->function->positions[name])
            cltape_call_set(&recast, name, *cltape_call_arg(call, name));
    return recast;
}
