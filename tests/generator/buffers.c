/* Transfers to, from and between buffers. */
#include "tests/generator/fill.h"
#include "tests/generator/memory.h"
#include "tests/generator/random.h"
#include "tests/generator/steps.h"
#include "tests/generator/waits.h"

#include <string.h>

/* A transfer between two pieces of memory, which is linear or has rows and slices. */
struct transfer {
    struct memory *source, *target;
    struct window from, to;
    struct box from_box, to_box;
    size_t region[3];
};

static struct transfer pick_ends(enum memory_kind source_kind, enum memory_kind target_kind)
{
    struct transfer transfer = {.source = memory_pick(source_kind, NULL)};
    transfer.target = memory_pick(target_kind, transfer.source);
    transfer.from = memory_window(transfer.source);
    transfer.to = memory_window(transfer.target);
    return transfer;
}

static struct transfer plan_linear(enum memory_kind source_kind, enum memory_kind target_kind)
{
    struct transfer transfer = pick_ends(source_kind, target_kind);
    size_t size = random_between(1, MEMORY_SIZE / 2);
    transfer.region[0] = size;
    transfer.region[1] = transfer.region[2] = 1;
    transfer.from_box.origin[0] = random_between(0, transfer.from.size - size);
    transfer.to_box.origin[0] = random_between(0, transfer.to.size - size);
    return transfer;
}

static struct transfer plan_rect(enum memory_kind source_kind, enum memory_kind target_kind)
{
    static const size_t largest[3] = {48, 6, 4};
    struct transfer transfer = pick_ends(source_kind, target_kind);
    for (size_t axis = 0; axis < 3; axis++)
        transfer.region[axis] = random_between(1, largest[axis]);
    transfer.from_box = box_random(transfer.region, transfer.from.size, 1);
    transfer.to_box = box_random(transfer.region, transfer.to.size, 1);
    return transfer;
}

static void begin(struct draft *draft, const struct transfer *transfer)
{
    draft_init(draft, &transfer->source->usage, &transfer->target->usage);
}

static void commit(struct draft *draft, const struct transfer *transfer)
{
    draft_commit(draft);
    box_copy(transfer->to.model, &transfer->to_box, transfer->from.model, &transfer->from_box,
             transfer->region);
}

void step_read(void)
{
    struct draft draft;
    struct transfer read = plan_linear(BUFFER, HOST);
    begin(&draft, &read);
    draft_maybe_block(&draft);
    CHECK(clEnqueueReadBuffer(QUEUE_OF(draft), read.from.object, draft.blocking,
                              read.from_box.origin[0], read.region[0],
                              read.target->pointer + read.to_box.origin[0], EVENTS_OF(draft)));
    commit(&draft, &read);
}

static void enqueue_write(struct draft *draft, const struct transfer *write)
{
    CHECK(clEnqueueWriteBuffer(
        QUEUE_OF(*draft), write->to.object, draft->blocking, write->to_box.origin[0],
        write->region[0], write->source->pointer + write->from_box.origin[0], EVENTS_OF(*draft)));
}

void step_write(void)
{
    struct draft draft;
    struct transfer write = plan_linear(HOST, BUFFER);
    begin(&draft, &write);
    draft_maybe_block(&draft);
    enqueue_write(&draft, &write);
    commit(&draft, &write);
}

/* The host provides the data only after the call, while a user event holds the write back. */
void step_write_filled_late(void)
{
    struct draft draft;
    struct transfer write = plan_linear(HOST, BUFFER);
    wait_until_complete(&write.source->usage.users);
    begin(&draft, &write);
    bool is_held_back = !user_events_exhausted();
    draft_add_user_event(&draft);
    enqueue_write(&draft, &write);
    if (is_held_back)
        memory_scribble(write.source);
    commit(&draft, &write);
}

void step_copy(void)
{
    struct draft draft;
    struct transfer copy = plan_linear(BUFFER, BUFFER);
    begin(&draft, &copy);
    CHECK(clEnqueueCopyBuffer(QUEUE_OF(draft), copy.from.object, copy.to.object,
                              copy.from_box.origin[0], copy.to_box.origin[0], copy.region[0],
                              EVENTS_OF(draft)));
    commit(&draft, &copy);
}

void step_fill(void)
{
    struct memory *buffer = memory_pick(BUFFER, NULL);
    struct window window = memory_window(buffer);
    struct fill fill = fill_plan(window.model, window.size);
    struct draft draft;
    draft_init(&draft, NULL, &buffer->usage);
    CHECK(clEnqueueFillBuffer(QUEUE_OF(draft), window.object, fill.pattern, fill.pattern_size,
                              fill.offset, fill.size, EVENTS_OF(draft)));
    explicit_bzero(&fill, sizeof(fill));
    draft_commit(&draft);
}

void step_read_rect(void)
{
    struct draft draft;
    struct transfer read = plan_rect(BUFFER, HOST);
    const struct box *buffer = &read.from_box, *host = &read.to_box;
    begin(&draft, &read);
    draft_maybe_block(&draft);
    CHECK(clEnqueueReadBufferRect(QUEUE_OF(draft), read.from.object, draft.blocking, buffer->origin,
                                  host->origin, read.region, buffer->row_pitch, buffer->slice_pitch,
                                  host->row_pitch, host->slice_pitch, read.target->pointer,
                                  EVENTS_OF(draft)));
    commit(&draft, &read);
}

void step_write_rect(void)
{
    struct draft draft;
    struct transfer write = plan_rect(HOST, BUFFER);
    const struct box *host = &write.from_box, *buffer = &write.to_box;
    begin(&draft, &write);
    draft_maybe_block(&draft);
    CHECK(clEnqueueWriteBufferRect(QUEUE_OF(draft), write.to.object, draft.blocking, buffer->origin,
                                   host->origin, write.region, buffer->row_pitch,
                                   buffer->slice_pitch, host->row_pitch, host->slice_pitch,
                                   write.source->pointer, EVENTS_OF(draft)));
    commit(&draft, &write);
}

void step_copy_rect(void)
{
    struct draft draft;
    struct transfer copy = plan_rect(BUFFER, BUFFER);
    /* PoCL 3.1 crashes if either end is a sub-buffer. */
    copy.from = memory_whole(copy.source);
    copy.to = memory_whole(copy.target);
    const struct box *from = &copy.from_box, *to = &copy.to_box;
    begin(&draft, &copy);
    CHECK(clEnqueueCopyBufferRect(QUEUE_OF(draft), copy.from.object, copy.to.object, from->origin,
                                  to->origin, copy.region, from->row_pitch, from->slice_pitch,
                                  to->row_pitch, to->slice_pitch, EVENTS_OF(draft)));
    commit(&draft, &copy);
}
