/* The order in which one thread repeats the calls of many, in a replay or an exported program.
 *
 * A call is made at its LEAVE, since all that it may have waited for has been made by then. The
 * exception is a call whose effect others can see before it returns. If anything else happens while
 * such a call is open, it starts early, without blocking. */
#pragma once

#include "format/call/record.h"

/* How a call ended when it was recorded. The prescan knows that before the call is entered. */
struct cltape_recorded_result {
    bool returns;
    cl_int status; /* CL_SUCCESS for a call that never returns */
};

/* Whether a call waits for its queue: a blocking transfer or map, or clFinish. */
static inline bool cltape_call_is_blocking(const struct cltape_call *call)
{
    return CLTAPE_ARG_NUMBER(call, blocking) || call->function->operation == CLTAPE_OP_FINISH;
}

/* Whether a call that is still open must be made before another thread's next call, or with
 * `for_callback` before a callback. */
bool cltape_call_can_start_early(const struct cltape_call *call,
                                 struct cltape_recorded_result recorded_result, bool for_callback);
