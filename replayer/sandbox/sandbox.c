#include "replayer/sandbox/sandbox.h"

#include "replayer/sandbox/file_rules.h"
#include "replayer/sandbox/kernel_cache.h"
#include "replayer/sandbox/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *cltape_sandbox_shortfall(void)
{
    bool has_filter = cltape_system_calls_can_filter();
    if (cltape_landlock_is_usable())
        return has_filter
                   ? NULL
                   : "this system offers no seccomp, so a trace's kernels can reach the network";
    return has_filter ? "this system offers no Landlock (Linux 5.19), so a trace's kernels can "
                        "read and write your files"
                      : "this system offers neither Landlock nor seccomp, so a trace's kernels can "
                        "do all that you can";
}

/* A simulator claims every type. */
static bool runs_in_worker(const struct cltape_device *device)
{
    uint64_t type = cltape_info_number(&device->device_info, CL_DEVICE_TYPE);
    return type & CL_DEVICE_TYPE_CPU || !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR));
}

static bool accept_shortfall(const struct cltape_confinement *confinement, const char *shortfall,
                             struct cltape_error *error)
{
    for (size_t i = 0; i < confinement->pairing_count; i++) {
        const struct cltape_device *device = confinement->pairings[i].device;
        if (runs_in_worker(device))
            return CLTAPE_FAIL(error,
                               "cannot confine a replay on the CPU device %s: %s; --no-sandbox "
                               "replays a trace that you trust",
                               cltape_info_text(&device->device_info, CL_DEVICE_NAME), shortfall);
    }
    static bool has_warned;
    if (!has_warned)
        fprintf(stderr, "cltape: warning: the sandbox is incomplete: %s\n", shortfall);
    has_warned = true;
    return true;
}

bool cltape_sandbox_prepare(const struct cltape_confinement *confinement,
                            struct cltape_error *error)
{
    const char *shortfall = confinement->is_unconfined ? NULL : cltape_sandbox_shortfall();
    if (shortfall && !accept_shortfall(confinement, shortfall, error))
        return false;
    cltape_kernel_cache_prune(confinement->target);
    return true;
}

static bool is_needed(const struct cltape_confinement *confinement, int descriptor)
{
    struct stat status;
    return descriptor <= STDERR_FILENO || descriptor == confinement->descriptors[0] ||
           descriptor == confinement->descriptors[1] || fstat(descriptor, &status) != 0 ||
           (S_ISREG(status.st_mode) && status.st_nlink == 0);
}

/* What is open already escapes the rules: a results file, say, or a socket from the shell. */
static void close_inherited(const struct cltape_confinement *confinement)
{
    g_autoptr(GArray) descriptors = g_array_new(false, false, sizeof(int));
    GDir *folder = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(descriptors, &(int){(int)strtol(name, NULL, 10)}, 1);
    g_clear_pointer(&folder, g_dir_close);
    for (guint i = 0; i < descriptors->len; i++)
        if (!is_needed(confinement, g_array_index(descriptors, int, i)))
            close(g_array_index(descriptors, int, i));
}

/* CI often runs as root. It keeps what drivers use, and its way into other users' folders. */
static bool drop_capabilities(void)
{
    const uint32_t kept = 1U << CAP_DAC_OVERRIDE | 1U << CAP_IPC_LOCK | 1U << CAP_SYS_NICE;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    struct __user_cap_data_struct left[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = held->effective & kept, .permitted = held->permitted & kept}};
    return syscall(SYS_capset, &header, left) == 0;
}

static bool cannot(const char *step, struct cltape_error *error)
{
    return CLTAPE_FAIL(error,
                       "cannot %s for the sandbox: %s; --no-sandbox replays a trace that you trust",
                       step, g_strerror(errno));
}

bool cltape_sandbox_enter(const struct cltape_confinement *confinement, struct cltape_error *error)
{
    if (!confinement->is_unconfined)
        close_inherited(confinement);
    g_autofree char *cache = cltape_kernel_cache_open(confinement);
    cltape_target_apply_settings(confinement->fallback);
    cltape_target_apply_settings(confinement->target);
    cltape_cache_variables_set(cache);
    if (confinement->is_unconfined)
        return true;

    g_setenv("TMPDIR", cltape_worker_scratch(confinement->worker), true);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return cannot("give up privileges", error);
    if (cltape_landlock_is_usable() && !cltape_file_rules_enforce(confinement, cache))
        return cannot("restrict files", error);
    if (cltape_system_calls_can_filter() && !cltape_system_calls_filter())
        return cannot("filter system calls", error);
    return drop_capabilities() || cannot("give up capabilities", error);
}
