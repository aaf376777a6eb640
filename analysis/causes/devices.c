/* Asking for devices, queues and functions that the driver does not have. */
#include "analysis/causes/mistakes.h"

static bool no_such_device(const struct cltape_cause *c)
{
    if (!CLTAPE_HAS(c->call->function, device_type))
        return false;
    const struct cltape_recorded_object *platform = CLTAPE_TAKEN(c, PLATFORM, platform);
    const char *name = platform ? cltape_info_text(&platform->info, CL_PLATFORM_NAME) : "";
    uint64_t type = CLTAPE_ARG_NUMBER(c->call, device_type);
    cltape_blame(c, "the platform %s%shas no device", name, *name ? " " : "");
    return type == CL_DEVICE_TYPE_ALL ||
           cltape_blame(c, " of type %s", cltape_cause_flags(c, CLTAPE_GROUP_DEVICE_TYPE, type));
}

static bool empty_device_type(const struct cltape_cause *c)
{
    return CLTAPE_HAS(c->call->function, device_type) && !CLTAPE_ARG_NUMBER(c->call, device_type) &&
           cltape_blame(c, "device_type is 0");
}

static bool unsupported_queue(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *device = CLTAPE_TAKEN(c, DEVICE, device);
    if (!device || c->call->function->operation != CLTAPE_OP_CREATE_QUEUE)
        return false;
    const struct cltape_value *offered =
        cltape_value_lookup(&device->info, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
    uint64_t wanted = cltape_queue_properties_of(c->call);
    if (wanted & CL_QUEUE_ON_DEVICE && !(wanted & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return cltape_blame(c, "CL_QUEUE_ON_DEVICE needs CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
    if (wanted & CL_QUEUE_ON_DEVICE_DEFAULT && !(wanted & CL_QUEUE_ON_DEVICE))
        return cltape_blame(c, "CL_QUEUE_ON_DEVICE_DEFAULT needs CL_QUEUE_ON_DEVICE");
    uint64_t lacking = wanted & ~cltape_answer_number(offered);
    return offered->type == CLTAPE_VALUE_BYTES && lacking && !(wanted & CL_QUEUE_ON_DEVICE) &&
           cltape_blame(c, "%s does not offer the queue property %s",
                        cltape_cause_label(c, device->id),
                        cltape_cause_flags(c, CLTAPE_GROUP_QUEUE_FLAGS, lacking));
}

static bool bad_context_property(const struct cltape_cause *c)
{
    const struct cltape_value *list = CLTAPE_ARG(c->call, properties);
    if (c->call->function->operation != CLTAPE_OP_CREATE_CONTEXT)
        return false;
    for (size_t i = 0; i + 1 < cltape_value_length(list); i += 2)
        if (!cltape_constant_name(CLTAPE_GROUP_CONSTANT, list->items[i].number))
            return cltape_blame(c, "%s is no context property of core OpenCL",
                                cltape_cause_constant(c, list->items[i].number));
    return false;
}

static bool missing_function(const struct cltape_cause *c)
{
    return CLTAPE_ARG(c->call, func_name)->type == CLTAPE_VALUE_BYTES &&
           cltape_blame(c, "the driver does not offer %s", CLTAPE_ARG(c->call, func_name)->text);
}

const struct cltape_mistake cltape_device_mistakes[] = {
    {no_such_device, {CL_DEVICE_NOT_FOUND}},
    {empty_device_type, {CL_INVALID_DEVICE_TYPE}},
    {unsupported_queue, {CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_VALUE}},
    {bad_context_property, {CL_INVALID_PROPERTY}},
    {missing_function, {CLTAPE_NULL_RESULT}},
    {0},
};
