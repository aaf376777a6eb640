#include "recorder/capture/memory/transfers.h"

#include "recorder/capture/core/handles.h"
#include "recorder/capture/core/thread.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_data.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/mappings.h"
#include "recorder/capture/memory/watch.h"

/* What a pointer leads to. */
struct pointer_target {
    cltape_id allocation;
    struct cltape_memory_watch *watch;
    bool is_host_side; /* false for the device's memory, of which the host sees nothing */
};

static struct pointer_target locate(const struct cltape_layout *layout)
{
    const struct cltape_captured_allocation *allocation = cltape_allocation_of(layout);
    if (!allocation)
        return (struct pointer_target){.is_host_side = true};
    return (struct pointer_target){allocation->id, allocation->watch,
                                   allocation->watch || cltape_mappings_hold(layout)};
}

static void take_from(struct cltape_capture *capture, cltape_id object,
                      const struct cltape_layout *layout)
{
    struct pointer_target target = locate(layout);
    if (target.is_host_side)
        cltape_host_data_take(
            capture, &(struct cltape_contents){cltape_capture_ticket(capture), object, 0, *layout},
            target.watch);
}

static void deliver_to(struct cltape_capture *capture, cltape_id object,
                       const struct cltape_layout *layout)
{
    struct pointer_target target = locate(layout);
    if (!target.is_host_side)
        return;
    if (!target.allocation && !cltape_pending_near(layout, CLTAPE_TAKES) &&
        !cltape_pending_near(layout, CLTAPE_CHANGES))
        capture->call.flags |= CLTAPE_CALL_EXCLUSIVE;
    cltape_host_data_fill(
        capture, CLTAPE_FILLS,
        &(struct cltape_contents){cltape_capture_ticket(capture), object, 0, *layout},
        target.watch);
}

bool cltape_transfer_is_empty(const struct cltape_call *call)
{
    uint64_t region[3];
    cltape_numbers_unpack(CLTAPE_ARG(call, region), region, 3);
    return CLTAPE_HAS(call->function, region) ? !region[0] || !region[1] || !region[2]
                                              : !CLTAPE_ARG_NUMBER(call, size);
}

static void note_uncaptured(struct cltape_capture *capture)
{
    if (!cltape_transfer_is_empty(&capture->call))
        capture->gap = CLTAPE_UNCAPTURED;
}

/* A buffer may lie in memory that the host uses directly. */
static void use_storage(struct cltape_capture *capture, const void *handle, enum cltape_side side,
                        const void *other, enum cltape_host_access access)
{
    const struct cltape_captured_object *object = cltape_object_of(CLTAPE_MEM, handle);
    if (object)
        cltape_watch_use(capture, object->mem.watch, access);
    cltape_host_ptr_transfer(capture, object, side,
                             other ? cltape_object_of(CLTAPE_MEM, other) : NULL,
                             access == CLTAPE_MAY_FILL);
}

/* Returns false for a call that the driver must refuse, whose size says nothing about the
 * pointer. */
static bool find_host_side(struct cltape_capture *capture, struct cltape_layout *layout)
{
    const struct cltape_captured_object *object =
        cltape_object_of(CLTAPE_MEM, CLTAPE_RAW(capture, memobj));
    if (object &&
        cltape_call_object_layout(&capture->call, CLTAPE_SIDE_ONLY, &object->mem.memory, NULL,
                                  layout) &&
        cltape_call_host_layout(&capture->call, &object->mem.memory, layout))
        return true;
    note_uncaptured(capture);
    return false;
}

void cltape_transfers_read(struct cltape_capture *capture)
{
    struct cltape_layout layout;
    if (!find_host_side(capture, &layout))
        return;
    use_storage(capture, CLTAPE_RAW(capture, memobj), CLTAPE_SIDE_ONLY, NULL, CLTAPE_TAKES);
    deliver_to(capture, CLTAPE_ARG_ID(&capture->call, memobj), &layout);
}

void cltape_transfers_write(struct cltape_capture *capture)
{
    struct cltape_layout layout;
    if (!find_host_side(capture, &layout))
        return;
    take_from(capture, CLTAPE_ARG_ID(&capture->call, memobj), &layout);
    use_storage(capture, CLTAPE_RAW(capture, memobj), CLTAPE_SIDE_ONLY, NULL, CLTAPE_MAY_FILL);
}

void cltape_transfers_copy(struct cltape_capture *capture)
{
    const void *source = CLTAPE_RAW(capture, src), *destination = CLTAPE_RAW(capture, dst);
    use_storage(capture, source, CLTAPE_SIDE_SOURCE, destination, CLTAPE_TAKES);
    use_storage(capture, destination, CLTAPE_SIDE_DESTINATION, source, CLTAPE_MAY_FILL);
}

static bool span_of(const struct cltape_call *call, enum cltape_parameter_name pointer,
                    struct cltape_layout *layout)
{
    *layout =
        cltape_layout_linear(cltape_call_arg(call, pointer)->number, CLTAPE_ARG_NUMBER(call, size));
    return layout->start && cltape_layout_is_valid(layout);
}

/* Whether the layout starts in an allocation and runs past its end. */
static bool overruns(const struct cltape_layout *layout)
{
    struct cltape_layout first_byte = cltape_layout_linear(layout->start, 1);
    return cltape_allocation_of(&first_byte) && !cltape_allocation_of(layout);
}

void cltape_transfers_memcpy(struct cltape_capture *capture)
{
    struct cltape_layout from, to;
    if (!span_of(&capture->call, CLTAPE_ARG_src_ptr, &from) ||
        !span_of(&capture->call, CLTAPE_ARG_dst_ptr, &to) || overruns(&from) || overruns(&to)) {
        note_uncaptured(capture);
        return;
    }
    cltape_id source = locate(&from).allocation, destination = locate(&to).allocation;
    take_from(capture, destination, &from);
    deliver_to(capture, source ? source : destination, &to);
}

void cltape_transfers_fill(struct cltape_capture *capture)
{
    struct cltape_layout layout;
    if (CLTAPE_HAS(capture->call.function, memobj))
        use_storage(capture, CLTAPE_RAW(capture, memobj), CLTAPE_SIDE_ONLY, NULL, CLTAPE_MAY_FILL);
    else if (span_of(&capture->call, CLTAPE_ARG_ptr, &layout) && cltape_allocation_of(&layout))
        deliver_to(capture, locate(&layout).allocation, &layout);
    else if (!cltape_transfer_is_empty(&capture->call))
        capture->gap = CLTAPE_SYSTEM_SVM;
}

void cltape_transfers_initial_data(struct cltape_capture *capture,
                                   const struct cltape_layout *layout)
{
    struct pointer_target target = layout ? locate(layout) : (struct pointer_target){0};
    if (target.watch)
        cltape_watch_send_host_writes(target.watch, layout);
    else if (!layout ||
             (target.is_host_side &&
              !cltape_host_data_send(
                  &(struct cltape_contents){cltape_capture_ticket(capture), 0, 0, *layout}, NULL)))
        capture->gap = CLTAPE_UNCAPTURED;
}

void cltape_transfers_check_pointers(struct cltape_capture *capture)
{
    static const enum cltape_parameter_name pointers[] = {CLTAPE_ARG_src_ptr, CLTAPE_ARG_dst_ptr};
    if (cltape_function_enqueues(capture->call.function))
        return;
    cltape_state_lock();
    for (size_t i = 0; i < CLTAPE_COUNT_OF(pointers); i++) {
        struct cltape_layout layout;
        if (span_of(&capture->call, pointers[i], &layout) && !cltape_allocation_of(&layout))
            capture->gap = CLTAPE_SYSTEM_SVM;
    }
    cltape_state_unlock();
}
