#include "recorder/capture/thread.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/mappings.h"
#include "recorder/capture/memory/pending.h"
#include "recorder/capture/objects/objects.h"
#include "recorder/capture/objects/programs.h"
#include "recorder/capture/process.h"
#include "recorder/os/os.h"

static struct process {
    cltape_os_mutex connect_lock, state_lock;
    atomic_bool has_tried_to_connect;
    _Atomic uint64_t id; /* once it has connected */
    atomic_uint threads;
    _Atomic uint64_t tickets;
} process = {.connect_lock = CLTAPE_OS_MUTEX_INIT, .state_lock = CLTAPE_OS_MUTEX_INIT};

/* Whose the recorder's state is, as the fork mark has it. */
enum {
    STATE_IS_PARENTS,
    STATE_IS_BEING_DROPPED,
    STATE_IS_OWN
};

static atomic_uint *_Atomic fork_mark;
static unsigned generation = 1;

CLTAPE_OS_DEFINE_THREAD_STATE(struct cltape_thread, cltape_thread_self)

unsigned cltape_thread_count(void)
{
    return process.threads;
}

/* The parent's other threads may have been changing anything, so its state is dropped without a
 * look. Of the child's threads, the first to come here does that. */
static void start_afresh_in_child(void)
{
    if (!atomic_compare_exchange_strong(fork_mark, &(unsigned){STATE_IS_PARENTS},
                                        STATE_IS_BEING_DROPPED)) {
        while (*fork_mark != STATE_IS_OWN)
            continue;
        return;
    }
    generation++;
    process =
        (struct process){.connect_lock = CLTAPE_OS_MUTEX_INIT, .state_lock = CLTAPE_OS_MUTEX_INIT};
    cltape_sender_forget();
    cltape_objects_forget();
    cltape_programs_forget();
    cltape_pending_forget();
    cltape_mappings_forget();
    cltape_host_ptr_forget();
    cltape_allocations_forget();
    *fork_mark = STATE_IS_OWN;
}

static void notice_fork(void)
{
    const atomic_uint *mark = fork_mark;
    if (mark && *mark != STATE_IS_OWN)
        start_afresh_in_child();
}

unsigned cltape_generation(void)
{
    notice_fork();
    return generation;
}

void cltape_state_lock(void)
{
    notice_fork();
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

/* A child inherits this handler, but not the channel. */
static void note_exit(int status, void *unused)
{
    (void)unused;
    if (process.id == cltape_os_process_id() && *fork_mark == STATE_IS_OWN)
        cltape_sender_note_exit(status);
}

static void release_thread(void *argument)
{
    struct cltape_thread *thread = argument;
    cltape_buffer_release(&thread->encoded);
    cltape_arena_release(&thread->spare_arena);
    if (thread->generation == cltape_generation())
        cltape_sender_leave_ring(&thread->producer);
    thread->is_set_up = false;
}

/* A child has its parent's. */
static bool set_up_handlers(void)
{
    atomic_uint *mark = fork_mark ? NULL : cltape_os_create_fork_mark();
    if (mark) {
        *mark = STATE_IS_OWN;
        fork_mark = mark;
        cltape_os_at_exit(note_exit);
    }
    return fork_mark;
}

static void connect_process(void)
{
    if (set_up_handlers() && cltape_sender_connect()) {
        process.id = cltape_os_process_id();
        cltape_process_describe();
    }
    process.has_tried_to_connect = true;
}

static void set_up(struct cltape_thread *thread)
{
    if (thread->generation != generation) {
        thread->generation = generation;
        thread->producer.thread = ++process.threads;
        cltape_sender_claim_ring(&thread->producer);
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
    return thread->generation == cltape_generation() && thread->is_set_up &&
           cltape_sender_is_open();
}

bool cltape_thread_join(struct cltape_thread *thread)
{
    if (thread->generation != cltape_generation() || !thread->is_set_up)
        set_up(thread);
    return cltape_sender_is_open();
}
