/* Mistakes that the API table alone reveals: in lists, pointers, flags and queries. */
#include "analysis/causes/mistakes.h"

/* Whether a parameter is an array that must be given unless its count is 0. */
static bool is_counted_list(const struct cltape_parameter *parameter)
{
    switch (parameter->kind) {
    case CLTAPE_KIND_HANDLES:
    case CLTAPE_KIND_ADDRESSES:
    case CLTAPE_KIND_TEXTS:
    case CLTAPE_KIND_BINARIES:
        return true;
    case CLTAPE_KIND_BYTES:
        return parameter->length && parameter->length != CLTAPE_ARG_input_value_size;
    default:
        return parameter->length == CLTAPE_ARG_num_sync_points_in_wait_list;
    }
}

static cl_int error_of_list(const struct cltape_parameter *parameter)
{
    if (parameter->length == CLTAPE_ARG_num_events_in_wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    return parameter->length == CLTAPE_ARG_num_sync_points_in_wait_list
               ? CL_INVALID_SYNC_POINT_WAIT_LIST_KHR
               : CL_INVALID_VALUE;
}

static bool may_be_empty(const struct cltape_function *function,
                         const struct cltape_parameter *parameter)
{
    if (error_of_list(parameter) != CL_INVALID_VALUE)
        return true;
    switch (function->operation) {
    case CLTAPE_OP_BUILD:
        return parameter->length != CLTAPE_ARG_num_input_programs;
    case CLTAPE_OP_NATIVE_KERNEL:
    case CLTAPE_OP_ACQUIRE_FOREIGN:
    case CLTAPE_OP_RELEASE_FOREIGN:
    case CLTAPE_OP_RUN_COMMAND_BUFFER:
    case CLTAPE_OP_SET_EXEC_INFO:
    case CLTAPE_OP_FREE:
        return true;
    default:
        return false;
    }
}

static bool list_is_wrong(const struct cltape_cause *c, const struct cltape_parameter *parameter,
                          const struct cltape_value *list)
{
    const char *counter = cltape_cause_name(c, parameter->length);
    uint64_t count = cltape_call_length(c->call, parameter);
    bool is_null = list->type == CLTAPE_VALUE_NULL;
    if (count && is_null)
        return cltape_blame(c, "%s is NULL, but %s is %" PRIu64, parameter->name, counter, count);
    if (!count && !may_be_empty(c->call->function, parameter))
        return cltape_blame(c, "%s is 0", counter);
    if (!count && !is_null)
        return cltape_blame(c, "%s is 0, but %s is not NULL", counter, parameter->name);
    bool has_pieces =
        parameter->kind == CLTAPE_KIND_TEXTS || parameter->kind == CLTAPE_KIND_BINARIES;
    for (size_t i = 0; has_pieces && i < cltape_value_length(list); i++)
        if (list->items[i].type == CLTAPE_VALUE_NULL)
            return cltape_blame(c, "%s[%zu] is NULL", parameter->name, i);
    return false;
}

static bool bad_list(const struct cltape_cause *c)
{
    const struct cltape_function *function = c->call->function;
    for (size_t i = 0; function->operation && i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        bool fits_error = !c->call->returned || error_of_list(parameter) == c->call->status;
        if (is_counted_list(parameter) && fits_error &&
            list_is_wrong(c, parameter, &c->call->args[i]))
            return true;
    }
    return false;
}

static bool no_room_for_answer(const struct cltape_cause *c)
{
    const struct cltape_function *function = c->call->function;
    if (!CLTAPE_HAS(function, num_entries))
        return false;
    size_t list = function->parameter_count - 2, count = list + 1;
    bool has_list = c->call->args[list].type != CLTAPE_VALUE_NULL;
    if (has_list && !CLTAPE_ARG_NUMBER(c->call, num_entries))
        return cltape_blame(c, "num_entries is 0, but %s is not NULL",
                            function->parameters[list].name);
    return function->operation == CLTAPE_OP_ENUMERATE && !has_list &&
           c->call->args[count].type == CLTAPE_VALUE_NULL &&
           cltape_blame(c, "both %s and %s are NULL", function->parameters[list].name,
                        function->parameters[count].name);
}

static bool bad_callback(const struct cltape_cause *c)
{
    enum cltape_operation operation = c->call->function->operation;
    if (!CLTAPE_IS_NULL(c, pfn_notify) || operation == CLTAPE_OP_FREE)
        return false;
    if (operation == CLTAPE_OP_SET_CALLBACK)
        return cltape_blame(c, "pfn_notify is NULL");
    return !CLTAPE_IS_NULL(c, user_data) &&
           cltape_blame(c, "user_data is given, but pfn_notify is NULL");
}

static bool null_pointer(const struct cltape_cause *c)
{
    static const enum cltape_parameter_name required[] = {
        CLTAPE_ARG_origin,     CLTAPE_ARG_src_origin,  CLTAPE_ARG_dst_origin,
        CLTAPE_ARG_region,     CLTAPE_ARG_host_origin, CLTAPE_ARG_src_ptr,
        CLTAPE_ARG_fill_color, CLTAPE_ARG_kernel_name, CLTAPE_ARG_kernel_names,
        CLTAPE_ARG_user_func,  CLTAPE_ARG_ptr,         CLTAPE_ARG_buffer_create_info,
    };
    const struct cltape_function *function = c->call->function;
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
        bool is_optional = required[i] == CLTAPE_ARG_ptr && !CLTAPE_HAS(function, command_queue);
        if (function->positions[required[i]] && !is_optional &&
            cltape_call_arg(c->call, required[i])->type == CLTAPE_VALUE_NULL)
            return cltape_blame(c, "%s is NULL", cltape_cause_name(c, required[i]));
    }
    if (function->id == CLTAPE_ID_clEnqueueMapImage && CLTAPE_IS_NULL(c, image_row_pitch))
        return cltape_blame(c, "image_row_pitch is NULL");
    if (function->id == CLTAPE_ID_clEnqueueMarker && CLTAPE_IS_NULL(c, event))
        return cltape_blame(c, "event is NULL");
    return CLTAPE_HAS(function, binaries) && CLTAPE_IS_NULL(c, lengths) &&
           cltape_blame(c, "lengths is NULL");
}

bool cltape_blame_any_pointer(const struct cltape_cause *c)
{
    return bad_list(c) || null_pointer(c);
}

/* No flag of `some` goes with a flag of `others`. */
static const struct {
    enum cltape_group group;
    uint64_t some, others;
} exclusions[] = {
    {CLTAPE_GROUP_MEM_FLAGS, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY},
    {CLTAPE_GROUP_MEM_FLAGS, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY},
    {CLTAPE_GROUP_MEM_FLAGS, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR},
    {CLTAPE_GROUP_MEM_FLAGS, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS},
    {CLTAPE_GROUP_MEM_FLAGS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_NO_ACCESS},
    {CLTAPE_GROUP_MAP_FLAGS, CL_MAP_WRITE_INVALIDATE_REGION, CL_MAP_READ | CL_MAP_WRITE},
};

static bool flags_are_wrong(const struct cltape_cause *c, const struct cltape_parameter *parameter,
                            uint64_t flags)
{
    enum cltape_group group = parameter->detail;
    for (size_t i = 0; i < G_N_ELEMENTS(exclusions); i++)
        if (exclusions[i].group == group && flags & exclusions[i].some &&
            flags & exclusions[i].others)
            return cltape_blame(c, "%s cannot be combined with %s",
                                cltape_cause_flags(c, group, exclusions[i].some),
                                cltape_cause_flags(c, group, flags & exclusions[i].others));
    return false;
}

/* Vendors define more bits, so this is tried after every other mistake with flags and sizes. */
static bool flags_are_unknown(const struct cltape_cause *c,
                              const struct cltape_parameter *parameter, uint64_t flags)
{
    uint64_t unknown = 0;
    for (uint64_t bit = 1; bit; bit <<= 1)
        if (flags & bit && !cltape_constant_name(parameter->detail, bit))
            unknown |= bit;
    return unknown && !cltape_constant_name(parameter->detail, flags) &&
           cltape_blame(c, "%s has the bits %#" PRIx64 ", which core OpenCL does not define",
                        parameter->name, unknown);
}

static bool any_flags(const struct cltape_cause *c,
                      bool (*check)(const struct cltape_cause *, const struct cltape_parameter *,
                                    uint64_t))
{
    for (size_t i = 0; i < c->call->function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &c->call->function->parameters[i];
        bool is_device_type = parameter->detail == CLTAPE_GROUP_DEVICE_TYPE;
        if (parameter->kind == CLTAPE_KIND_NUMBER &&
            parameter->detail >= CLTAPE_GROUP_DEVICE_TYPE &&
            is_device_type == (c->call->status == CL_INVALID_DEVICE_TYPE) &&
            check(c, parameter, c->call->args[i].number))
            return true;
    }
    return false;
}

static bool conflicting_flags(const struct cltape_cause *c)
{
    return any_flags(c, flags_are_wrong);
}

bool cltape_blame_unknown_flags(const struct cltape_cause *c)
{
    return any_flags(c, flags_are_unknown);
}

static bool repeated_property(const struct cltape_cause *c)
{
    /* Only these lists are sure to be plain pairs. */
    enum cltape_operation operation = c->call->function->operation;
    if (operation != CLTAPE_OP_CREATE_CONTEXT && operation != CLTAPE_OP_CREATE_QUEUE)
        return false;
    const struct cltape_value *list = CLTAPE_ARG(c->call, properties);
    for (size_t i = 0; i + 1 < cltape_value_length(list); i += 2)
        if (cltape_value_lookup(list, list->items[i].number) != &list->items[i + 1])
            return cltape_blame(c, "the property %s is given twice",
                                cltape_cause_constant(c, list->items[i].number));
    return false;
}

static bool bad_query(const struct cltape_cause *c)
{
    const struct cltape_call *call = c->call;
    if (call->function->operation != CLTAPE_OP_QUERY || !CLTAPE_HAS(call->function, param_name))
        return false;
    const char *question = cltape_cause_constant(c, CLTAPE_ARG_NUMBER(call, param_name));
    if (cltape_call_is_probe(call))
        return cltape_blame(c, "the driver has no answer to %s here", question);
    return cltape_blame(
        c, "the answer to %s takes %" PRIu64 " bytes, but param_value_size is %" PRIu64, question,
        CLTAPE_ARG_NUMBER(call, param_value_size_ret), CLTAPE_ARG_NUMBER(call, param_value_size));
}

const struct cltape_mistake cltape_argument_mistakes[] = {
    {bad_list, {0}},
    {no_room_for_answer, {CL_INVALID_VALUE}},
    {bad_callback, {CL_INVALID_VALUE}},
    {null_pointer, {CL_INVALID_VALUE}},
    {conflicting_flags, {CL_INVALID_VALUE, CLTAPE_NULL_RESULT}},
    {repeated_property, {CL_INVALID_PROPERTY, CL_INVALID_VALUE}},
    {bad_query, {CL_INVALID_VALUE}},
    {0},
};
