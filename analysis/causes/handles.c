/* Handles that are NULL, released, unknown, of the wrong type, or from another context. */
#include "analysis/causes/mistakes.h"

/* One handle that a call takes. */
struct taken {
    const struct cltape_parameter *parameter;
    const struct cltape_value *value;
    size_t item; /* its place, if the parameter is a list */
};

typedef bool (*handle_check)(const struct cltape_cause *, const struct taken *);

static bool any_taken(const struct cltape_cause *c, handle_check check)
{
    for (size_t i = 0; i < c->call->function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &c->call->function->parameters[i];
        const struct cltape_value *arg = &c->call->args[i];
        if (parameter->kind == CLTAPE_KIND_HANDLE && check(c, &(struct taken){parameter, arg, 0}))
            return true;
        size_t count = parameter->kind == CLTAPE_KIND_HANDLES ? cltape_value_length(arg) : 0;
        for (size_t item = 0; item < count; item++)
            if (check(c, &(struct taken){parameter, &arg->items[item], item}))
                return true;
    }
    return false;
}

static const char *place_of(const struct cltape_cause *c, const struct taken *taken)
{
    return taken->parameter->kind == CLTAPE_KIND_HANDLES
               ? cltape_cause_format(c, "%s[%zu]", taken->parameter->name, taken->item)
               : taken->parameter->name;
}

static bool is_not_live(const struct cltape_cause *c, const struct taken *taken)
{
    const char *wanted = cltape_object_type_name(taken->parameter->detail);
    cltape_id id = cltape_value_id(taken->value);
    if (taken->value->type == CLTAPE_VALUE_OPAQUE)
        return cltape_blame(c, "%s is no %s that the program was seen to get", place_of(c, taken),
                            wanted);
    if (id && cltape_id_type(id) != taken->parameter->detail)
        return cltape_blame(c, "%s is %s, which is no %s", place_of(c, taken),
                            cltape_cause_label(c, id), wanted);
    uint64_t released_by = cltape_cause_released_by(c, id);
    return released_by && cltape_blame(c, "%s is %s, which was released by call %" PRIu64,
                                       place_of(c, taken), cltape_cause_label(c, id), released_by);
}

bool cltape_blame_any_handle(const struct cltape_cause *c)
{
    return any_taken(c, is_not_live);
}

static bool is_named_by_error(const struct cltape_cause *c, const struct taken *taken)
{
    if (c->call->status == CL_INVALID_EVENT_WAIT_LIST)
        return taken->parameter->detail == CLTAPE_EVENT;
    return c->call->status == cltape_object_type_error(taken->parameter->detail);
}

static bool is_refused(const struct cltape_cause *c, const struct taken *taken)
{
    return is_named_by_error(c, taken) && is_not_live(c, taken);
}

static bool is_refused_null(const struct cltape_cause *c, const struct taken *taken)
{
    /* A command buffer's commands need not name a queue. */
    bool is_optional = CLTAPE_HAS(c->call->function, command_buffer) &&
                       taken->parameter->kind == CLTAPE_KIND_HANDLE &&
                       taken->parameter->detail == CLTAPE_QUEUE;
    return taken->value->type == CLTAPE_VALUE_NULL && !is_optional && is_named_by_error(c, taken) &&
           cltape_blame(c, "%s is NULL", place_of(c, taken));
}

static bool null_handle(const struct cltape_cause *c)
{
    return any_taken(c, is_refused_null);
}

static bool dead_handle(const struct cltape_cause *c)
{
    return any_taken(c, is_refused);
}

static bool is_in_other_context(const struct cltape_cause *c, const struct taken *taken)
{
    const struct cltape_recorded_object *context = cltape_cause_context(c);
    const struct cltape_recorded_object *object =
        cltape_cause_find(c, taken->parameter->detail, cltape_value_id(taken->value));
    if (!context || !object || !object->context || object->context == context->id)
        return false;
    cltape_blame(c, "%s belongs to %s, ", cltape_cause_label(c, object->id),
                 cltape_cause_label(c, object->context));
    cltape_id first = cltape_call_first_handle(c->call);
    if (first == context->id)
        return cltape_blame(c, "not to %s", cltape_cause_label(c, first));
    return cltape_blame(c, "but %s to %s", cltape_cause_label(c, first),
                        cltape_cause_label(c, context->id));
}

static bool mixed_contexts(const struct cltape_cause *c)
{
    return any_taken(c, is_in_other_context);
}

static bool is_outside_context(const struct cltape_cause *c, const struct taken *taken)
{
    const struct cltape_recorded_object *context = cltape_cause_context(c);
    const struct cltape_recorded_object *device =
        cltape_cause_find(c, CLTAPE_DEVICE, cltape_value_id(taken->value));
    if (!context || !device || !cltape_value_length(&context->info))
        return false;
    for (size_t i = 0; i < context->info.count; i++) {
        cltape_id member = cltape_value_id(&context->info.items[i]);
        if (!member || member == device->id)
            return false;
    }
    return cltape_blame(c, "%s is not one of the devices of %s", cltape_cause_label(c, device->id),
                        cltape_cause_label(c, context->id));
}

static bool device_outside_context(const struct cltape_cause *c)
{
    return any_taken(c, is_outside_context);
}

static bool bad_platform_property(const struct cltape_cause *c)
{
    static const struct cltape_parameter property = {
        "CL_CONTEXT_PLATFORM", CLTAPE_KIND_HANDLE, CLTAPE_PLATFORM, 0, 0, 0};
    const struct cltape_value *value =
        cltape_value_lookup(CLTAPE_ARG(c->call, properties), CL_CONTEXT_PLATFORM);
    if (value->type == CLTAPE_VALUE_NUMBER && !value->number)
        return cltape_blame(c, "the value of CL_CONTEXT_PLATFORM is NULL");
    return is_not_live(c, &(struct taken){&property, value, 0});
}

const struct cltape_mistake cltape_handle_mistakes[] = {
    {mixed_contexts, {CL_INVALID_CONTEXT}},
    {null_handle, {0}},
    {dead_handle, {0}},
    {device_outside_context, {CL_INVALID_DEVICE}},
    {bad_platform_property, {CL_INVALID_PLATFORM}},
    {0},
};
