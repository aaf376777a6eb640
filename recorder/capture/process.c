#include "recorder/capture/process.h"

#include "format/call/settings.h"
#include "recorder/capture/deep/versions.h"
#include "recorder/capture/flight/flight.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/transfers.h"
#include "recorder/capture/objects/programs.h"
#include "recorder/capture/objects/reading.h"
#include "recorder/channel/bulk.h"

#include <string.h>
#include <time.h>

static struct collector_connection {
    cltape_os_mutex lock;
    atomic_bool was_tried;
    _Atomic uint64_t process; /* the id of the process that connected */
} connection = {.lock = CLTAPE_OS_MUTEX_INIT};

/* The values of the fork mark, which the system resets to 0 in a child. */
enum {
    STATE_IS_PARENTS,
    STATE_IS_BEING_DROPPED,
    STATE_IS_OWN
};

static atomic_uint *_Atomic fork_mark;
static unsigned generation = 1;

/* The parent's other threads may have been changing anything, so its state is dropped without being
 * read. The first of the child's threads to come here does that, and the others wait. */
static void start_afresh_in_child(void)
{
    if (!atomic_compare_exchange_strong(fork_mark, &(unsigned){STATE_IS_PARENTS},
                                        STATE_IS_BEING_DROPPED)) {
        while (*fork_mark != STATE_IS_OWN)
            continue;
        return;
    }
    generation++;
    connection = (struct collector_connection){.lock = CLTAPE_OS_MUTEX_INIT};
    cltape_threads_forget();
    cltape_sender_forget();
    cltape_bulk_forget();
    cltape_handles_forget();
    cltape_programs_forget();
    cltape_pending_forget();
    cltape_mappings_forget();
    cltape_host_ptr_forget();
    cltape_allocations_forget();
    cltape_versions_forget();
    cltape_reading_forget();
    cltape_flight_forget();
    *fork_mark = STATE_IS_OWN;
}

void cltape_process_notice_fork(void)
{
    const atomic_uint *mark = fork_mark;
    if (mark && *mark != STATE_IS_OWN)
        start_afresh_in_child();
}

unsigned cltape_generation(void)
{
    cltape_process_notice_fork();
    return generation;
}

static void append_text(struct cltape_buffer *values, const char *text)
{
    struct cltape_value value = cltape_text(text);
    cltape_buffer_append(values, &value, sizeof value);
}

static struct cltape_value list_in(const struct cltape_buffer *values)
{
    return cltape_list_of(CLTAPE_ITEMS(values, struct cltape_value),
                          CLTAPE_ITEM_COUNT(values, struct cltape_value));
}

static void describe_process(void)
{
    struct cltape_buffer command_line = {0}, arguments = {0}, settings = {0};
    cltape_os_command_line(&command_line);
    size_t size = command_line.size;
    cltape_buffer_append(&command_line, "", 1);
    const char *text = (const char *)command_line.data;
    for (size_t at = 0; at < size && !command_line.failed; at += strlen(text + at) + 1)
        append_text(&arguments, text + at);
    for (char *const *variable = cltape_os_environment(); *variable; variable++)
        if (cltape_is_driver_setting(*variable))
            append_text(&settings, *variable);
    char system[256];
    cltape_os_system_name(system, sizeof system);

    const struct cltape_portable_profile *profile = cltape_sender_profile();
    struct cltape_value fields[] = {
        [CLTAPE_PROCESS_ID] = cltape_number(cltape_os_process_id()),
        [CLTAPE_PROCESS_ARGUMENTS] = list_in(&arguments),
        [CLTAPE_PROCESS_SETTINGS] = list_in(&settings),
        [CLTAPE_PROCESS_SYSTEM] = cltape_text(system),
        [CLTAPE_PROCESS_UNIX_TIME] = cltape_number((uint64_t)time(NULL)),
        [CLTAPE_PROCESS_RECORDER] = cltape_text(CLTAPE_VERSION),
        [CLTAPE_PROCESS_PORTABLE] = cltape_text(profile ? profile->title : ""),
    };
    cltape_emit_record(cltape_thread_self(), CLTAPE_RECORD_PROCESS, fields,
                       profile ? CLTAPE_COUNT_OF(fields) : CLTAPE_PROCESS_PORTABLE);
    cltape_buffer_release(&command_line);
    cltape_buffer_release(&arguments);
    cltape_buffer_release(&settings);
}

/* A child inherits this handler, but not the channel. */
static void note_exit(int status, void *unused)
{
    (void)unused;
    if (connection.process == cltape_os_process_id() && *fork_mark == STATE_IS_OWN)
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

/* A forked child already has its parent's mark and exit handler. */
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

static void set_up(struct cltape_thread *thread)
{
    if (thread->generation != generation) {
        thread->generation = generation;
        thread->producer.thread = cltape_thread_take_number();
        cltape_sender_claim_ring(&thread->producer);
    }
    if (!connection.was_tried) {
        cltape_os_lock(&connection.lock);
        if (!connection.was_tried && set_up_handlers() && cltape_sender_connect()) {
            connection.process = cltape_os_process_id();
            describe_process();
        }
        connection.was_tried = true;
        cltape_os_unlock(&connection.lock);
    }
    if (!thread->is_set_up) {
        thread->is_set_up = true;
        cltape_os_stack_bounds(&thread->stack_low, &thread->stack_high);
        cltape_os_at_thread_exit(release_thread, thread);
    }
}

bool cltape_process_has_thread(const struct cltape_thread *thread)
{
    return thread->generation == cltape_generation() && thread->is_set_up &&
           cltape_sender_is_open();
}

bool cltape_process_add_thread(struct cltape_thread *thread)
{
    if (thread->generation != cltape_generation() || !thread->is_set_up)
        set_up(thread);
    return cltape_sender_is_open();
}
