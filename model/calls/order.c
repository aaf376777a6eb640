#include "model/calls/order.h"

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
