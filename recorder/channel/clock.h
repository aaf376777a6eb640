/* Messages are stamped in ticks, which take half as long to read as nanoseconds do. The collector
 * converts them. */
#pragma once

#include "recorder/os/os.h"

/* Without `has_counter`, ticks are nanoseconds. The processor may take this reading a little early,
 * even before something in another thread that led to it. */
static inline uint64_t cltape_clock_loose_ticks(bool has_counter)
{
#ifdef __x86_64__
    if (has_counter)
        return __builtin_ia32_rdtsc();
#endif
    (void)has_counter;
    return cltape_os_now_ns();
}

static inline uint64_t cltape_clock_ticks(bool has_counter)
{
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
    return cltape_clock_loose_ticks(has_counter);
}

enum {
    CLTAPE_RATE_SHIFT = 24,
    CLTAPE_RATE_MASK = (1 << CLTAPE_RATE_SHIFT) - 1
};

struct cltape_clock {
    bool has_counter;
    struct cltape_moment {
        uint64_t ticks, ns;
    } now, base;
    uint64_t rate; /* nanoseconds a tick, in fixed point */
};

void cltape_clock_init(struct cltape_clock *clock);

/* Reads the clock into `now`. */
void cltape_clock_advance(struct cltape_clock *clock);

/* For a stamp from before `now`. */
static inline uint64_t cltape_clock_ns(const struct cltape_clock *clock, uint64_t ticks)
{
    uint64_t ago = clock->now.ticks - ticks;
    uint64_t ago_ns = (ago >> CLTAPE_RATE_SHIFT) * clock->rate +
                      ((ago & CLTAPE_RATE_MASK) * clock->rate >> CLTAPE_RATE_SHIFT);
    return ago_ns < clock->now.ns ? clock->now.ns - ago_ns : clock->now.ns;
}
