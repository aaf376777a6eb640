#include "replayer/memory/reach.h"

bool cltape_address_reach(const struct cltape_call *call, const struct cltape_memory *memory,
                          uint64_t address, struct cltape_layout *layout)
{
    if (call->function->operation == CLTAPE_OP_CREATE_MEM) {
        struct cltape_memory requested = cltape_memory_requested(call);
        return cltape_call_host_layout(call, memory ? memory : &requested, layout);
    }
    if (call->function->operation == CLTAPE_OP_READ || call->function->operation == CLTAPE_OP_WRITE)
        return memory && cltape_call_host_layout(call, memory, layout);
    *layout = cltape_layout_linear(address, CLTAPE_ARG_NUMBER(call, size));
    return address && cltape_layout_is_valid(layout);
}

cltape_id cltape_transferred_object(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_CREATE_MEM ? cltape_value_id(&call->result)
                                                             : CLTAPE_ARG_ID(call, memobj);
}
