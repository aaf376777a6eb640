/* All that the layer and the channel ask of the operating system. */
#pragma once

#include "format/base/buffer.h"

#include <pthread.h>
#include <stdatomic.h>

typedef pthread_mutex_t cltape_os_mutex;
#define CLTAPE_OS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

static inline void cltape_os_lock(cltape_os_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

static inline void cltape_os_unlock(cltape_os_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* One clock for all processes. */
uint64_t cltape_os_now_ns(void);

/* Whether the processor's counter runs evenly, and alike on all cores. */
bool cltape_os_trusts_cycle_counter(void);

/* Sleeps until a word in shared memory no longer has the value, or for at most this long. */
void cltape_os_wait(atomic_uint *word, unsigned value, unsigned milliseconds);
void cltape_os_wake(atomic_uint *word);

/* Zeroed memory that two processes share. It needs no descriptor, is not inherited by children, and
 * goes away with its last user. */
struct cltape_os_segment {
    int id;
    void *memory;
};

bool cltape_os_segment_create(struct cltape_os_segment *segment, size_t size);
bool cltape_os_segment_attach(struct cltape_os_segment *segment, int id, size_t size);
void cltape_os_segment_detach(struct cltape_os_segment *segment);

/* False once the other process has ended, in whatever way, or has called exec. */
bool cltape_os_segment_is_shared(const struct cltape_os_segment *segment);

/* A recording's folder holds links to our libraries, and a pipe on which the collector listens. */
#define CLTAPE_LAYER_FILE "libcltape_layer.so"
#define CLTAPE_STANDIN_FILE "libcltape_standin.so"
#define CLTAPE_LOADER_LINK "loader"
#define CLTAPE_COLLECTOR_PIPE "collector"

/* A symbol that tells a stand-in from a loader. */
#define CLTAPE_STANDIN_MARK "cltape_is_stand_in"

struct cltape_os_greeting {
    int segment;
    int process;
};

/* The path of a file beside the library that this code is in, as that library was named when it was
 * loaded. Free it. So no variable that a launcher could clear is needed to find the recording. */
char *cltape_os_sibling_path(const char *name);

/* Offers a segment to the collector, and waits until it sets `accepted`. False if there is none. */
bool cltape_os_greet_collector(const struct cltape_os_segment *segment, atomic_uint *accepted);

enum {
    CLTAPE_OS_PAGE_SIZE = 4096
};

/* Whether a byte can be read, found out without a fault. */
bool cltape_os_is_readable(uintptr_t address);

/* The same for many pages at once. False may also mean that the system cannot tell so quickly. */
bool cltape_os_is_surely_readable(uintptr_t address, size_t size);

unsigned cltape_os_core_count(void);
void cltape_os_stack_bounds(uintptr_t *low, uintptr_t *high);

uint64_t cltape_os_process_id(void);
void cltape_os_command_line(struct cltape_buffer *arguments); /* each with its NUL */
void cltape_os_system_name(char *name, size_t size);
char *cltape_os_working_directory(void);
char *const *cltape_os_environment(void);

void cltape_os_at_exit(void (*function)(int status, void *unused));
void cltape_os_after_fork(void (*in_child)(void));

/* Has `function(argument)` called when this thread ends. Always pass the same function. */
void cltape_os_at_thread_exit(void (*function)(void *), void *argument);
