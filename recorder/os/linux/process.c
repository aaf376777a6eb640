/* What the layer needs to know about the process that it is in. */
#include "recorder/os/os.h"

#include "format/base/bytes.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

uint64_t cltape_os_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void cltape_os_sleep(uint64_t ns)
{
    nanosleep(&(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)}, NULL);
}

/* The kernel chooses the counter as its clock only after checking that it runs evenly. */
bool cltape_os_trusts_cycle_counter(void)
{
    char source[8] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    bool is_trusted = file && fgets(source, sizeof source, file) && strcmp(source, "tsc\n") == 0;
    if (file)
        fclose(file);
    return is_trusted;
}

/* The kernel reads the signal set before it refuses the invalid request, which then changes
 * nothing. Unlike process_vm_readv, this also works on memory that a GPU driver has mapped. */
bool cltape_os_is_readable(uintptr_t address)
{
    enum {
        INVALID_REQUEST = -1,
        SIGNAL_SET_SIZE = 8
    };
    uintptr_t page = address - address % CLTAPE_OS_PAGE_SIZE;
    return page &&
           (syscall(SYS_rt_sigprocmask, INVALID_REQUEST, page, NULL, SIGNAL_SET_SIZE) == 0 ||
            errno != EFAULT);
}

/* Searches /proc/self/maps. Reading a line costs as much as trying a few pages, so the search stops
 * when it would no longer save time. The last page of each mapping is tried too, since it may lie
 * past the end of a file. */
bool cltape_os_is_surely_readable(uintptr_t address, size_t size)
{
    enum {
        PAGES_PER_LINE = 8,
        FEWEST_LINES = 64
    };
    size_t lines = size / CLTAPE_OS_PAGE_SIZE / PAGES_PER_LINE, room = 0;
    FILE *map = lines >= FEWEST_LINES ? fopen("/proc/self/maps", "re") : NULL;
    if (!map)
        return false;
    uintptr_t goal = address + size;
    char *line = NULL, *rest;
    while (address < goal && lines-- && getline(&line, &room, map) > 0) {
        uintptr_t begin = strtoul(line, &rest, 16), end = *rest ? strtoul(rest + 1, &rest, 16) : 0;
        if (end <= address)
            continue;
        end = end < goal ? end : goal;
        if (begin > address || strncmp(rest, " r", 2) != 0 || !cltape_os_is_readable(end - 1))
            break;
        address = end;
    }
    free(line);
    fclose(map);
    return address == goal;
}

bool cltape_os_copy_safely(void *to, uintptr_t address, size_t size)
{
    struct iovec local = {to, size}, remote = {(void *)address, size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

unsigned cltape_os_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : CPU_SETSIZE;
}

uint64_t cltape_os_memory_limit(void)
{
    struct rlimit addresses = {RLIM_INFINITY, RLIM_INFINITY}, data = addresses;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    return cltape_min(addresses.rlim_cur, data.rlim_cur);
}

void cltape_os_stack_bounds(uintptr_t *low, uintptr_t *high)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    *low = (uintptr_t)start;
    *high = *low + size;
}

uint64_t cltape_os_process_id(void)
{
    return (uint64_t)getpid();
}

void cltape_os_command_line(struct cltape_buffer *arguments)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return;
    char piece[1024];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file));)
        cltape_buffer_append(arguments, piece, size);
    fclose(file);
}

void cltape_os_system_name(char *name, size_t size)
{
    struct utsname system = {0};
    uname(&system);
    snprintf(name, size, "%s %s %s", system.sysname, system.release, system.machine);
}

char *cltape_os_working_directory(void)
{
    return getcwd(NULL, 0);
}

char *const *cltape_os_environment(void)
{
    static char *const empty[] = {NULL};
    return environ ? environ : empty;
}

void cltape_os_at_exit(void (*function)(int status, void *unused))
{
    on_exit(function, NULL);
}

static atomic_uint *fork_mark;

static void clear_fork_mark(void)
{
    *fork_mark = 0;
}

/* The atfork handler is for kernels before 4.14 and for some emulators, which ignore
 * MADV_WIPEONFORK. */
atomic_uint *cltape_os_create_fork_mark(void)
{
    void *page =
        mmap(NULL, sizeof *fork_mark, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    fork_mark = page;
    madvise(page, sizeof *fork_mark, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, clear_fork_mark);
    return fork_mark;
}

static void (*_Atomic thread_exit_function)(void *);
static pthread_key_t thread_exit_key;
static bool has_thread_exit_key;

static void create_thread_exit_key(void)
{
    has_thread_exit_key = pthread_key_create(&thread_exit_key, thread_exit_function) == 0;
}

void cltape_os_at_thread_exit(void (*function)(void *), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    thread_exit_function = function;
    pthread_once(&once, create_thread_exit_key);
    if (has_thread_exit_key)
        pthread_setspecific(thread_exit_key, argument);
}
