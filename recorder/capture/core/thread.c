#include "recorder/capture/core/thread.h"

#include <string.h>

enum {
    SMALL = 1024,
    CALLS_TO_TRUST_A_PAGE = 256
};

static cltape_os_mutex state_lock = CLTAPE_OS_MUTEX_INIT;
static atomic_uint thread_count;
static _Atomic uint64_t last_ticket;

CLTAPE_OS_DEFINE_THREAD_STATE(struct cltape_thread, cltape_thread_self)

/* The part of the stack that is in use is always there. */
static bool is_on_stack(const struct cltape_thread *thread, uint64_t address, uint64_t size)
{
    uintptr_t in_use = (uintptr_t)__builtin_frame_address(0);
    return in_use >= thread->stack_low && address >= in_use && address + size <= thread->stack_high;
}

/* Arguments keep coming from the same few pages, and a system call for each would triple the cost
 * of a cheap call. The cache expires quickly, since a page may be unmapped. */
static bool can_read_cached(struct cltape_thread *thread, uint64_t page)
{
    if (++thread->calls_since_probe > CALLS_TO_TRUST_A_PAGE) {
        memset(thread->readable_pages, 0, sizeof thread->readable_pages);
        thread->calls_since_probe = 0;
    }
    uintptr_t *remembered = &thread->readable_pages[page % CLTAPE_REMEMBERED_PAGES];
    if (*remembered != page && cltape_os_is_readable(page * CLTAPE_OS_PAGE_SIZE))
        *remembered = page;
    return page && *remembered == page;
}

static bool can_read_pages(uint64_t address, uint64_t size, uint64_t *last_checked)
{
    uint64_t last = (address + size - 1) / CLTAPE_OS_PAGE_SIZE;
    if (cltape_os_is_surely_readable(address, size))
        return true;
    for (uint64_t page = address / CLTAPE_OS_PAGE_SIZE; page <= last; page++)
        if (page != *last_checked && !cltape_os_is_readable(page * CLTAPE_OS_PAGE_SIZE))
            return false;
    *last_checked = last;
    return true;
}

bool cltape_thread_can_read(struct cltape_thread *thread, uint64_t address, uint64_t size)
{
    if (size == 0)
        return true;
    if (address + size < address)
        return false;
    if (is_on_stack(thread, address, size))
        return true;
    if (size <= SMALL)
        return can_read_cached(thread, address / CLTAPE_OS_PAGE_SIZE) &&
               can_read_cached(thread, (address + size - 1) / CLTAPE_OS_PAGE_SIZE);
    uint64_t last_checked = UINT64_MAX;
    return can_read_pages(address, size, &last_checked);
}

bool cltape_can_read(uint64_t address, uint64_t size)
{
    return cltape_thread_can_read(cltape_thread_self(), address, size);
}

bool cltape_can_read_layout(const struct cltape_layout *layout)
{
    uint64_t last_checked = UINT64_MAX, run, reach = cltape_layout_end(layout) - layout->start;
    bool is_dense = reach / 2 <= cltape_layout_size(layout);
    if (is_dense && cltape_os_is_surely_readable(layout->start, reach))
        return true;
    for (uint64_t packed = 0; packed < cltape_layout_size(layout); packed += run) {
        uint64_t address = cltape_layout_locate(layout, packed, &run);
        if (!can_read_pages(address, run, &last_checked))
            return false;
    }
    return true;
}

bool cltape_can_read_text(uint64_t address, size_t *length)
{
    for (*length = 0; cltape_os_is_readable(address + *length);) {
        size_t in_page = CLTAPE_OS_PAGE_SIZE - (address + *length) % CLTAPE_OS_PAGE_SIZE;
        size_t found = strnlen(cltape_pointer(address + *length), in_page);
        *length += found;
        if (found < in_page)
            return true;
    }
    return false;
}

unsigned cltape_thread_take_number(void)
{
    return ++thread_count;
}

unsigned cltape_thread_count(void)
{
    return thread_count;
}

static atomic_int running_callbacks;

void cltape_thread_count_callback(struct cltape_thread *thread, int change)
{
    thread->callback_depth += (unsigned)change;
    running_callbacks += change;
}

bool cltape_callbacks_running(void)
{
    return running_callbacks > 0;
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
    running_callbacks = (int)cltape_thread_self()->callback_depth;
}
