#include "recorder/channel/sender.h"

#include "format/base/dictionary.h"
#include "format/call/record.h"
#include "recorder/channel/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLLECTOR_POLL_MS = 50,
    SHARES_OF_MEMORY_LIMIT = 512, /* the channel takes one */
};

static struct sender {
    struct cltape_os_segment segment;
    struct cltape_channel *channel;
    unsigned halvings;
    atomic_bool is_open;
    struct {
        alignas(CLTAPE_CACHE_LINE) cltape_os_mutex lock; /* of a lane that is shared */
        atomic_bool is_claimed;
    } lanes[CLTAPE_LANE_COUNT];
    struct cltape_dictionary *known_chunks; /* under the chunk lane's lock */
} sender;

/* What the recorder takes under a limit, the program may miss later. */
static bool create_channel(void)
{
    uint64_t room = cltape_os_memory_limit() / SHARES_OF_MEMORY_LIMIT;
    while (sender.halvings < CLTAPE_MOST_HALVINGS && cltape_channel_size(sender.halvings) > room)
        sender.halvings++;
    while (!cltape_os_segment_create(&sender.segment, cltape_channel_size(sender.halvings))) {
        if (sender.halvings++ == CLTAPE_MOST_HALVINGS) {
            cltape_os_report_unrecorded("the recorder got no shared memory");
            return false;
        }
    }
    return true;
}

bool cltape_sender_connect(void)
{
    for (size_t lane = 0; lane < CLTAPE_LANE_COUNT; lane++)
        sender.lanes[lane].lock = (cltape_os_mutex)CLTAPE_OS_MUTEX_INIT;
    if (!create_channel())
        return false;
    struct cltape_channel *channel = sender.segment.memory;
    if (!cltape_os_greet_collector(&sender.segment, &channel->accepted)) {
        cltape_os_segment_detach(&sender.segment);
        return false;
    }
    sender.channel = channel;
    for (unsigned halvings = sender.halvings;
         !sender.known_chunks && halvings <= 2 * CLTAPE_MOST_HALVINGS; halvings++)
        sender.known_chunks = cltape_dictionary_create_smaller(halvings);
    sender.is_open = true;
    if (!sender.known_chunks)
        cltape_sender_give_up();
    return sender.is_open;
}

void cltape_sender_forget(void)
{
    free(sender.known_chunks);
    memset(&sender, 0, sizeof sender);
}

bool cltape_sender_is_open(void)
{
    return sender.is_open && !atomic_load_explicit(&sender.channel->stopped, memory_order_relaxed);
}

bool cltape_sender_has_option(enum cltape_record_option option)
{
    return sender.channel && sender.channel->options & option;
}

void cltape_sender_note_exit(int status)
{
    if (sender.channel) {
        sender.channel->exit_status = status;
        sender.channel->exited = true;
    }
}

void cltape_sender_note_fallback(bool is_lacking)
{
    if (sender.channel)
        sender.channel->lacks_fallback = is_lacking;
}

void cltape_sender_give_up_for(enum cltape_overflow reason)
{
    if (atomic_exchange(&sender.is_open, false))
        sender.channel->overflowed = reason;
}

void cltape_sender_give_up(void)
{
    cltape_sender_give_up_for(CLTAPE_OUT_OF_MEMORY);
}

static void wake_collector(void)
{
    atomic_uint *sleeps = &sender.channel->collector_sleeps;
    if (*sleeps && atomic_exchange(sleeps, false))
        cltape_os_wake(&sender.segment, sleeps);
}

static void look_for_collector(void)
{
    if (!cltape_os_segment_is_shared(&sender.segment))
        sender.is_open = false;
}

void cltape_sender_sync(void)
{
    if (!cltape_sender_has_option(CLTAPE_SYNC))
        return;
    struct cltape_channel *channel = sender.channel;
    unsigned wanted = ++channel->syncs_wanted;
    for (unsigned done;
         (int)(wanted - (done = channel->syncs_done)) > 0 && cltape_sender_is_open();) {
        wake_collector();
        cltape_os_wait(&sender.segment, &channel->syncs_done, done, COLLECTOR_POLL_MS);
        look_for_collector();
    }
}

/* Waits until the lane can be filled up to `end`. */
static bool wait_for_room(size_t lane, uint64_t end)
{
    struct cltape_channel *channel = sender.channel;
    _Atomic uint64_t *tail = &channel->lanes[lane].tail;
    wake_collector();
    while (end - *tail > cltape_lane_size(sender.halvings, lane) && cltape_sender_is_open()) {
        channel->program_sleeps = true;
        wake_collector();
        if (end - *tail > cltape_lane_size(sender.halvings, lane))
            cltape_os_wait(&sender.segment, &channel->program_sleeps, true, COLLECTOR_POLL_MS);
        look_for_collector();
    }
    return cltape_sender_is_open();
}

static bool make_room(size_t lane, size_t stride)
{
    _Atomic uint64_t *head = &sender.channel->lanes[lane].head;
    size_t until_wrap =
        cltape_lane_size(sender.halvings, lane) - cltape_lane_offset(sender.halvings, lane, *head);
    size_t padding = stride + sizeof(struct cltape_message) > until_wrap ? until_wrap : 0;
    if (!wait_for_room(lane, *head + padding + stride))
        return false;
    if (padding) {
        cltape_channel_message(sender.channel, sender.halvings, lane, *head)->flags =
            CLTAPE_MESSAGE_PADDING;
        *head += padding;
    }
    return true;
}

/* Where a message of up to this size goes; NULL if the channel has closed. */
static inline struct cltape_message *begin_message(size_t lane, size_t size)
{
    struct cltape_lane *state = &sender.channel->lanes[lane];
    uint64_t head = atomic_load_explicit(&state->head, memory_order_relaxed);
    uint64_t tail = atomic_load_explicit(&state->tail, memory_order_acquire);
    size_t stride = cltape_message_stride(size),
           lane_size = cltape_lane_size(sender.halvings, lane);
    bool is_plain = head - tail < lane_size / 4 && cltape_lane_offset(sender.halvings, lane, head) +
                                                           stride + sizeof(struct cltape_message) <=
                                                       lane_size;
    __builtin_prefetch(
        cltape_channel_message(sender.channel, sender.halvings, lane, head + CLTAPE_LOOKAHEAD),
        true);
    if (!is_plain && !make_room(lane, stride))
        return NULL;
    return cltape_channel_message(sender.channel, sender.halvings, lane,
                                  atomic_load_explicit(&state->head, memory_order_relaxed));
}

static inline void end_message(size_t lane, struct cltape_message *message,
                               struct cltape_message header, bool is_caused)
{
    _Atomic uint64_t *head = &sender.channel->lanes[lane].head;
    bool has_counter = sender.channel->options & CLTAPE_COUNT_CYCLES;
    header.ticks =
        is_caused ? cltape_clock_ticks(has_counter) : cltape_clock_loose_ticks(has_counter);
    *message = header;
    uint64_t end =
        atomic_load_explicit(head, memory_order_relaxed) + cltape_message_stride(header.size);
    atomic_store_explicit(head, end, memory_order_release);
}

/* Gives the copy of the bytes; NULL if the channel has closed. */
static const void *put_message(size_t lane, struct cltape_message header, const void *bytes)
{
    struct cltape_message *message = begin_message(lane, header.size);
    if (!message)
        return NULL;
    memcpy(message + 1, bytes, header.size);
    end_message(lane, message, header, true);
    return message + 1;
}

static struct cltape_message make_header(uint32_t thread, unsigned type, unsigned flags,
                                         size_t size)
{
    return (struct cltape_message){
        .thread = thread, .size = size & 0xfffff, .type = type & 0xff, .flags = flags & 0xf};
}

static unsigned shared_lane_of(uint32_t thread)
{
    return CLTAPE_OWN_LANES + thread % (CLTAPE_RECORD_LANES - CLTAPE_OWN_LANES);
}

void cltape_sender_claim_lane(struct cltape_outlet *outlet)
{
    for (outlet->lane = 0; outlet->lane < CLTAPE_OWN_LANES; outlet->lane++)
        if (!atomic_exchange(&sender.lanes[outlet->lane].is_claimed, true))
            return;
    outlet->lane = shared_lane_of(outlet->thread);
}

void cltape_sender_leave_lane(struct cltape_outlet *outlet)
{
    sender.lanes[outlet->lane].is_claimed = false;
    outlet->lane = shared_lane_of(outlet->thread);
}

uint8_t *cltape_sender_begin(struct cltape_outlet outlet, size_t room)
{
    struct cltape_message *message = begin_message(outlet.lane, room);
    return message ? (uint8_t *)(message + 1) : NULL;
}

void cltape_sender_end(struct cltape_outlet outlet, unsigned type, uint8_t *start,
                       const uint8_t *end)
{
    end_message(outlet.lane, (struct cltape_message *)(void *)start - 1,
                make_header(outlet.thread, type, 0, (size_t)(end - start)),
                type == CLTAPE_RECORD_ENTER);
}

static void send_in_parts(struct cltape_outlet outlet, unsigned type, const uint8_t *bytes,
                          size_t size)
{
    for (size_t part; size; size -= part, bytes += part) {
        part = cltape_min(size, (size_t)CLTAPE_LARGEST_MESSAGE >> sender.halvings);
        unsigned flags = part < size ? CLTAPE_MESSAGE_CONTINUED : 0;
        if (!put_message(outlet.lane, make_header(outlet.thread, type, flags, part), bytes))
            return;
    }
}

void cltape_sender_send(struct cltape_outlet outlet, unsigned type, const uint8_t *bytes,
                        size_t size)
{
    if (!cltape_sender_is_open())
        return;
    bool is_shared = outlet.lane >= CLTAPE_OWN_LANES;
    if (is_shared)
        cltape_os_lock(&sender.lanes[outlet.lane].lock);
    send_in_parts(outlet, type, bytes, size);
    if (is_shared)
        cltape_os_unlock(&sender.lanes[outlet.lane].lock);
}

uint64_t cltape_sender_send_chunk(const void *bytes, size_t size)
{
    if (!cltape_sender_is_open())
        return 0;
    struct cltape_hash hash = cltape_hash(bytes, size);
    uint64_t number = 0;
    cltape_os_lock(&sender.lanes[CLTAPE_CHUNK_LANE].lock);
    if (!cltape_dictionary_find(sender.known_chunks, hash, &number)) {
        /* Another thread may be changing the bytes, and a chunk must never go by a false name. */
        const void *copy = put_message(CLTAPE_CHUNK_LANE, make_header(0, 0, 0, size), bytes);
        if (copy)
            number = cltape_dictionary_add(sender.known_chunks, cltape_hash(copy, size));
    }
    cltape_os_unlock(&sender.lanes[CLTAPE_CHUNK_LANE].lock);
    return number;
}
