#include "recorder/capture/thread.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/mappings.h"
#include "recorder/capture/memory/pending.h"
#include "recorder/capture/objects/objects.h"
#include "recorder/capture/objects/programs.h"
#include "recorder/capture/process.h"
#include "recorder/os/os.h"

static struct process {
    cltape_os_mutex connect_lock, state_lock;
    atomic_bool has_tried_to_connect;
    atomic_uint threads;
    _Atomic uint64_t tickets;
} process = {.connect_lock = CLTAPE_OS_MUTEX_INIT, .state_lock = CLTAPE_OS_MUTEX_INIT};

static unsigned generation = 1;

CLTAPE_OS_DEFINE_THREAD_STATE(struct cltape_thread, cltape_thread_self)

unsigned cltape_thread_count(void)
{
    return process.threads;
}

unsigned cltape_generation(void)
{
    return generation;
}

void cltape_state_lock(void)
{
    cltape_os_lock(&process.state_lock);
}

void cltape_state_unlock(void)
{
    cltape_os_unlock(&process.state_lock);
}

uint64_t cltape_ticket_take(void)
{
    return ++process.tickets;
}

/* Other threads may have been changing anything, so the old state is dropped without a look. */
static void start_afresh_in_child(void)
{
    generation++;
    process =
        (struct process){.connect_lock = CLTAPE_OS_MUTEX_INIT, .state_lock = CLTAPE_OS_MUTEX_INIT};
    cltape_sender_forget();
    cltape_objects_forget();
    cltape_programs_forget();
    cltape_pending_forget();
    cltape_mappings_forget();
    cltape_allocations_forget();
}

static void note_exit(int status, void *unused)
{
    (void)unused;
    cltape_sender_note_exit(status);
}

static void release_thread(void *argument)
{
    struct cltape_thread *thread = argument;
    cltape_buffer_release(&thread->encoded);
    cltape_arena_release(&thread->spare_arena);
    if (thread->generation == generation)
        cltape_sender_leave_lane(&thread->outlet);
    thread->is_set_up = false;
}

static void connect_process(void)
{
    static bool has_handlers;
    if (!has_handlers) {
        has_handlers = true;
        cltape_os_after_fork(start_afresh_in_child);
        cltape_os_at_exit(note_exit);
    }
    if (cltape_sender_connect())
        cltape_process_describe();
    process.has_tried_to_connect = true;
}

static void set_up(struct cltape_thread *thread)
{
    if (thread->generation != generation) {
        thread->generation = generation;
        thread->outlet.thread = ++process.threads;
        cltape_sender_claim_lane(&thread->outlet);
    }
    if (!process.has_tried_to_connect) {
        cltape_os_lock(&process.connect_lock);
        if (!process.has_tried_to_connect)
            connect_process();
        cltape_os_unlock(&process.connect_lock);
    }
    if (!thread->is_set_up) {
        thread->is_set_up = true;
        cltape_os_stack_bounds(&thread->stack_low, &thread->stack_high);
        cltape_os_at_thread_exit(release_thread, thread);
    }
}

bool cltape_thread_has_joined(const struct cltape_thread *thread)
{
    return thread->generation == generation && thread->is_set_up && cltape_sender_is_open();
}

bool cltape_thread_join(struct cltape_thread *thread)
{
    if (thread->generation != generation || !thread->is_set_up)
        set_up(thread);
    return cltape_sender_is_open();
}
