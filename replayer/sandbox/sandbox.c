#include "replayer/sandbox/sandbox.h"

#include "replayer/sandbox/file_rules.h"
#include "replayer/sandbox/kernel_cache.h"
#include "replayer/sandbox/system_calls.h"
#include "replayer/targets/environment.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This is the input of a confined worker. */
struct sandbox {
    const struct cltape_worker_request *request;
    bool is_unconfined;
    char *cache;          /* the folder for compiled kernels; NULL if none are to be kept */
    GPtrArray *libraries; /* the paths of all that its drivers load */
    GPtrArray *mentions;  /* the user's settings and build options, which may name files */
};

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

/* Whether the device runs kernels as native code. A simulator claims every type. */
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

static bool confine(const struct sandbox *sandbox, const char *cache, const char *scratch,
                    struct cltape_error *error)
{
    g_setenv("TMPDIR", scratch, true);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return cannot("give up privileges", error);
    if (cltape_landlock_is_usable() &&
        !cltape_file_rules_enforce(sandbox->libraries, sandbox->mentions, cache, scratch))
        return cannot("restrict files", error);
    if (cltape_system_calls_can_filter() && !cltape_system_calls_filter())
        return cannot("filter system calls", error);
    return drop_capabilities() || cannot("give up capabilities", error);
}

static void run_confined(struct cltape_worker *worker, void *input)
{
    const struct sandbox *sandbox = input;
    const char *scratch = cltape_worker_scratch(worker);
    const char *cache =
        sandbox->cache && cltape_kernel_cache_lock(sandbox->cache) ? sandbox->cache : scratch;
    cltape_cache_variables_set(cache);
    if (sandbox->is_unconfined || confine(sandbox, cache, scratch, cltape_worker_shared(worker)))
        sandbox->request->body(worker, (void *)sandbox->request->input);
}

static void archive_sandbox(struct cltape_archive *archive, void *member)
{
    struct sandbox *sandbox = cltape_archive_object(archive, member, sizeof *sandbox);
    cltape_worker_request_archive(archive, &sandbox->request);
    cltape_archive_text(archive, &sandbox->cache);
    cltape_archive_pointers(archive, &sandbox->libraries, cltape_archive_text);
    cltape_archive_pointers(archive, &sandbox->mentions, cltape_archive_text);
}

static GPtrArray *list_libraries(const struct cltape_confinement *confinement)
{
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; i < confinement->pairing_count; i++) {
        const struct cltape_value *loaded = &confinement->pairings[i].device->libraries;
        for (size_t at = 0; at < cltape_value_length(loaded); at++)
            g_ptr_array_add(paths, (void *)cltape_value_text(&loaded->items[at]));
    }
    return paths;
}

/* A cache that a target names only says where cltape's own go, so it stays out of reach. */
static void add_settings(GPtrArray *mentions, const struct cltape_target *target)
{
    for (guint i = 0; target && i < target->settings->len; i++) {
        g_auto(GStrv) halves = g_strsplit(target->settings->pdata[i], "=", 2);
        if (!g_strv_contains(cltape_cache_variables, halves[0]))
            g_ptr_array_add(mentions, g_strdup(halves[1]));
    }
}

struct cltape_worker *cltape_sandbox_start(const struct cltape_confinement *confinement,
                                           const struct cltape_worker_request *request,
                                           struct cltape_error *error)
{
    const char *shortfall = confinement->is_unconfined ? NULL : cltape_sandbox_shortfall();
    if (shortfall && !accept_shortfall(confinement, shortfall, error))
        return NULL;
    cltape_kernel_cache_prune(confinement->target);
    g_autofree char *cache = cltape_kernel_cache_folder(confinement);
    g_autoptr(GPtrArray) libraries = list_libraries(confinement);
    g_autoptr(GPtrArray) mentions = g_ptr_array_new_with_free_func(g_free);
    add_settings(mentions, confinement->target);
    add_settings(mentions, confinement->fallback);
    g_ptr_array_add(mentions, g_strdup(confinement->build_options));
    g_auto(GStrv) environment = cltape_environment_for(confinement->target, confinement->fallback);

    struct sandbox sandbox = {request, confinement->is_unconfined, cache, libraries, mentions};
    struct cltape_worker_request outer = *request;
    outer.body = run_confined;
    outer.archiver = archive_sandbox;
    outer.input = &sandbox;
    outer.environment = environment;
    outer.keeps_descriptors = confinement->is_unconfined;
    return cltape_worker_start(&outer, error);
}
