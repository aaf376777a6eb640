/* Messages are stamped in ticks, which take half as long to read as nanoseconds do. The collector
 * converts them. */
#pragma once

#include "recorder/os/os.h"

/* Reads the processor's counter if `has_counter`, and otherwise the time in nanoseconds. The
 * processor may do so a little early, even before the event in another thread that led here. */
static inline uint64_t cltape_clock_loose_ticks(bool has_counter)
{
#ifdef __x86_64__
    if (has_counter)
        return __builtin_ia32_rdtsc();
#endif
    (void)has_counter;
    return cltape_os_now_ns();
}

/* Like cltape_clock_loose_ticks, but never early. */
static inline uint64_t cltape_clock_ticks(bool has_counter)
{
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
    return cltape_clock_loose_ticks(has_counter);
}

struct cltape_clock {
    bool has_counter;
    struct cltape_moment {
        uint64_t ticks, ns;
    } now, base;
    uint64_t rate; /* nanoseconds a tick, in fixed point */
};

void cltape_clock_init(struct cltape_clock *clock);
