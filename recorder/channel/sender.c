#include "recorder/channel/sender.h"

#include "format/call/record.h"

#include <string.h>

enum {
    COLLECTOR_POLL_MS = 50,
    SHARES_OF_MEMORY_LIMIT = 512, /* the channel may take 1/512 of a memory limit */
};

static struct sender {
    struct cltape_os_segment segment;
    struct cltape_channel *channel;
    unsigned halvings;
    atomic_bool is_open, is_paused;
    struct {
        alignas(CLTAPE_CACHE_LINE) cltape_os_mutex lock; /* of a ring that is shared */
        atomic_bool is_claimed;
    } ring_states[CLTAPE_RECORD_RINGS];
} sender;

static struct cltape_portable_profile profile;
static atomic_bool has_profile;

/* Under a memory limit the channel is smaller, because the program may need that memory later. */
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
    for (size_t ring = 0; ring < CLTAPE_RECORD_RINGS; ring++)
        sender.ring_states[ring].lock = (cltape_os_mutex)CLTAPE_OS_MUTEX_INIT;
    if (!create_channel())
        return false;
    struct cltape_channel *channel = sender.segment.memory;
    if (!cltape_os_greet_collector(&sender.segment, &channel->accepted)) {
        cltape_os_segment_detach(&sender.segment);
        return false;
    }
    sender.channel = channel;
    if (channel->options & CLTAPE_PORTABLE && !has_profile) {
        profile = channel->profile;
        has_profile = true;
    }
    sender.is_paused = channel->options & CLTAPE_PAUSED;
    sender.is_open = true;
    return true;
}

void cltape_sender_forget(void)
{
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

bool cltape_sender_take_named_kernel(const char *name)
{
    const char *named = sender.channel ? sender.channel->named_kernels.names : "";
    for (uint64_t bit = 1; *named; named += strlen(named) + 1, bit <<= 1) {
        if (strcmp(named, name) == 0) {
            sender.channel->launched_kernels |= bit;
            return true;
        }
    }
    return false;
}

const struct cltape_portable_profile *cltape_sender_profile(void)
{
    return has_profile ? &profile : NULL;
}

void cltape_sender_note_exit(int status)
{
    if (sender.channel) {
        sender.channel->exit_status = status;
        sender.channel->exited = true;
    }
}

void cltape_sender_note_awaits_source(bool awaits_source)
{
    if (sender.channel)
        sender.channel->awaits_source = awaits_source;
}

void cltape_sender_give_up(enum cltape_overflow reason)
{
    if (atomic_exchange(&sender.is_open, false))
        sender.channel->overflowed = reason;
}

static void wake_collector(void)
{
    atomic_uint *sleeps = &sender.channel->collector_sleeps;
    if (*sleeps && atomic_exchange(sleeps, false))
        cltape_os_wake(&sender.segment, sleeps);
}

/* Sleeps while a word has the value, and closes the channel if the collector has gone. */
static void await_collector(atomic_uint *word, unsigned value)
{
    cltape_os_wait(&sender.segment, word, value, COLLECTOR_POLL_MS);
    if (!cltape_os_segment_is_shared(&sender.segment))
        sender.is_open = false;
}

static void let_collector_catch_up(void)
{
    struct cltape_channel *channel = sender.channel;
    unsigned wanted = ++channel->syncs_wanted;
    for (unsigned done;
         (int)(wanted - (done = channel->syncs_done)) > 0 && cltape_sender_is_open();) {
        wake_collector();
        await_collector(&channel->syncs_done, done);
    }
}

void cltape_sender_sync(void)
{
    if (cltape_sender_has_option(CLTAPE_SYNC) && !sender.is_paused)
        let_collector_catch_up();
}

bool cltape_sender_is_paused(void)
{
    return sender.is_paused;
}

bool cltape_sender_stays_paused(uint64_t launches)
{
    return sender.is_paused && launches < sender.channel->start_after;
}

bool cltape_sender_wants_checkpoint(uint64_t launches)
{
    struct cltape_channel *channel = sender.channel;
    if (!channel->wants_checkpoint &&
        channel->ring_states[CLTAPE_CHUNK_RING].head > channel->chunk_allowance)
        let_collector_catch_up();
    return (channel->wants_checkpoint ||
            sender.is_paused != cltape_sender_stays_paused(launches)) &&
           cltape_sender_is_open();
}

void cltape_sender_put_off_checkpoint(void)
{
    sender.channel->was_put_off = true;
}

void cltape_sender_set_paused(bool is_paused)
{
    sender.is_paused = is_paused;
}

void cltape_sender_end_checkpoint(void)
{
    sender.channel->wants_checkpoint = false;
    let_collector_catch_up();
}

struct cltape_channel *cltape_sender_channel(void)
{
    return sender.channel;
}

unsigned cltape_sender_halvings(void)
{
    return sender.halvings;
}

bool cltape_sender_wait_for_room(size_t ring, uint64_t end)
{
    struct cltape_channel *channel = sender.channel;
    _Atomic uint64_t *tail = &channel->ring_states[ring].tail;
    if (end - *tail >= cltape_ring_size(sender.halvings, 0) / 4)
        wake_collector();
    while (end - *tail > cltape_ring_size(sender.halvings, ring) && cltape_sender_is_open()) {
        channel->program_sleeps = true;
        wake_collector();
        if (end - *tail > cltape_ring_size(sender.halvings, ring))
            await_collector(&channel->program_sleeps, true);
    }
    return cltape_sender_is_open();
}

static bool make_room(size_t ring, size_t stride)
{
    _Atomic uint64_t *head = &sender.channel->ring_states[ring].head;
    size_t until_wrap =
        cltape_ring_size(sender.halvings, ring) - cltape_ring_offset(sender.halvings, ring, *head);
    size_t padding = stride + sizeof(struct cltape_message) > until_wrap ? until_wrap : 0;
    if (!cltape_sender_wait_for_room(ring, *head + padding + stride))
        return false;
    if (padding) {
        cltape_channel_message(sender.channel, sender.halvings, ring, *head)->flags =
            CLTAPE_MESSAGE_PADDING;
        *head += padding;
    }
    return true;
}

/* Returns where a message of up to this size goes, or NULL if the channel has closed. */
static inline struct cltape_message *begin_message(size_t ring, size_t size)
{
    struct cltape_ring *state = &sender.channel->ring_states[ring];
    uint64_t head = atomic_load_explicit(&state->head, memory_order_relaxed);
    uint64_t tail = atomic_load_explicit(&state->tail, memory_order_acquire);
    size_t stride = cltape_message_stride(size),
           ring_size = cltape_ring_size(sender.halvings, ring);
    bool has_ample_room =
        head - tail < ring_size / 4 &&
        cltape_ring_offset(sender.halvings, ring, head) + stride + sizeof(struct cltape_message) <=
            ring_size;
    __builtin_prefetch(
        cltape_channel_message(sender.channel, sender.halvings, ring, head + CLTAPE_LOOKAHEAD),
        true);
    if (!has_ample_room && !make_room(ring, stride))
        return NULL;
    return cltape_channel_message(sender.channel, sender.halvings, ring,
                                  atomic_load_explicit(&state->head, memory_order_relaxed));
}

uint64_t cltape_sender_now(void)
{
    return cltape_clock_ticks(sender.channel->options & CLTAPE_COUNT_CYCLES);
}

static inline void end_message(size_t ring, struct cltape_message *message,
                               struct cltape_message header)
{
    _Atomic uint64_t *head = &sender.channel->ring_states[ring].head;
    *message = header;
    uint64_t end =
        atomic_load_explicit(head, memory_order_relaxed) + cltape_message_stride(header.size);
    atomic_store_explicit(head, end, memory_order_release);
}

/* Returns false if the channel has closed. */
static bool put_message(size_t ring, struct cltape_message header, const void *bytes)
{
    struct cltape_message *message = begin_message(ring, header.size);
    if (!message)
        return false;
    memcpy(message + 1, bytes, header.size);
    header.ticks = cltape_sender_now();
    end_message(ring, message, header);
    return true;
}

static struct cltape_message make_header(uint32_t thread, unsigned type, unsigned flags,
                                         size_t size)
{
    return (struct cltape_message){
        .thread = thread, .size = size & 0xfffff, .type = type & 0xff, .flags = flags & 0xf};
}

static unsigned shared_ring_of(uint32_t thread)
{
    return CLTAPE_OWN_RINGS + thread % (CLTAPE_RECORD_RINGS - CLTAPE_OWN_RINGS);
}

void cltape_sender_claim_ring(struct cltape_producer *producer)
{
    for (producer->ring = 0; producer->ring < CLTAPE_OWN_RINGS; producer->ring++)
        if (!atomic_exchange(&sender.ring_states[producer->ring].is_claimed, true))
            return;
    producer->ring = shared_ring_of(producer->thread);
}

void cltape_sender_leave_ring(struct cltape_producer *producer)
{
    sender.ring_states[producer->ring].is_claimed = false;
    producer->ring = shared_ring_of(producer->thread);
}

uint8_t *cltape_sender_begin(struct cltape_producer producer, size_t room)
{
    struct cltape_message *message = begin_message(producer.ring, room);
    return message ? (uint8_t *)(message + 1) : NULL;
}

void cltape_sender_end(struct cltape_producer producer, unsigned type, uint64_t ticks,
                       uint8_t *start, const uint8_t *end)
{
    struct cltape_message header = make_header(producer.thread, type, 0, (size_t)(end - start));
    header.ticks = ticks;
    end_message(producer.ring, (struct cltape_message *)(void *)start - 1, header);
}

void cltape_sender_send(struct cltape_producer producer, unsigned type, const uint8_t *bytes,
                        size_t size)
{
    if (!cltape_sender_is_open())
        return;
    bool is_shared = producer.ring >= CLTAPE_OWN_RINGS;
    if (is_shared)
        cltape_os_lock(&sender.ring_states[producer.ring].lock);
    for (size_t part; size; size -= part, bytes += part) {
        part = cltape_min(size, (size_t)CLTAPE_LARGEST_MESSAGE >> sender.halvings);
        unsigned flags = part < size ? CLTAPE_MESSAGE_CONTINUED : 0;
        if (!put_message(producer.ring, make_header(producer.thread, type, flags, part), bytes))
            break;
    }
    if (is_shared)
        cltape_os_unlock(&sender.ring_states[producer.ring].lock);
}
