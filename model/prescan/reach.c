#include "model/prescan/reach.h"

#include <glib.h>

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
