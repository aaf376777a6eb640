#include "recorder/channel/sender.h"

#include "recorder/os/os.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FULL_LANE_POLL_MS = 50,
    KNOWN_CHUNKS = 1 << 18, /* 16 GiB of data in 6 MiB; a forgotten chunk is merely stored again */
    KNOWN_CHUNK_WAYS = 4,
};

struct known_chunk {
    XXH128_hash_t hash;
    uint64_t number_plus_one;
};

static struct sender {
    struct cltape_os_segment segment;
    struct cltape_channel *channel;
    atomic_bool is_open;
    struct {
        alignas(CLTAPE_CACHE_LINE) cltape_os_mutex lock;
    } lanes[CLTAPE_LANE_COUNT];
    struct known_chunk *known_chunks; /* under the chunk lane's lock */
    uint64_t chunks_sent;
} sender;

bool cltape_sender_connect(void)
{
    for (size_t lane = 0; lane < CLTAPE_LANE_COUNT; lane++)
        sender.lanes[lane].lock = (cltape_os_mutex)CLTAPE_OS_MUTEX_INIT;
    if (!cltape_os_segment_create(&sender.segment, sizeof *sender.channel))
        return false;
    struct cltape_channel *channel = sender.segment.memory;
    if (!cltape_os_greet_collector(&sender.segment, &channel->accepted)) {
        cltape_os_segment_detach(&sender.segment);
        return false;
    }
    sender.channel = channel;
    sender.known_chunks = calloc(KNOWN_CHUNKS, sizeof *sender.known_chunks);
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

void cltape_sender_give_up(void)
{
    if (atomic_exchange(&sender.is_open, false))
        sender.channel->overflowed = true;
}

static void wake_collector(void)
{
    atomic_uint *sleeps = &sender.channel->collector_sleeps;
    if (*sleeps && atomic_exchange(sleeps, false))
        cltape_os_wake(sleeps);
}

/* Waits until the lane can be filled up to `end`. */
static bool wait_for_room(size_t lane, uint64_t end)
{
    struct cltape_channel *channel = sender.channel;
    _Atomic uint64_t *tail = &channel->lanes[lane].tail;
    if (end - *tail > cltape_lane_size(lane) / 4)
        wake_collector();
    while (end - *tail > cltape_lane_size(lane) && cltape_sender_is_open()) {
        channel->program_sleeps = true;
        wake_collector();
        if (end - *tail > cltape_lane_size(lane))
            cltape_os_wait(&channel->program_sleeps, true, FULL_LANE_POLL_MS);
        if (!cltape_os_segment_is_shared(&sender.segment))
            sender.is_open = false;
    }
    return cltape_sender_is_open();
}

/* Gives the copy of the bytes; NULL if the channel has closed. */
static const void *put_message(size_t lane, struct cltape_message header, const void *bytes)
{
    struct cltape_lane *state = &sender.channel->lanes[lane];
    uint64_t head = atomic_load_explicit(&state->head, memory_order_relaxed);
    size_t stride = cltape_message_stride(header.size);
    size_t until_wrap = cltape_lane_size(lane) - cltape_lane_offset(lane, head);
    size_t padding = stride > until_wrap ? until_wrap : 0;
    if (!wait_for_room(lane, head + padding + stride))
        return NULL;
    if (padding)
        cltape_channel_message(sender.channel, lane, head)->flags = CLTAPE_MESSAGE_PADDING;
    struct cltape_message *message = cltape_channel_message(sender.channel, lane, head + padding);
    memcpy(message + 1, bytes, header.size);
    header.time_ns = cltape_os_now_ns();
    *message = header;
    atomic_store_explicit(&state->head, head + padding + stride, memory_order_release);
    atomic_store_explicit(&state->newest_ns, header.time_ns, memory_order_release);
    return message + 1;
}

static struct cltape_message make_header(uint32_t thread, unsigned type, unsigned flags,
                                         size_t size)
{
    return (struct cltape_message){
        .thread = thread, .size = size & 0xfffff, .type = type & 0xff, .flags = flags & 0xf};
}

void cltape_sender_send(uint32_t thread, unsigned type, unsigned flags, const uint8_t *bytes,
                        size_t size)
{
    if (!cltape_sender_is_open())
        return;
    size_t lane = thread % CLTAPE_RECORD_LANES;
    cltape_os_lock(&sender.lanes[lane].lock);
    for (; size > CLTAPE_LARGEST_MESSAGE; size -= CLTAPE_LARGEST_MESSAGE) {
        put_message(lane,
                    make_header(thread, type, CLTAPE_MESSAGE_CONTINUED, CLTAPE_LARGEST_MESSAGE),
                    bytes);
        bytes += CLTAPE_LARGEST_MESSAGE;
    }
    put_message(lane, make_header(thread, type, flags, size), bytes);
    cltape_os_unlock(&sender.lanes[lane].lock);
}

/* The entry with this hash, or else the oldest of those that it could be in. */
static struct known_chunk *find_known_chunk(XXH128_hash_t hash)
{
    size_t set = hash.low64 % (KNOWN_CHUNKS / KNOWN_CHUNK_WAYS);
    struct known_chunk *ways = &sender.known_chunks[set * KNOWN_CHUNK_WAYS], *oldest = ways;
    for (struct known_chunk *known = ways; known < ways + KNOWN_CHUNK_WAYS; known++) {
        if (XXH128_isEqual(known->hash, hash))
            return known;
        if (known->number_plus_one < oldest->number_plus_one)
            oldest = known;
    }
    return oldest;
}

uint64_t cltape_sender_send_chunk(const void *bytes, size_t size)
{
    if (!cltape_sender_is_open())
        return 0;
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    cltape_os_lock(&sender.lanes[CLTAPE_CHUNK_LANE].lock);
    struct known_chunk *known = find_known_chunk(hash);
    if (!known->number_plus_one || !XXH128_isEqual(known->hash, hash)) {
        /* Another thread may be changing the bytes, and a chunk must never go by a false name. */
        const void *copy = put_message(CLTAPE_CHUNK_LANE, make_header(0, 0, 0, size), bytes);
        hash = copy ? XXH3_128bits(copy, size) : hash;
        known = find_known_chunk(hash);
        *known = (struct known_chunk){hash, ++sender.chunks_sent};
    }
    uint64_t number = known->number_plus_one - 1;
    cltape_os_unlock(&sender.lanes[CLTAPE_CHUNK_LANE].lock);
    return number;
}
