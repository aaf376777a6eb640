#include "recorder/capture/memory/allocations.h"

#include "recorder/capture/memory/watch.h"

#include <stdlib.h>

static struct cltape_ranges allocations;

static struct cltape_captured_allocation *allocation_at(struct cltape_range *range)
{
    return range ? CLTAPE_CONTAINER_OF(range, struct cltape_captured_allocation, range) : NULL;
}

struct cltape_captured_allocation *cltape_allocation_of(const struct cltape_layout *layout)
{
    struct cltape_range *range = cltape_ranges_at(&allocations, layout->start);
    return range && cltape_layout_end(layout) <= range->end ? allocation_at(range) : NULL;
}

struct cltape_captured_allocation *cltape_allocation_near(uint64_t pointer)
{
    struct cltape_range *range = cltape_ranges_at(&allocations, pointer);
    return allocation_at(range ? range : cltape_ranges_at(&allocations, pointer - 1));
}

struct cltape_captured_allocation *cltape_allocation_from(uint64_t address)
{
    return allocation_at(cltape_ranges_next(&allocations, address, UINT64_MAX, NULL));
}

/* Stops finding the allocation by address. This must happen before the driver frees it, since
 * another thread may then get the same addresses. */
static void withdraw(struct cltape_captured_allocation *allocation)
{
    const struct cltape_range *range = &allocation->range;
    struct cltape_layout layout = cltape_layout_linear(range->begin, range->end - range->begin);
    cltape_pending_lose(&layout, CLTAPE_CHANGES, 0);
    cltape_ranges_remove(&allocations, &allocation->range);
}

static void destroy(struct cltape_captured_allocation *allocation)
{
    cltape_watch_end(allocation->watch);
    cltape_watch_release(allocation->watch);
    free(allocation);
}

static bool needs_no_map(const struct cltape_call *call)
{
    return CLTAPE_ARG_NUMBER(call, flags) & CL_MEM_SVM_FINE_GRAIN_BUFFER ||
           call->function->id == CLTAPE_ID_clHostMemAllocINTEL ||
           call->function->id == CLTAPE_ID_clSharedMemAllocINTEL;
}

void cltape_allocations_after_allocate(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    struct cltape_memory memory = {.flags = CLTAPE_ARG_NUMBER(call, flags),
                                   .size = CLTAPE_ARG_NUMBER(call, size),
                                   .address = capture->result,
                                   .extent = {1, 1, 1}};
    struct cltape_captured_allocation *allocation =
        memory.address && memory.size ? cltape_alloc_or_give_up(sizeof *allocation) : NULL;
    if (!allocation)
        return;
    cltape_state_lock();
    allocation->id = memory.id = cltape_object_next_id(CLTAPE_ALLOCATION);
    allocation->range =
        (struct cltape_range){.begin = memory.address, .end = memory.address + memory.size};
    allocation->is_read_only = memory.flags & CL_MEM_READ_ONLY;
    allocation->context = CLTAPE_RAW(capture, context);
    allocation->is_svm = call->function->id == CLTAPE_ID_clSVMAlloc;
    if (needs_no_map(call))
        allocation->watch = cltape_watch_create(memory.id, memory.address, memory.size);
    /* An older allocation at these addresses was freed with its context. */
    for (struct cltape_range *stale;
         (stale = cltape_ranges_next(&allocations, memory.address, allocation->range.end, NULL));) {
        withdraw(allocation_at(stale));
        destroy(allocation_at(stale));
    }
    cltape_ranges_insert(&allocations, &allocation->range);
    cltape_state_unlock();
    cltape_emit_memory(&capture->arena, &memory);
}

static void withdraw_for(struct cltape_capture *capture, uint64_t address)
{
    struct cltape_captured_allocation *allocation =
        allocation_at(cltape_ranges_at(&allocations, address));
    if (!allocation || allocation->range.begin != address)
        return;
    withdraw(allocation);
    allocation->next_freed = capture->freed;
    capture->freed = allocation;
}

void cltape_allocations_before_free(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    if (CLTAPE_ARG(call, pfn_notify)->type != CLTAPE_VALUE_NULL)
        return; /* freeing is left to the callback */
    cltape_state_lock();
    withdraw_for(capture, CLTAPE_ARG_NUMBER(call, ptr));
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(call, svm_pointers)); i++)
        withdraw_for(capture, CLTAPE_ARG_ITEM(call, svm_pointers, i)->number);
    cltape_state_unlock();
}

void cltape_allocations_after_free(struct cltape_capture *capture)
{
    cltape_state_lock();
    while (capture->freed) {
        struct cltape_captured_allocation *allocation = capture->freed;
        capture->freed = allocation->next_freed;
        if (capture->call.status != CL_SUCCESS) {
            cltape_ranges_insert(&allocations, &allocation->range);
            continue;
        }
        if (capture->call.function->id == CLTAPE_ID_clMemBlockingFreeINTEL)
            cltape_pending_complete_for(allocation->id);
        destroy(allocation);
    }
    cltape_state_unlock();
}

void cltape_allocation_use_in_kernel(struct cltape_capture *capture,
                                     const struct cltape_captured_allocation *allocation)
{
    if (allocation)
        cltape_watch_use(capture, allocation->watch,
                         allocation->is_read_only ? CLTAPE_TAKES : CLTAPE_MAY_FILL);
}

void cltape_allocations_use_all(struct cltape_capture *capture)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &allocations, 0, UINT64_MAX) {
        cltape_allocation_use_in_kernel(capture, allocation_at(range));
    }
}

void cltape_allocations_before_waiting(void)
{
    for (const struct cltape_pending *use = cltape_pending_from(0, CLTAPE_MAY_FILL); use;
         use = cltape_pending_from(use->range.end, CLTAPE_MAY_FILL))
        cltape_watch_check_contest(use->watch);
}

void cltape_allocations_watch_anew(void)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &allocations, 0, UINT64_MAX) {
        if (allocation_at(range)->watch)
            cltape_watch_drop_copy(allocation_at(range)->watch);
    }
}

void cltape_allocations_forget(void)
{
    allocations = (struct cltape_ranges){0};
}
