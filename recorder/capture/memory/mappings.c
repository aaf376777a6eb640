#include "recorder/capture/memory/mappings.h"

#include "recorder/capture/core/emit.h"
#include "recorder/capture/core/handles.h"
#include "recorder/capture/core/thread.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/host_data.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/transfers.h"

#include <stdlib.h>

struct cltape_mapping {
    struct cltape_range range;
    struct cltape_contents contents;
    bool is_written_back;
};

static struct cltape_ranges mappings;

static struct cltape_mapping *mapping_at(struct cltape_range *range)
{
    return CLTAPE_CONTAINER_OF(range, struct cltape_mapping, range);
}

bool cltape_mappings_hold(const struct cltape_layout *layout)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &mappings, layout->start, layout->start + 1) {
        if (range->end >= cltape_layout_end(layout))
            return true;
    }
    return false;
}

static const struct cltape_captured_object *mem_of(const struct cltape_capture *capture)
{
    bool has_mem = CLTAPE_HAS(capture->call.function, memobj);
    return has_mem ? cltape_object_of(CLTAPE_MEM, CLTAPE_RAW(capture, memobj)) : NULL;
}

void cltape_mappings_map(struct cltape_capture *capture)
{
    const struct cltape_captured_object *mem = mem_of(capture);
    cltape_capture_ticket(capture);
    /* What the host wrote there directly must be in the trace before the map shows it. */
    cltape_host_ptr_transfer(capture, mem, CLTAPE_SIDE_ONLY, NULL, false);
}

/* Fills in the object and the layout. `*is_watched` is set for memory that is watched anyway, whose
 * maps carry no bytes. */
static bool describe_map(struct cltape_capture *capture, struct cltape_contents *contents,
                         bool *is_watched)
{
    const struct cltape_call *call = &capture->call;
    const struct cltape_captured_object *mem = mem_of(capture);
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
    struct cltape_pending *filling = cltape_host_data_fill(capture, CLTAPE_MAPS, &contents, NULL);
    if (filling && (is_watched || flags & CL_MAP_WRITE_INVALIDATE_REGION))
        cltape_pending_unlist(filling);
}

void cltape_mappings_after_map(struct cltape_capture *capture)
{
    if (capture->call.status != CL_SUCCESS || cltape_transfer_is_empty(&capture->call))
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
        struct cltape_mapping *mapping = mapping_at(range);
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
    cltape_pending_lose(&contents->layout,
                        cltape_mappings_hold(&contents->layout) ? 0 : CLTAPE_FILLS,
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

static void send_written(struct cltape_capture *capture, const struct cltape_contents *contents)
{
    if (!cltape_host_data_send(contents, cltape_commands_node(capture)))
        capture->gap = CLTAPE_UNCAPTURED;
}

void cltape_mappings_unmap(struct cltape_capture *capture)
{
    struct choice choice = choose(&capture->call);
    if (!choice.ended)
        return;
    capture->call.ticket = choice.ended->contents.ticket;
    capture->unmapped = choice.ended;
    cltape_ranges_remove(&mappings, &choice.ended->range);
    if (cltape_order_is_held_back(capture->after)) {
        unmap_later(capture, choice);
        return;
    }
    if (choice.written)
        send_written(capture, &choice.written->contents);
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

void cltape_mappings_forget(void)
{
    mappings = (struct cltape_ranges){0};
}
