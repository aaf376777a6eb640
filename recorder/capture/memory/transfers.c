#include "recorder/capture/memory/transfers.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/host_data.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/watch.h"

#include <stdlib.h>

struct cltape_mapping {
    struct cltape_range range;
    struct cltape_contents contents;
    bool is_written_back;
};

static struct cltape_ranges mappings;

/* Whether the call is for no bytes at all, which some drivers accept. */
static bool is_empty(const struct cltape_call *call)
{
    uint64_t region[3];
    cltape_numbers_unpack(CLTAPE_ARG(call, region), region, 3);
    return CLTAPE_HAS(call->function, region) ? !region[0] || !region[1] || !region[2]
                                              : !CLTAPE_ARG_NUMBER(call, size);
}

static bool is_mapped(const struct cltape_layout *layout)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &mappings, layout->start, layout->start + 1) {
        if (range->end >= cltape_layout_end(layout))
            return true;
    }
    return false;
}

void cltape_mappings_map(struct cltape_capture *capture)
{
    cltape_capture_ticket(capture);
    /* What the host wrote there directly must be in the trace before the map shows it. */
    cltape_host_ptr_transfer(capture, CLTAPE_OBJECT(capture, MEM, memobj), CLTAPE_SIDE_ONLY, NULL,
                             false);
}

/* Fills in the object and the layout. `*is_watched` is set for memory that is watched anyway, whose
 * maps carry no bytes. */
static bool describe_map(struct cltape_capture *capture, struct cltape_contents *contents,
                         bool *is_watched)
{
    const struct cltape_call *call = &capture->call;
    const struct cltape_captured_object *mem = CLTAPE_OBJECT(capture, MEM, memobj);
    if (CLTAPE_HAS(call->function, memobj)) {
        capture->gap = CLTAPE_UNCAPTURED;
        contents->object = CLTAPE_ARG_ID(call, memobj);
        *is_watched = mem && mem->mem.watch;
        return mem && cltape_call_host_layout(call, &mem->mem.memory, &contents->layout);
    }
    capture->gap = CLTAPE_SYSTEM_SVM;
    contents->layout =
        cltape_layout_linear(CLTAPE_ARG_NUMBER(call, ptr), CLTAPE_ARG_NUMBER(call, size));
    const struct cltape_captured_allocation *allocation =
        cltape_layout_is_valid(&contents->layout) ? cltape_allocation_of(&contents->layout) : NULL;
    contents->object = allocation ? allocation->id : 0;
    *is_watched = allocation && allocation->watch;
    return allocation;
}

static void add_mapping(struct cltape_capture *capture)
{
    struct cltape_contents contents = {.ticket = capture->call.ticket,
                                       .flags = CLTAPE_CONTENT_MAPPED};
    bool is_watched;
    struct cltape_mapping *mapping = describe_map(capture, &contents, &is_watched)
                                         ? cltape_alloc_or_give_up(sizeof *mapping)
                                         : NULL;
    if (!mapping)
        return;
    capture->gap = NULL;
    uint64_t flags = CLTAPE_ARG_NUMBER(&capture->call, map_flags);
    *mapping = (struct cltape_mapping){
        .range = {.begin = contents.layout.start, .end = cltape_layout_end(&contents.layout)},
        .contents = contents,
        .is_written_back = flags != CL_MAP_READ && !is_watched,
    };
    cltape_ranges_insert(&mappings, &mapping->range);
    if (cltape_sender_is_paused())
        return;
    struct cltape_pending *filling = cltape_host_data_fill(capture, CLTAPE_MAPS, &contents, NULL);
    if (filling && (is_watched || flags & CL_MAP_WRITE_INVALIDATE_REGION))
        cltape_pending_unlist(filling);
}

void cltape_mappings_after_map(struct cltape_capture *capture)
{
    if (capture->call.status != CL_SUCCESS || is_empty(&capture->call))
        return;
    cltape_state_lock();
    add_mapping(capture);
    cltape_state_unlock();
}

/* One pointer may stand for several mappings, and an unmap does not say which it ends. So those
 * that are only read go first, and the one that is written is captured each time. */
struct choice {
    struct cltape_mapping *ended, *written;
};

static struct choice choose(const struct cltape_call *call)
{
    uint64_t pointer = CLTAPE_ARG_NUMBER(call, ptr);
    const struct cltape_captured_allocation *allocation = cltape_allocation_near(pointer);
    cltape_id object = CLTAPE_HAS(call->function, memobj) ? CLTAPE_ARG_ID(call, memobj)
                       : allocation                       ? allocation->id
                                                          : 0;
    struct choice choice = {0};
    CLTAPE_FOR_EACH_OVERLAP (range, &mappings, pointer, pointer + 1) {
        struct cltape_mapping *mapping = CLTAPE_CONTAINER_OF(range, struct cltape_mapping, range);
        struct cltape_mapping **best = mapping->is_written_back ? &choice.written : &choice.ended;
        if (range->begin == pointer && mapping->contents.object == object &&
            (!*best || range->end < (*best)->range.end))
            *best = mapping;
    }
    choice.ended = choice.ended ? choice.ended : choice.written;
    return choice;
}

/* Reads into the mapping can no longer be captured, unless another mapping keeps the memory
 * there. */
static void lose_memory(const struct cltape_contents *contents)
{
    cltape_pending_lose(&contents->layout, is_mapped(&contents->layout) ? 0 : CLTAPE_FILLS,
                        contents->ticket);
}

static void start_unmap(struct cltape_effect *effect)
{
    lose_memory(&cltape_pending_of(effect)->contents);
}

/* Until its user event is set, the program may go on using the mapping. */
static void unmap_later(struct cltape_capture *capture, struct choice choice)
{
    struct cltape_pending ending = {
        .effect.start = start_unmap, .access = CLTAPE_TAKES, .contents = choice.ended->contents};
    cltape_pending_add(capture, &ending);
    if (choice.written)
        cltape_host_data_take(capture, &choice.written->contents,
                              NULL); /* the newest effect starts first */
}

void cltape_mappings_unmap(struct cltape_capture *capture)
{
    struct choice choice = choose(&capture->call);
    if (!choice.ended)
        return;
    capture->call.ticket = choice.ended->contents.ticket;
    capture->unmapped = choice.ended;
    cltape_ranges_remove(&mappings, &choice.ended->range);
    if (cltape_sender_is_paused())
        return;
    if (cltape_order_is_held_back(capture->after)) {
        unmap_later(capture, choice);
        return;
    }
    if (choice.written &&
        !cltape_host_data_send(&choice.written->contents, cltape_commands_node(capture)))
        capture->gap = CLTAPE_UNCAPTURED;
    lose_memory(&choice.ended->contents);
}

void cltape_mappings_after_unmap(struct cltape_capture *capture)
{
    if (capture->call.status == CL_SUCCESS || !capture->unmapped) {
        free(capture->unmapped);
        return;
    }
    cltape_state_lock();
    cltape_ranges_insert(&mappings, &capture->unmapped->range);
    cltape_state_unlock();
}

uint64_t cltape_mappings_find_whole(const struct cltape_memory *memory)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &mappings, 0, UINT64_MAX) {
        const struct cltape_mapping *mapping =
            CLTAPE_CONTAINER_OF(range, struct cltape_mapping, range);
        if (mapping->contents.object == memory->id && mapping->is_written_back &&
            cltape_layout_size(&mapping->contents.layout) == memory->size &&
            range->end - range->begin == memory->size)
            return range->begin;
    }
    return 0;
}

void cltape_mappings_forget(void)
{
    mappings = (struct cltape_ranges){0};
}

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
                                   allocation->watch || is_mapped(layout)};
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

static void note_uncaptured(struct cltape_capture *capture)
{
    if (!is_empty(&capture->call))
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
    const struct cltape_captured_object *object = CLTAPE_OBJECT(capture, MEM, memobj);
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
    else if (!is_empty(&capture->call))
        capture->gap = CLTAPE_SYSTEM_SVM;
}

void cltape_transfers_initial_data(struct cltape_capture *capture,
                                   const struct cltape_layout *layout)
{
    if (cltape_sender_is_paused())
        return;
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
