#include "model/calls/objects.h"

cltape_id cltape_call_first_handle(const struct cltape_call *call)
{
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        const struct cltape_value *arg = &call->args[i];
        cltape_id id = cltape_value_id(cltape_value_length(arg) ? &arg->items[0] : arg);
        if (id && !cltape_parameter_is_output(&call->function->parameters[i]))
            return id;
    }
    return 0;
}

void cltape_call_visit_outputs(const struct cltape_call *call,
                               void (*visit)(void *context, const struct cltape_call *call,
                                             cltape_id object),
                               void *context)
{
    if (cltape_value_id(&call->result))
        visit(context, call, call->result.number);
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        enum cltape_kind kind = call->function->parameters[i].kind;
        const struct cltape_value *arg = &call->args[i];
        if (kind == CLTAPE_KIND_OUT_HANDLE && cltape_value_id(arg))
            visit(context, call, arg->number);
        for (size_t at = 0; kind == CLTAPE_KIND_OUT_HANDLES && at < cltape_value_length(arg); at++)
            if (cltape_value_id(&arg->items[at]))
                visit(context, call, arg->items[at].number);
    }
}

cl_command_queue_properties cltape_queue_properties_of(const struct cltape_call *call)
{
    const struct cltape_value *properties = CLTAPE_ARG(call, properties);
    return properties->type == CLTAPE_VALUE_LIST
               ? cltape_value_lookup(properties, CL_QUEUE_PROPERTIES)->number
               : properties->number;
}
