#include "model/calls/calls.h"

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

void cltape_unset_user_events_follow(GHashTable *unset, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_CREATE_USER_EVENT && cltape_value_id(&call->result))
        g_hash_table_add(unset, cltape_pointer(call->result.number));
    else if (operation == CLTAPE_OP_SET_USER_EVENT && call->status == CL_SUCCESS)
        g_hash_table_remove(unset, cltape_pointer(CLTAPE_ARG_ID(call, event)));
}

GString *cltape_call_source(const struct cltape_call *call, bool keeps_nuls)
{
    const struct cltape_value *strings = CLTAPE_ARG(call, strings);
    GString *source = g_string_new(NULL);
    for (size_t i = 0; i < cltape_value_length(strings); i++)
        g_string_append_len(source, cltape_value_text(&strings->items[i]),
                            keeps_nuls ? (gssize)strings->items[i].count : -1);
    return source;
}

bool cltape_call_can_start_early(const struct cltape_call *call,
                                 struct cltape_recorded_result recorded_result, bool for_callback)
{
    bool succeeds = recorded_result.returns && recorded_result.status == CL_SUCCESS;
    switch (call->function->operation) {
    case CLTAPE_OP_SET_USER_EVENT:
        return recorded_result.status == CL_SUCCESS;
    case CLTAPE_OP_BUILD:
        return recorded_result.returns || for_callback;
    case CLTAPE_OP_FREE:
    case CLTAPE_OP_UNMAP:
        /* Another thread may be given the same address before these return. */
        return succeeds && call->function->id != CLTAPE_ID_clMemBlockingFreeINTEL;
    default:
        return cltape_call_is_blocking(call) &&
               (succeeds || recorded_result.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
}

bool cltape_call_operand(const struct cltape_call *call, size_t index,
                         struct cltape_operand *operand)
{
    enum cltape_operation operation = call->function->operation;
    bool maps = operation == CLTAPE_OP_MAP;
    const struct cltape_operand single[] = {
        {CLTAPE_ARG(call, src), false},
        {CLTAPE_ARG(call, src_ptr), false},
        {CLTAPE_ARG(call, dst), true},
        {CLTAPE_ARG(call, memobj), operation != CLTAPE_OP_READ && !maps},
        {CLTAPE_ARG(call, ptr), operation != CLTAPE_OP_WRITE && !maps},
    };
    if (index < G_N_ELEMENTS(single)) {
        *operand = single[index];
        return true;
    }
    /* Native code or another API may write to these, but a migration leaves them as they are. */
    index -= G_N_ELEMENTS(single);
    *operand = (struct cltape_operand){CLTAPE_ARG_ITEM(call, mem_objects, index), true};
    return operation != CLTAPE_OP_COMMAND &&
           index < cltape_value_length(CLTAPE_ARG(call, mem_objects));
}

bool cltape_address_reach(const struct cltape_call *call, const struct cltape_memory *memory,
                          uint64_t address, struct cltape_layout *layout)
{
    if (call->function->operation == CLTAPE_OP_CREATE_MEM) {
        struct cltape_memory requested = cltape_memory_requested(call);
        return cltape_call_host_layout(call, &requested, layout);
    }
    if (call->function->operation == CLTAPE_OP_READ || call->function->operation == CLTAPE_OP_WRITE)
        return memory && cltape_call_host_layout(call, memory, layout);
    *layout = cltape_layout_linear(address, CLTAPE_ARG_NUMBER(call, size));
    return address && cltape_layout_is_valid(layout);
}

uint64_t cltape_address_exposure(const struct cltape_call *call, const struct cltape_memory *memory)
{
    const uint64_t impossible = UINT64_C(1) << 44; /* for any device to allocate */
    enum cltape_operation operation = call->function->operation;
    struct cltape_memory requested;
    struct cltape_layout layout;
    if (operation == CLTAPE_OP_MEMCPY || operation == CLTAPE_OP_FILL || operation == CLTAPE_OP_MAP)
        return MIN(CLTAPE_ARG_NUMBER(call, size), UINT64_MAX / 2);
    if (operation == CLTAPE_OP_CREATE_MEM) {
        requested = cltape_memory_requested(call);
        memory = requested.size && requested.size < impossible ? &requested : NULL;
    } else if (operation != CLTAPE_OP_READ && operation != CLTAPE_OP_WRITE) {
        return 0;
    } else if (memory &&
               !cltape_call_object_layout(call, CLTAPE_SIDE_ONLY, memory, NULL, &layout)) {
        memory = NULL;
    }
    if (!memory)
        return 0;
    struct cltape_call from_zero = *call;
    CLTAPE_SET_ARG(&from_zero, ptr, cltape_null);
    cltape_call_host_layout(&from_zero, memory, &layout);
    return cltape_layout_end(&layout);
}

cltape_id cltape_transferred_object(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_CREATE_MEM ? cltape_value_id(&call->result)
                                                             : CLTAPE_ARG_ID(call, memobj);
}

uint64_t cltape_sizes_product(const struct cltape_value *sizes)
{
    uint64_t product = cltape_value_length(sizes) != 0;
    for (size_t i = 0; i < cltape_value_length(sizes); i++)
        if (__builtin_mul_overflow(product, sizes->items[i].number, &product))
            product = UINT64_MAX;
    return product;
}
