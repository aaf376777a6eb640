/* The shared memory through which one process's records reach the collector.
 *
 * Threads write to separate rings, so that they do not slow each other, and the collector merges
 * them by time. Chunks have a ring of their own. A message counts once the ring's head has moved
 * past it, so a process may be killed at any instruction.
 *
 * Under a memory limit, the rings and the largest message are halved a number of times. The
 * collector works that number out from the channel's size. */
#pragma once

#include "format/call/value.h"
#include "recorder/named_kernels.h"
#include "recorder/os/os.h"
#include "recorder/portable/profile.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    CLTAPE_OWN_RINGS = 32, /* each for one thread; further threads share the others */
    CLTAPE_RECORD_RINGS = CLTAPE_OWN_RINGS + 8,
    CLTAPE_CHUNK_RING = CLTAPE_RECORD_RINGS,
    CLTAPE_RING_COUNT,
    CLTAPE_RECORD_RING_SIZE = 1 << 20,
    CLTAPE_CHUNK_RING_SIZE = 16 << 20,
    CLTAPE_LARGEST_MESSAGE = 64 << 10,
    CLTAPE_MOST_HALVINGS = 6,
    CLTAPE_CACHE_LINE = 64,
    CLTAPE_MESSAGE_ALIGNMENT = 8,
    CLTAPE_LOOKAHEAD = 1024, /* how far to prefetch: the other process had these lines last */
};

/* How `cltape record` wants the layer to behave. */
enum cltape_record_option {
    CLTAPE_FROM_SOURCE = 1,
    CLTAPE_WATCH_HOST_PTR = 2,
    CLTAPE_HASH_OUTPUTS = 4,
    CLTAPE_COUNT_CYCLES = 8, /* see cltape_clock_ticks */
    CLTAPE_SYNC = 16,
    CLTAPE_PORTABLE = 32, /* the channel has a profile */
    CLTAPE_DEEP = 64,
    CLTAPE_FLIGHT = 128, /* see recorder/capture/flight/flight.h */
    CLTAPE_PAUSED = 256, /* at first */
};

/* A checkpoint is sent like records of these types. From its beginning, chunks count from 0 again.
 */
enum cltape_checkpoint_message {
    CLTAPE_CHECKPOINT_BEGIN = 128, /* the number of launches so far */
    CLTAPE_CHECKPOINT_STATE,       /* an object, and its contents or NULL if they are unknown */
    CLTAPE_CHECKPOINT_END,         /* whether it had a snapshot */
};

/* Why the layer gave up. */
enum cltape_overflow {
    CLTAPE_OUT_OF_MEMORY = 1,
    CLTAPE_RECORD_TOO_LARGE,
};

enum cltape_message_flag {
    CLTAPE_MESSAGE_PADDING = 1,   /* fills the end of a ring where the next message does not fit */
    CLTAPE_MESSAGE_CONTINUED = 2, /* the next message has more of the same record */
    CLTAPE_MESSAGE_VOID = 4,      /* a chunk that turned out to be known */
};

struct cltape_message {
    uint64_t ticks;
    uint32_t thread;
    uint32_t size : 20; /* of the bytes that follow */
    uint32_t type : 8;  /* a cltape_record_type */
    uint32_t flags : 4;
};

struct cltape_ring {
    alignas(CLTAPE_CACHE_LINE) _Atomic uint64_t head; /* bytes ever written */
    alignas(CLTAPE_CACHE_LINE) _Atomic uint64_t tail; /* bytes ever read */
};

struct cltape_channel {
    atomic_uint accepted;
    unsigned options;
    atomic_uint stopped;    /* the collector wants no more */
    atomic_uint overflowed; /* a cltape_overflow, or 0 */
    atomic_uint exited;     /* the program called exit with `exit_status` */
    int exit_status;
    atomic_uint awaits_source; /* binaries were refused, and no source has come since */

    /* The layer counts its requests that the collector catch up, and the collector counts those
     * that it has met. With --sync, all records so far are then on the disk. */
    atomic_uint syncs_wanted, syncs_done;

    /* These steer a flight recording. */
    _Atomic uint64_t start_after;     /* so many launches, a pause ends */
    _Atomic uint64_t chunk_allowance; /* beyond this head of the chunk ring, the layer must ask */
    atomic_uint wants_checkpoint;
    atomic_uint was_put_off; /* the last try to take one failed */

    struct cltape_portable_profile profile;
    struct cltape_named_kernels named_kernels;
    _Atomic uint64_t launched_kernels; /* a bit for each of those */

    alignas(CLTAPE_CACHE_LINE) atomic_uint collector_sleeps;
    atomic_uint program_sleeps;

    struct cltape_ring ring_states[CLTAPE_RING_COUNT];
    alignas(CLTAPE_CACHE_LINE) uint8_t bytes[];
};

static inline size_t cltape_ring_size(unsigned halvings, size_t ring)
{
    return (size_t)(ring == CLTAPE_CHUNK_RING ? CLTAPE_CHUNK_RING_SIZE : CLTAPE_RECORD_RING_SIZE) >>
           halvings;
}

static inline size_t cltape_channel_size(unsigned halvings)
{
    return sizeof(struct cltape_channel) + CLTAPE_RECORD_RINGS * cltape_ring_size(halvings, 0) +
           cltape_ring_size(halvings, CLTAPE_CHUNK_RING);
}

static inline size_t cltape_ring_offset(unsigned halvings, size_t ring, uint64_t position)
{
    return position & (cltape_ring_size(halvings, ring) - 1);
}

static inline struct cltape_message *cltape_channel_message(struct cltape_channel *channel,
                                                            unsigned halvings, size_t ring,
                                                            uint64_t position)
{
    return (void *)&channel->bytes[ring * cltape_ring_size(halvings, 0) +
                                   cltape_ring_offset(halvings, ring, position)];
}

/* Returns the room that a message with this many bytes takes in a ring. */
static inline size_t cltape_message_stride(size_t size)
{
    return sizeof(struct cltape_message) + size + -size % CLTAPE_MESSAGE_ALIGNMENT;
}

/* Messages are stamped in ticks, which take half as long to read as nanoseconds do. The collector
 * converts them. */

/* Reads the processor's counter if `has_counter`, and otherwise the time in nanoseconds. Without
 * the fence, the processor might do so before the event in another thread that led here. */
static inline uint64_t cltape_clock_ticks(bool has_counter)
{
#ifdef __x86_64__
    __builtin_ia32_lfence();
    if (has_counter)
        return __builtin_ia32_rdtsc();
#endif
    (void)has_counter;
    return cltape_os_now_ns();
}

struct cltape_clock {
    bool has_counter;
    struct cltape_moment {
        uint64_t ticks, ns;
    } now, base;
    uint64_t rate; /* nanoseconds a tick, in fixed point */
};

void cltape_clock_init(struct cltape_clock *clock);
