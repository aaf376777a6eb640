#include "recorder/channel/bulk.h"

#include "format/base/dictionary.h"

#include <stdlib.h>
#include <string.h>

enum {
    GROUP = 16, /* the chunks that a thread takes at a time */
    BYTES_PER_HELPER = 2 << 20,
    CORES_PER_HELPER = 3, /* the collector needs most of them to compress */
    SPINS = 4000,

    SMALLEST_SHIFTED = 1 << 20,
    MARK_BITS = 17,
    MOST_SHIFTS_TRIED = 8,
};

/* This is a weak hash table of the known chunks' first bytes. */
static uint16_t marks[1 << MARK_BITS];

static struct bulk {
    cltape_os_mutex transfer_lock; /* a thread holds it for all of its transfer */

    cltape_os_mutex room_lock;
    uint64_t reserved; /* in the ring; its head follows as the groups are filled */

    cltape_os_mutex dictionary_lock; /* also of the marks */
    struct cltape_dictionary *dictionary;
    bool expects_known; /* the last group had a chunk that was sent before */
} bulk = {.transfer_lock = CLTAPE_OS_MUTEX_INIT,
          .room_lock = CLTAPE_OS_MUTEX_INIT,
          .dictionary_lock = CLTAPE_OS_MUTEX_INIT};

struct chunk_group {
    const uint8_t *bytes;
    size_t size, count;
    uint64_t *numbers;
    bool is_known[GROUP];
    struct cltape_hash hashes[GROUP];
};

static size_t size_at(const struct chunk_group *group, size_t index)
{
    return cltape_min(group->size - index * CLTAPE_CHUNK_SIZE, CLTAPE_CHUNK_SIZE);
}

static inline uint64_t mark_of(const uint8_t *bytes)
{
    return cltape_load(bytes, sizeof(uint64_t)) * UINT64_C(0x9e3779b97f4a7c15) >> (48 - MARK_BITS);
}

/* Hashing first spares the copy of a known chunk, but costs a new one a second hash. */
static void find_known(struct chunk_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        group->hashes[i] = cltape_hash(group->bytes + i * CLTAPE_CHUNK_SIZE, size_at(group, i));
    cltape_os_lock(&bulk.dictionary_lock);
    bool has_known = false;
    for (size_t i = 0; i < group->count; i++)
        has_known |= group->is_known[i] =
            cltape_dictionary_find(bulk.dictionary, group->hashes[i], &group->numbers[i]);
    bulk.expects_known = has_known;
    cltape_os_unlock(&bulk.dictionary_lock);
}

/* A group's part of the ring: from `begin` there may be padding, and from `first` its messages. */
struct reservation {
    uint64_t begin, first, end;
};

static bool reserve(size_t size, struct reservation *room)
{
    unsigned halvings = cltape_sender_halvings();
    cltape_os_lock(&bulk.room_lock);
    size_t until_wrap = cltape_ring_size(halvings, CLTAPE_CHUNK_RING) -
                        cltape_ring_offset(halvings, CLTAPE_CHUNK_RING, bulk.reserved);
    room->begin = bulk.reserved;
    room->first =
        room->begin + (size + sizeof(struct cltape_message) > until_wrap ? until_wrap : 0);
    room->end = bulk.reserved = room->first + size;
    bool has_room = cltape_sender_wait_for_room(CLTAPE_CHUNK_RING, room->end);
    cltape_os_unlock(&bulk.room_lock);
    return has_room;
}

static struct cltape_message *message_at(uint64_t position)
{
    return cltape_channel_message(cltape_sender_channel(), cltape_sender_halvings(),
                                  CLTAPE_CHUNK_RING, position);
}

/* Chunks get their numbers in the order of the ring. */
static bool await_turn(const _Atomic uint64_t *head, uint64_t begin)
{
    for (unsigned spins = 0; *head != begin; spins++) {
        if (!cltape_sender_is_open())
            return false;
        if (spins > SPINS)
            cltape_os_sleep(1);
    }
    return true;
}

static void publish(struct chunk_group *group, const struct reservation *room)
{
    _Atomic uint64_t *head = &cltape_sender_channel()->ring_states[CLTAPE_CHUNK_RING].head;
    if (!await_turn(head, room->begin))
        return;
    message_at(room->begin)->flags = CLTAPE_MESSAGE_PADDING;
    uint64_t ticks = cltape_sender_now(), at = room->first;
    cltape_os_lock(&bulk.dictionary_lock);
    for (size_t i = 0; i < group->count; i++) {
        if (group->is_known[i])
            continue;
        struct cltape_message *message = message_at(at);
        bool is_known =
            cltape_dictionary_find(bulk.dictionary, group->hashes[i], &group->numbers[i]);
        if (!is_known)
            group->numbers[i] = cltape_dictionary_add(bulk.dictionary, group->hashes[i]);
        if (size_at(group, i) == CLTAPE_CHUNK_SIZE) {
            uint64_t mark = mark_of((const uint8_t *)(message + 1));
            marks[mark >> 16] = (uint16_t)mark;
        }
        bulk.expects_known |= is_known;
        *message = (struct cltape_message){ticks, .size = size_at(group, i) & 0xfffff,
                                           .flags = is_known ? CLTAPE_MESSAGE_VOID : 0};
        at += cltape_message_stride(size_at(group, i));
    }
    cltape_os_unlock(&bulk.dictionary_lock);
    atomic_store_explicit(head, room->end, memory_order_release);
}

/* Another thread may be changing the bytes, so the hash that is remembered is that of the copy. */
static void send_group(struct chunk_group *group)
{
    cltape_os_lock(&bulk.dictionary_lock);
    bool expects_known = bulk.expects_known;
    cltape_os_unlock(&bulk.dictionary_lock);
    if (expects_known)
        find_known(group);
    size_t size = 0;
    for (size_t i = 0; i < group->count; i++)
        size += group->is_known[i] ? 0 : cltape_message_stride(size_at(group, i));
    struct reservation room;
    if (!size || !reserve(size, &room))
        return;
    uint64_t at = room.first;
    for (size_t i = 0; i < group->count; i++) {
        if (group->is_known[i])
            continue;
        const uint8_t *bytes = group->bytes + i * CLTAPE_CHUNK_SIZE;
        group->hashes[i] =
            cltape_hash(memcpy(message_at(at) + 1, bytes, size_at(group, i)), size_at(group, i));
        at += cltape_message_stride(size_at(group, i));
    }
    publish(group, &room);
}

struct bulk_transfer {
    const uint8_t *bytes;
    size_t size;
    uint64_t *numbers;
    size_t group_size;
    atomic_size_t next; /* the offset of the first group that no thread has taken */
};

static void send_groups(void *data)
{
    struct bulk_transfer *transfer = data;
    for (size_t at;
         (at = atomic_fetch_add(&transfer->next, transfer->group_size)) < transfer->size &&
         cltape_sender_is_open();) {
        size_t size = cltape_min(transfer->size - at, transfer->group_size);
        send_group(&(struct chunk_group){transfer->bytes + at, size, cltape_chunk_count(size),
                                         .numbers = transfer->numbers + at / CLTAPE_CHUNK_SIZE});
    }
}

/* Under a memory limit, the program may need the room that threads would take. */
static unsigned count_helpers(size_t size)
{
    if (size < BYTES_PER_HELPER || cltape_sender_halvings())
        return 0;
    return (unsigned)cltape_min(cltape_min(size / BYTES_PER_HELPER, CLTAPE_OS_MOST_HELPERS),
                                cltape_os_core_count() / CORES_PER_HELPER);
}

static bool has_dictionary(void)
{
    for (unsigned halvings = cltape_sender_halvings();
         !bulk.dictionary && halvings <= 2 * CLTAPE_MOST_HALVINGS; halvings++)
        bulk.dictionary = cltape_dictionary_create(halvings);
    if (!bulk.dictionary)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    return bulk.dictionary;
}

void cltape_bulk_send(const uint8_t *bytes, size_t size, uint64_t *numbers)
{
    size_t group_size = cltape_max(GROUP >> cltape_sender_halvings(), 1) * CLTAPE_CHUNK_SIZE;
    struct bulk_transfer transfer = {bytes, size, numbers, .group_size = group_size};
    memset(numbers, 0, cltape_chunk_count(size) * sizeof *numbers);
    cltape_os_lock(&bulk.transfer_lock);
    if (cltape_sender_is_open() && has_dictionary())
        cltape_os_work_together(send_groups, &transfer, count_helpers(size));
    cltape_os_unlock(&bulk.transfer_lock);
}

static bool is_known(const uint8_t *chunk)
{
    uint64_t number;
    return cltape_dictionary_find(bulk.dictionary, cltape_hash(chunk, CLTAPE_CHUNK_SIZE), &number);
}

/* Looks for the beginning of a known chunk within one chunk's length of the data's middle. */
size_t cltape_bulk_find_shift(const uint8_t *bytes, size_t size)
{
    if (size < SMALLEST_SHIFTED)
        return 0;
    const uint8_t *middle = bytes + size / 2 / CLTAPE_CHUNK_SIZE * CLTAPE_CHUNK_SIZE;
    size_t found = 0;
    cltape_os_lock(&bulk.transfer_lock);
    for (size_t shift = 0, tries = 0;
         bulk.dictionary && shift < CLTAPE_CHUNK_SIZE && tries < MOST_SHIFTS_TRIED; shift++) {
        uint64_t mark = mark_of(middle + shift);
        if (shift && marks[mark >> 16] != (uint16_t)mark)
            continue;
        bool is_found = is_known(middle + shift);
        found = is_found ? shift : 0;
        tries = is_found ? MOST_SHIFTS_TRIED : tries + 1;
    }
    cltape_os_unlock(&bulk.transfer_lock);
    return found;
}

void cltape_bulk_restart(void)
{
    cltape_os_lock(&bulk.transfer_lock);
    if (bulk.dictionary)
        cltape_dictionary_clear(bulk.dictionary);
    cltape_os_unlock(&bulk.transfer_lock);
}

void cltape_bulk_forget(void)
{
    free(bulk.dictionary);
    bulk.dictionary = NULL;
    bulk.reserved = 0;
    bulk.transfer_lock = bulk.room_lock = bulk.dictionary_lock =
        (cltape_os_mutex)CLTAPE_OS_MUTEX_INIT;
}
