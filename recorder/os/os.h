/* All that the layer and the channel ask of the operating system. */
#pragma once

#include "format/base/buffer.h"

#include <stdatomic.h>

#ifdef _WIN32
#include "recorder/os/windows/types.h"
#else
#include "recorder/os/linux/types.h"
#endif

/* Reads a clock that all processes share. */
uint64_t cltape_os_now_ns(void);

/* Lets other threads run for about this long. */
void cltape_os_sleep(uint64_t ns);

/* Whether the processor's counter runs evenly, and alike on all cores. */
bool cltape_os_trusts_cycle_counter(void);

/* A segment is zeroed memory that two processes share. Children do not inherit it, and it goes away
 * with its last user. A greeting is how the second process finds it. */
struct cltape_os_greeting {
    int segment;
    int process;
    size_t size;
};

bool cltape_os_segment_create(struct cltape_os_segment *segment, size_t size);
bool cltape_os_segment_attach(struct cltape_os_segment *segment,
                              struct cltape_os_greeting greeting);
void cltape_os_segment_detach(struct cltape_os_segment *segment);

/* Sleeps until a word no longer has the value, for at most this long; it may also wake early. */
void cltape_os_wait(const struct cltape_os_segment *segment, atomic_uint *word, unsigned value,
                    unsigned milliseconds);
void cltape_os_wake(const struct cltape_os_segment *segment, atomic_uint *word);

/* Returns false once the other process has ended, in whatever way, or has called exec. */
bool cltape_os_segment_is_shared(const struct cltape_os_segment *segment);

/* A symbol that tells a stand-in from a loader. */
#define CLTAPE_STANDIN_MARK "cltape_is_stand_in"

/* Offers a segment to the collector, and waits until that sets `accepted`. Returns false if there
 * is no collector, or it refuses. */
bool cltape_os_greet_collector(struct cltape_os_segment *segment, atomic_uint *accepted);

/* Makes `cltape record` tell the user that this process runs unrecorded. The message has `failure`
 * and the system's last error. */
void cltape_os_report_unrecorded(const char *failure);

/* Returns the lowest limit on this process's memory in bytes, or UINT64_MAX. */
uint64_t cltape_os_memory_limit(void);

enum {
    CLTAPE_OS_PAGE_SIZE = 4096
};

/* Whether a byte can be read, found out without a fault. */
bool cltape_os_is_readable(uintptr_t address);

/* Checks many pages at once. False may also mean that the system cannot tell quickly. */
bool cltape_os_is_surely_readable(uintptr_t address, size_t size);

/* Copies memory that another thread may be unmapping, without a fault. It can fail for memory that
 * is readable, such as a GPU's. */
bool cltape_os_copy_safely(void *to, uintptr_t address, size_t size);

unsigned cltape_os_core_count(void);

/* Calls `work` in this thread and in up to so many others at once, and waits for all. The others
 * may come too late to find any work, or not at all. They take none of the program's signals. */
enum {
    CLTAPE_OS_MOST_HELPERS = 3
};

void cltape_os_work_together(void (*work)(void *), void *argument, unsigned helpers);

void cltape_os_stack_bounds(uintptr_t *low, uintptr_t *high);

uint64_t cltape_os_process_id(void);
void cltape_os_command_line(struct cltape_buffer *arguments); /* each with its NUL */
void cltape_os_system_name(char *name, size_t size);
char *cltape_os_working_directory(void); /* with slashes: "/C:/Users" on Windows */
char *const *cltape_os_environment(void);

void cltape_os_at_exit(void (*function)(int status, void *unused));

/* Creates a word that is 0 at first, and 0 again in any child with a copy of this process's memory.
 * That holds for _Fork and clone too, which run no handlers. Call it once. Returns NULL if memory
 * ran out. */
atomic_uint *cltape_os_create_fork_mark(void);

/* Has `function(argument)` called once this thread has ended. Always pass the same function. */
void cltape_os_at_thread_exit(void (*function)(void *), void *argument);
