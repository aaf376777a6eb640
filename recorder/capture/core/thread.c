#include "recorder/capture/core/thread.h"

#include "recorder/os/os.h"

static cltape_os_mutex state_lock = CLTAPE_OS_MUTEX_INIT;
static atomic_uint thread_count;
static _Atomic uint64_t last_ticket;

CLTAPE_OS_DEFINE_THREAD_STATE(struct cltape_thread, cltape_thread_self)

unsigned cltape_thread_take_number(void)
{
    return ++thread_count;
}

unsigned cltape_thread_count(void)
{
    return thread_count;
}

void cltape_state_lock(void)
{
    cltape_os_lock(&state_lock);
}

void cltape_state_unlock(void)
{
    cltape_os_unlock(&state_lock);
}

uint64_t cltape_ticket_take(void)
{
    return ++last_ticket;
}

void cltape_threads_forget(void)
{
    state_lock = (cltape_os_mutex)CLTAPE_OS_MUTEX_INIT;
    thread_count = 0;
    last_ticket = 0;
}
