/* What the FAULTY_* variables ask for. README.md describes them. */
#pragma once

#include "opencl.h"

#include <stdatomic.h>

enum function {
    FUNCTION_NONE,
    FUNCTION_INIT,
#define FUNCTION(name, ...) FUNCTION_##name,
#include "functions.def"
#undef FUNCTION
    FUNCTION_COUNT,
};

/* Picks the nth of a series of calls, or all of them if `nth` is 0. */
struct counter {
    size_t nth;
    atomic_size_t seen;
};

struct call_trigger {
    enum function function;
    struct counter counter;
};

struct launch_trigger {
    const char *kernel; /* NULL for none, "*" for any */
    struct counter counter;
};

#define FIRST_WRITABLE_ARGUMENT SIZE_MAX

struct corruption {
    struct launch_trigger trigger;
    size_t argument;
    size_t offset;
    uint8_t mask;
};

/* Strings that were not given are NULL, and limits SIZE_MAX. */
struct settings {
    const char *driver;

    struct call_trigger crash, hang, exit, kill, abort, fail, drop;
    int exit_status;
    cl_int fail_code;
    struct launch_trigger skip;
    struct corruption corrupt;
    const char *schedule;

    const char *platform_name, *platform_vendor, *platform_version;
    const char *device_name, *device_vendor, *device_version, *driver_version;
    const char *hidden_extensions;
    bool poses_as_gpu;

    size_t max_work_group_size, kernel_work_group_size;
    size_t max_alloc, global_mem_size;
    bool no_compiler;
    bool stale_memory;
    bool extras;
};

extern struct settings settings;

/* Aborts on a malformed value or an unknown FAULTY_* name. */
void settings_read(void);

/* Counts one more call, and says whether it is picked. */
static inline bool counter_fires(struct counter *counter)
{
    return !counter->nth || atomic_fetch_add(&counter->seen, 1) + 1 == counter->nth;
}
