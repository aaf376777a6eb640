#include "recorder/channel/clock.h"

enum {
    LONGEST_READING = 1000, /* ticks; any longer, and the thread was interrupted */
    MOST_READINGS = 8,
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
    clock->rate = 1 << CLTAPE_RATE_SHIFT;
}

/* The rate is measured again now and then, so suspending the machine upsets it only for a
 * moment. */
void cltape_clock_advance(struct cltape_clock *clock)
{
    struct cltape_moment previous = clock->now;
    clock->now = read_both(clock->has_counter);
    if (clock->now.ticks > clock->base.ticks)
        clock->rate = ((clock->now.ns - clock->base.ns) << CLTAPE_RATE_SHIFT) /
                      (clock->now.ticks - clock->base.ticks);
    if (clock->now.ns - clock->base.ns > BASELINE_NS)
        clock->base = previous;
}
