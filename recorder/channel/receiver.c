#include "recorder/channel/receiver.h"

enum {
    LONGEST_READING = 1000,     /* ticks; any longer, and the thread was interrupted */
    FARTHEST_AHEAD = INT32_MAX, /* ticks */
    MOST_READINGS = 8,
    RATE_SHIFT = 24,
    RATE_MASK = (1 << RATE_SHIFT) - 1,
    BASELINE_NS = 100 * 1000 * 1000,
};

static struct cltape_moment read_both(bool has_counter)
{
    struct cltape_moment moment;
    uint64_t before;
    int readings = 0;
    do {
        before = cltape_clock_ticks(has_counter);
        moment.ns = cltape_os_now_ns();
        moment.ticks = has_counter ? cltape_clock_ticks(true) : moment.ns;
    } while (moment.ticks - before > LONGEST_READING && ++readings < MOST_READINGS);
    return moment;
}

void cltape_clock_init(struct cltape_clock *clock)
{
    clock->has_counter = cltape_os_trusts_cycle_counter();
    clock->now = clock->base = read_both(clock->has_counter);
    clock->rate = 1 << RATE_SHIFT;
}

/* Reads the clock into `now`. The rate is measured again now and then, so suspending the machine
 * upsets it only for a moment. */
static void advance_clock(struct cltape_clock *clock)
{
    struct cltape_moment previous = clock->now;
    clock->now = read_both(clock->has_counter);
    if (clock->now.ticks > clock->base.ticks)
        clock->rate = ((clock->now.ns - clock->base.ns) << RATE_SHIFT) /
                      (clock->now.ticks - clock->base.ticks);
    if (clock->now.ns - clock->base.ns > BASELINE_NS)
        clock->base = previous;
}

/* Converts a stamp from before `now` to nanoseconds. */
static inline uint64_t ticks_to_ns(const struct cltape_clock *clock, uint64_t ticks)
{
    uint64_t ago = clock->now.ticks - ticks;
    uint64_t ago_ns =
        (ago >> RATE_SHIFT) * clock->rate + ((ago & RATE_MASK) * clock->rate >> RATE_SHIFT);
    return ago_ns < clock->now.ns ? clock->now.ns - ago_ns : clock->now.ns;
}

struct ring_cursor {
    size_t ring;
    uint64_t position, end;
    struct cltape_message header; /* of the message at `position` */
};

/* Reads the next header, or returns false at the end. The program can overwrite this memory, so
 * nothing in it is trusted. */
static inline bool peek(struct cltape_receiver *receiver, struct ring_cursor *cursor)
{
    size_t size = cltape_ring_size(receiver->halvings, cursor->ring);
    while (cursor->position != cursor->end && !receiver->is_broken) {
        size_t until_wrap =
            size - cltape_ring_offset(receiver->halvings, cursor->ring, cursor->position);
        uint64_t left = cursor->end - cursor->position;
        if (left > size || until_wrap % CLTAPE_MESSAGE_ALIGNMENT ||
            until_wrap < sizeof cursor->header)
            break;
        __builtin_prefetch(
            cltape_channel_message(receiver->channel, receiver->halvings, cursor->ring,
                                   cursor->position + cltape_min(left, CLTAPE_LOOKAHEAD)));
        cursor->header = *cltape_channel_message(receiver->channel, receiver->halvings,
                                                 cursor->ring, cursor->position);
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

static const uint8_t *take_bytes(struct cltape_receiver *receiver, struct ring_cursor *cursor)
{
    const void *bytes = cltape_channel_message(receiver->channel, receiver->halvings, cursor->ring,
                                               cursor->position) +
                        1;
    cursor->position += cltape_message_stride(cursor->header.size);
    return bytes;
}

static void wake_program(const struct cltape_receiver *receiver)
{
    struct cltape_channel *channel = receiver->channel;
    if (channel->program_sleeps && atomic_exchange(&channel->program_sleeps, false))
        cltape_os_wake(receiver->segment, &channel->program_sleeps);
}

/* Gives the room back to the program. */
static void free_room(struct cltape_receiver *receiver, const struct ring_cursor *cursor)
{
    struct cltape_channel *channel = receiver->channel;
    receiver->drained +=
        cursor->position -
        atomic_exchange(&channel->ring_states[cursor->ring].tail, cursor->position);
    wake_program(receiver);
}

static void take_chunk(struct cltape_receiver *receiver, struct ring_cursor *cursor)
{
    receiver->is_broken |= cursor->header.size > CLTAPE_CHUNK_SIZE;
    if (receiver->is_broken)
        return;
    const uint8_t *bytes = take_bytes(receiver, cursor);
    if (!(cursor->header.flags & CLTAPE_MESSAGE_VOID))
        receiver->take_chunk(receiver->context, bytes, cursor->header.size);
    if (cursor->position - receiver->channel->ring_states[cursor->ring].tail >=
        cltape_ring_size(receiver->halvings, CLTAPE_CHUNK_RING) / 8)
        free_room(receiver, cursor);
}

static void take_record(struct cltape_receiver *receiver, struct ring_cursor *cursor)
{
    const uint8_t *bytes = take_bytes(receiver, cursor);
    size_t size = cursor->header.size;
    struct cltape_buffer *partial = &receiver->partial[cursor->ring];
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
    struct cltape_encoded_record entry = {cursor->header.type,
                                          cursor->header.thread,
                                          ticks_to_ns(&receiver->clock, cursor->header.ticks),
                                          {bytes, bytes + size}};
    receiver->take_record(receiver->context, &entry);
}

/* On a coarse clock, a chunk may tie with its record, and a call's end with the start of another
 * thread's call that it led to. */
static bool comes_before(const struct ring_cursor *a, const struct ring_cursor *b)
{
    if (a->header.ticks != b->header.ticks)
        return a->header.ticks < b->header.ticks;
    return a->ring == CLTAPE_CHUNK_RING || b->header.type == CLTAPE_RECORD_ENTER;
}

static void merge(struct cltape_receiver *receiver, struct ring_cursor *cursors, size_t count,
                  uint64_t until)
{
    while (count) {
        struct ring_cursor *first = cursors;
        for (size_t i = 1; i < count; i++)
            if (comes_before(&cursors[i], first))
                first = &cursors[i];
        /* A stamp far ahead is from before a suspend that reset the counter. */
        bool is_due = first->header.ticks - until - 1 > FARTHEST_AHEAD && !receiver->is_broken;
        if (is_due)
            (first->ring == CLTAPE_CHUNK_RING ? take_chunk : take_record)(receiver, first);
        if (!is_due || !peek(receiver, first)) {
            free_room(receiver, first);
            *first = cursors[--count];
        }
    }
}

/* A record's causes, and its chunks, were published before it was stamped. So if the clock is read
 * before the rings, they hold everything that a record up to that time depends on. */
uint64_t cltape_receiver_drain(struct cltape_receiver *receiver)
{
    struct cltape_channel *channel = receiver->channel;
    advance_clock(&receiver->clock);

    struct ring_cursor cursors[CLTAPE_RING_COUNT];
    size_t count = 0;
    for (size_t ring = 0; ring < CLTAPE_RING_COUNT; ring++) {
        cursors[count] = (struct ring_cursor){.ring = ring,
                                              .position = channel->ring_states[ring].tail,
                                              .end = channel->ring_states[ring].head};
        count += peek(receiver, &cursors[count]);
    }
    receiver->drained = 0;
    merge(receiver, cursors, count, receiver->clock.now.ticks);
    return receiver->drained;
}

void cltape_receiver_sleep(struct cltape_receiver *receiver, unsigned milliseconds)
{
    struct cltape_channel *channel = receiver->channel;
    channel->collector_sleeps = true;
    if (!channel->program_sleeps && channel->syncs_wanted == channel->syncs_done)
        cltape_os_wait(receiver->segment, &channel->collector_sleeps, true, milliseconds);
    channel->collector_sleeps = false;
    wake_program(receiver);
}

void cltape_receiver_wake(struct cltape_receiver *receiver)
{
    receiver->channel->collector_sleeps = false;
    cltape_os_wake(receiver->segment, &receiver->channel->collector_sleeps);
}

void cltape_receiver_release(struct cltape_receiver *receiver)
{
    for (size_t ring = 0; ring < CLTAPE_RECORD_RINGS; ring++)
        cltape_buffer_release(&receiver->partial[ring]);
}
