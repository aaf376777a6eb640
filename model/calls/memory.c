#include "model/calls/memory.h"

#include <glib.h>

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
