#include "recorder/layer/layer.h"

/* The caller cleans up the arguments, so these fit every signature. */
static cl_int CL_API_CALL refuse(void)
{
    return CL_INVALID_OPERATION;
}

static void *CL_API_CALL return_null(void)
{
    return NULL;
}

void cltape_dispatch_fill_missing(union cltape_dispatch *table)
{
    for (size_t id = 0; id < CLTAPE_SLOT_COUNT; id++) {
        bool gives_status = cltape_functions[id].result.kind == CLTAPE_KIND_STATUS;
        if (!table->slots[id])
            table->slots[id] =
                gives_status ? (cltape_entry_point)refuse : (cltape_entry_point)return_null;
    }
}
