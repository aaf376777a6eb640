/* Making and freeing SVM and USM allocations. memory/addresses.h keeps them. */
#include "replayer/engine/operations/operations.h"

#include "replayer/engine/core/adapter.h"
#include "replayer/engine/operations/fills.h"
#include "replayer/engine/operations/queues.h"

void cltape_allocations_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_layout layout =
        cltape_layout_linear(call->result.number, CLTAPE_ARG_NUMBER(call, size));
    if (!layout.start || !cltape_layout_is_valid(&layout))
        return;
    struct cltape_allocation *allocation =
        cltape_addresses_allocate(&engine->addresses, invocation->described, layout.start,
                                  layout.row_size, cltape_pointer(invocation->result));
    enum cltape_function_id copier =
        call->function->id == CLTAPE_ID_clSVMAlloc || !invocation->entry_point
            ? CLTAPE_ID_clEnqueueSVMMemcpy
            : CLTAPE_ID_clEnqueueMemcpyINTEL;
    allocation->context = cltape_pointer(CLTAPE_WORD(invocation, context));
    engine->adapter->find(engine, invocation->pairing, &cltape_functions[copier],
                          &allocation->copier);
    cltape_fills_apply(engine, (struct cltape_memory_ref){.allocation = allocation});
}

static struct cltape_allocation *allocation_at(const struct cltape_engine *engine,
                                               const struct cltape_value *pointer)
{
    struct cltape_allocation *allocation =
        cltape_addresses_allocation(&engine->addresses, pointer->number);
    return allocation && allocation->area.range.begin == pointer->number ? allocation : NULL;
}

static void make_deferred_free(struct cltape_engine *engine, void *data, bool is_last)
{
    if (!is_last)
        return;
    g_autofree struct cltape_request *request = data;
    cltape_engine_allow_wait(engine);
    cltape_queues_drain(engine);
    engine->adapter->call(engine, request);
    engine->cl->clReleaseContext(CLTAPE_POINTER(request, context));
}

static void defer_free(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_request request = cltape_invocation_request(engine, invocation);
    engine->cl->clRetainContext(CLTAPE_POINTER(&request, context));
    cltape_events_defer(engine, make_deferred_free, g_memdup2(&request, sizeof request));
}

/* A free does not wait for commands, and here they may be slower than they were. So it is made once
 * all are complete, and deferred while a user event is blocking. */
void cltape_allocations_free(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_value *pointer = CLTAPE_ARG(call, ptr);
    bool is_known = allocation_at(engine, pointer);
    if (call->function->id == CLTAPE_ID_clSVMFree && pointer->number && !is_known &&
        invocation->recorded_result.returns) {
        cltape_invocation_skip(engine, invocation, "it was given no live allocation");
        return;
    }
    if (is_known && invocation->recorded_result.status == CL_SUCCESS &&
        CLTAPE_WORD(invocation, context) &&
        call->function->id != CLTAPE_ID_clMemBlockingFreeINTEL) {
        if (cltape_events_are_blocking(engine)) {
            defer_free(engine, invocation);
            return;
        }
        cltape_engine_allow_wait(engine);
        cltape_queues_drain(engine);
    }
    cltape_invocation_call(engine, invocation);
}

static void mark_freed(struct cltape_engine *engine, const struct cltape_value *pointer)
{
    struct cltape_allocation *allocation = allocation_at(engine, pointer);
    if (allocation)
        cltape_addresses_free(&engine->addresses, allocation);
}

void cltape_allocations_freed(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_value *pointers = CLTAPE_ARG(call, svm_pointers);
    /* With a callback, the freeing is the program's, and a call of its own. */
    if (CLTAPE_ARG(call, pfn_free_func)->type != CLTAPE_VALUE_NULL)
        return;
    mark_freed(engine, CLTAPE_ARG(call, ptr));
    for (size_t i = 0; i < cltape_value_length(pointers); i++)
        mark_freed(engine, &pointers->items[i]);
}
