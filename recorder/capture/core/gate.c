#include "recorder/capture/core/gate.h"

enum {
    OPEN,
    AJAR,
    CLOSED
};

static const uint64_t nap_ns = 100000;

static struct gate {
    atomic_int state, inside;
    atomic_bool was_entered;
    cltape_os_mutex lock; /* only so that cltape_os_has_orphaned_lock knows of a taker */
} gate = {.lock = CLTAPE_OS_MUTEX_INIT};

static bool is_in_use(void)
{
    return cltape_sender_has_option(CLTAPE_FLIGHT);
}

void cltape_gate_enter(struct cltape_thread *thread)
{
    if (!is_in_use())
        return;
    for (bool is_nested = thread->gate_depth++; !is_nested; cltape_os_sleep(nap_ns)) {
        gate.inside++;
        int state = gate.state;
        if (state == OPEN)
            return;
        if (state == AJAR && thread->callback_depth)
            break;
        gate.inside--;
    }
    if (gate.state != OPEN)
        gate.was_entered = true;
}

/* A child that was forked inside finds the depth 0. */
void cltape_gate_leave(struct cltape_thread *thread)
{
    if (thread->gate_depth && --thread->gate_depth == 0)
        gate.inside--;
}

bool cltape_gate_take(struct cltape_thread *thread)
{
    if (!atomic_compare_exchange_strong(&gate.state, &(int){OPEN}, AJAR))
        return false;
    cltape_os_lock(&gate.lock);
    thread->gate_depth++;
    return true;
}

bool cltape_gate_is_clear(void)
{
    return !gate.inside;
}

bool cltape_gate_try_closing(void)
{
    gate.state = CLOSED;
    bool is_clear = cltape_gate_is_clear(), was_entered = atomic_exchange(&gate.was_entered, false);
    if (!is_clear || was_entered)
        gate.state = AJAR;
    return is_clear && !was_entered;
}

void cltape_gate_open(struct cltape_thread *thread)
{
    thread->gate_depth--;
    cltape_os_unlock(&gate.lock);
    gate.state = OPEN;
}

void cltape_gate_forget(void)
{
    gate = (struct gate){.lock = CLTAPE_OS_MUTEX_INIT};
    cltape_thread_self()->gate_depth = 0;
}
