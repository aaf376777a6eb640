#include "recorder/channel/receiver.h"

#include "format/call/record.h"
#include "recorder/os/os.h"

struct cursor {
    size_t lane;
    uint64_t position, end;
    struct cltape_message header; /* of the message at `position` */
};

static struct cursor open_lane(struct cltape_channel *channel, size_t lane)
{
    return (struct cursor){
        .lane = lane, .position = channel->lanes[lane].tail, .end = channel->lanes[lane].head};
}

/* Reads the next header; false at the end. The program can write here, so nothing is trusted. */
static bool peek(struct cltape_receiver *receiver, struct cursor *cursor)
{
    size_t size = cltape_lane_size(cursor->lane);
    while (cursor->position != cursor->end && !receiver->is_broken) {
        size_t until_wrap = size - cltape_lane_offset(cursor->lane, cursor->position);
        uint64_t left = cursor->end - cursor->position;
        if (left > size || until_wrap % sizeof cursor->header)
            break;
        cursor->header = *cltape_channel_message(receiver->channel, cursor->lane, cursor->position);
        bool is_padding = cursor->header.flags & CLTAPE_MESSAGE_PADDING;
        size_t stride = is_padding ? until_wrap : cltape_message_stride(cursor->header.size);
        if (stride > left || stride > until_wrap)
            break;
        if (!is_padding)
            return true;
        cursor->position += stride;
    }
    receiver->is_broken |= cursor->position != cursor->end;
    return false;
}

static const uint8_t *take_bytes(struct cltape_receiver *receiver, struct cursor *cursor)
{
    const void *bytes =
        cltape_channel_message(receiver->channel, cursor->lane, cursor->position) + 1;
    cursor->position += cltape_message_stride(cursor->header.size);
    return bytes;
}

/* Gives the room back to the program, and says how much it was. */
static uint64_t free_room(struct cltape_channel *channel, const struct cursor *cursor)
{
    uint64_t before = atomic_exchange(&channel->lanes[cursor->lane].tail, cursor->position);
    if (channel->program_sleeps && atomic_exchange(&channel->program_sleeps, false))
        cltape_os_wake(&channel->program_sleeps);
    return cursor->position - before;
}

static uint64_t drain_chunks(struct cltape_receiver *receiver)
{
    struct cursor cursor = open_lane(receiver->channel, CLTAPE_CHUNK_LANE);
    uint64_t drained = 0;
    for (unsigned count = 1; peek(receiver, &cursor); count++) {
        receiver->take_chunk(receiver->context, take_bytes(receiver, &cursor), cursor.header.size);
        if (count % 16 == 0)
            drained += free_room(receiver->channel, &cursor);
    }
    return drained + free_room(receiver->channel, &cursor);
}

static void take_record(struct cltape_receiver *receiver, struct cursor *cursor)
{
    const uint8_t *bytes = take_bytes(receiver, cursor);
    size_t size = cursor->header.size;
    struct cltape_buffer *partial = &receiver->partial[cursor->lane];
    bool is_continued = cursor->header.flags & CLTAPE_MESSAGE_CONTINUED;
    if (is_continued || partial->size) {
        cltape_buffer_append(partial, bytes, size);
        receiver->is_broken |= partial->failed;
        if (is_continued || partial->failed)
            return;
        bytes = partial->data;
        size = partial->size;
        partial->size = 0;
    }
    receiver->take_record(receiver->context, &cursor->header, bytes, size);
}

/* On a coarse clock, a call's end may tie with the start of another thread's call that it led to.
 */
static bool comes_before(const struct cltape_message *a, const struct cltape_message *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : b->type == CLTAPE_RECORD_ENTER;
}

static uint64_t merge(struct cltape_receiver *receiver, struct cursor *cursors, size_t count,
                      uint64_t until_ns)
{
    uint64_t drained = 0;
    while (count) {
        struct cursor *first = cursors;
        for (size_t i = 1; i < count; i++)
            if (comes_before(&cursors[i].header, &first->header))
                first = &cursors[i];
        bool is_due = first->header.time_ns <= until_ns && !receiver->is_broken;
        if (is_due)
            take_record(receiver, first);
        if (!is_due || !peek(receiver, first)) {
            drained += free_room(receiver->channel, first);
            *first = cursors[--count];
        }
    }
    return drained;
}

/* Whatever led to a record was published before that record was timed. So having seen a time, a
 * later look at the lanes finds the causes of all records up to that time, and their chunks. */
uint64_t cltape_receiver_drain(struct cltape_receiver *receiver, bool is_last)
{
    struct cltape_channel *channel = receiver->channel;
    uint64_t until_ns = is_last ? UINT64_MAX : 0;
    for (size_t lane = 0; lane < CLTAPE_RECORD_LANES; lane++)
        until_ns = cltape_max(until_ns, channel->lanes[lane].newest_ns);

    struct cursor cursors[CLTAPE_RECORD_LANES];
    size_t count = 0;
    for (size_t lane = 0; lane < CLTAPE_RECORD_LANES; lane++) {
        cursors[count] = open_lane(channel, lane);
        count += peek(receiver, &cursors[count]);
    }
    uint64_t drained = drain_chunks(receiver);
    return drained + merge(receiver, cursors, count, until_ns);
}

void cltape_receiver_sleep(struct cltape_receiver *receiver, unsigned milliseconds)
{
    struct cltape_channel *channel = receiver->channel;
    channel->collector_sleeps = true;
    if (!channel->program_sleeps)
        cltape_os_wait(&channel->collector_sleeps, true, milliseconds);
    channel->collector_sleeps = false;
    channel->program_sleeps = false;
}

void cltape_receiver_wake(struct cltape_receiver *receiver)
{
    receiver->channel->collector_sleeps = false;
    cltape_os_wake(&receiver->channel->collector_sleeps);
}

void cltape_receiver_release(struct cltape_receiver *receiver)
{
    for (size_t lane = 0; lane < CLTAPE_RECORD_LANES; lane++)
        cltape_buffer_release(&receiver->partial[lane]);
}
