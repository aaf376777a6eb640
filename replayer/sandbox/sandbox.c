#include "replayer/sandbox/sandbox.h"

#include "replayer/sandbox/kernel_cache.h"
#include "replayer/targets/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Landlock decides which files a worker may reach. Its interface is spelled out, since the headers
 * at hand may be older than the kernel. */
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_DIR = 1 << 3,
    REMOVE_DIR = 1 << 4,
    REMOVE_FILE = 1 << 5,
    MAKE_DIR = 1 << 7,
    MAKE_REG = 1 << 8,
    MAKE_SYM = 1 << 12,
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,

    FOR_READING = EXECUTE | READ_FILE | READ_DIR,
    FOR_WRITING = FOR_READING | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_REG |
                  MAKE_SYM | REFER | TRUNCATE,
    FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE,

    ALL_TCP = 3,    /* binding and connecting */
    ALL_SCOPES = 3, /* abstract sockets and signals */
    ASK_VERSION = 1,
    PATH_BENEATH = 1,
};

/* Before the first of these, no file could move between folders, which drivers' caches need. */
enum {
    WITH_REFER = 2,
    WITH_TRUNCATE = 3,
    WITH_TCP = 4,
    WITH_SCOPES = 6,
};

struct ruleset {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) rule {
    uint64_t rights;
    int32_t place;
};

static long landlock_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
}

static bool can_restrict_files(void)
{
    return landlock_version() >= WITH_REFER;
}

/* This is the input of a confined worker. */
struct sandbox {
    const struct cltape_worker_request *request;
    bool is_unconfined;
    bool has_drivers;
    char *cache;          /* the folder for compiled kernels; NULL if none are to be kept */
    GPtrArray *libraries; /* the paths of all that its drivers load, or of its tools */
    GPtrArray *mentions;  /* the user's settings and build options, which may name files */
};

struct places {
    int ruleset;
    uint64_t handled; /* the rights that this kernel knows */
    GHashTable *seen; /* folders with libraries */
    char *home;       /* with a closing slash; NULL if there is none */
};

/* A path that is missing is passed over. The rights of several rules for one place add up. */
static void add(struct places *places, const char *path, uint64_t rights)
{
    struct stat status;
    struct rule rule = {rights & places->handled, open(path, O_PATH | O_CLOEXEC)};
    if (rule.place < 0)
        return;
    if (fstat(rule.place, &status) != 0 || !S_ISDIR(status.st_mode))
        rule.rights &= FOR_FILES;
    syscall(SYS_landlock_add_rule, places->ruleset, PATH_BENEATH, &rule, 0);
    /* A rule holds for an inode, and /proc makes new ones for entries that nobody has open. */
    if (!g_str_has_prefix(path, "/proc/"))
        close(rule.place);
}

static const char system_files[] =
    "{usr,lib*,bin,sbin,nix/store,gnu/store,etc/ld.so.*,dev/{null,random,urandom}}";

/* The numbered folders of /proc are left out, since they show other processes' command lines. */
static const char files_for_drivers[] =
    "{sys,proc/[a-z]*,run/opengl-driver,opt/{rocm*,amdgpu*,intel},"
    "etc/{OpenCL,vulkan,drirc,nv*,amd*,intel*,clang*,*-release,*_version,localtime,"
    "nsswitch.conf,passwd,group}}";

/* Threads are named through /proc, and NVIDIA's driver gives up if that fails. */
static const char devices[] =
    "{proc/self/task,dev/{null,zero,full,dri,kfd,nvidia*,nvmap,nvgpu,nvhost*,dxg,accel,mali*,kgsl*,"
    "galcore,pvr*,dma_heap,udmabuf}}";

/* A prefix such as ~/.local holds much besides a driver, so only these parts of it are readable. */
static const char parts_of_prefix[] =
    "{lib*,bin,include,*-linux-*,etc/OpenCL,share/{pocl,clc,drirc.d}}";

/* In any other folder with a driver, such as ~/Downloads, only these files are readable. */
static const char parts_of_folder[] = "{*.so,*.so.*,*.bc,*.spv,*.rtl,*.o,*.pch,*.h,cl.cfg,lib}";

/* The user's home is never allowed as a whole. Of a folder that holds it, all other entries are. */
static void add_without_home(struct places *places, const char *path, uint64_t rights)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = real ? g_build_filename(real, "/", NULL) : NULL;
    if (!real || g_strcmp0(folder, places->home) == 0)
        return;
    if (!places->home || !g_str_has_prefix(places->home, folder)) {
        add(places, real, rights);
        return;
    }
    g_autoptr(GPtrArray) entries = cltape_list_matches(real, "*");
    for (guint i = 0; i < entries->len; i++)
        if (!g_file_test(entries->pdata[i], G_FILE_TEST_IS_SYMLINK))
            add_without_home(places, entries->pdata[i], rights);
}

static void add_matches(struct places *places, const char *folder, const char *pattern,
                        uint64_t rights)
{
    g_autoptr(GPtrArray) paths = cltape_list_matches(folder, pattern);
    for (guint i = 0; i < paths->len; i++)
        add_without_home(places, paths->pdata[i], rights);
}

/* A compiler finds its headers, tools and built-in functions near its libraries. */
static void add_libraries_in(struct places *places, const char *named, uint64_t rights)
{
    char *folder = realpath(named, NULL);
    if (!folder || !g_hash_table_add(places->seen, folder))
        return;
    g_auto(GStrv) parts =
        g_regex_split_simple("(?<!^/var)/lib(?:32|64)?(?:/[^/]+)?$", folder, G_REGEX_RAW, 0);
    add_matches(places, parts[0], parts[1] ? parts_of_prefix : parts_of_folder, rights);
}

static void add_library(struct places *places, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    add(places, path, FOR_READING);
    add_libraries_in(places, folder, FOR_READING);
}

static void add_library_and_its_link(struct places *places, const char *library)
{
    g_autofree char *real = realpath(library, NULL);
    if (!real)
        return;
    add_library(places, library);
    add_library(places, real);
}

/* What the user names for a driver or its compiler is meant for it to read. */
static void add_mentioned(struct places *places, const char *text)
{
    g_auto(GStrv) words = NULL;
    if (!text || !g_shell_parse_argv(text, NULL, &words, NULL))
        return;
    add_without_home(places, text, FOR_READING);
    for (char **word = words; *word; word++)
        add_without_home(places, *word + (g_str_has_prefix(*word, "-I") ? 2 : 0), FOR_READING);
}

static void add_listed(struct places *places, const char *variable,
                       void (*adder)(struct places *, const char *, uint64_t), uint64_t rights)
{
    g_auto(GStrv) paths = g_strsplit(g_getenv(variable) ? g_getenv(variable) : "", ":", 0);
    for (char **path = paths; *path; path++)
        adder(places, *path, rights);
}

/* Restricts this process for good. Besides the system's files, it may read what belongs to the
 * libraries and what the mentions name, and write to the two folders. A failure sets errno. */
static bool restrict_files(const struct sandbox *sandbox, const char *cache, const char *scratch)
{
    long offered = landlock_version();
    struct ruleset handled = {
        .files = 2U * (offered >= WITH_TRUNCATE ? TRUNCATE : REFER) - 1,
        .network = offered >= WITH_TCP ? ALL_TCP : 0,
        .scopes = offered >= WITH_SCOPES ? ALL_SCOPES : 0,
    };
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    g_autofree char *real_home = realpath(g_get_home_dir(), NULL);
    g_autofree char *home = real_home && real_home[1] ? g_strconcat(real_home, "/", NULL) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct places places = {ruleset, handled.files, seen, home};
    add_matches(&places, "", system_files, FOR_READING);
    if (sandbox->has_drivers) {
        add_matches(&places, "", files_for_drivers, FOR_READING);
        add_matches(&places, "", devices, FOR_WRITING);
    }
    for (guint i = 0; i < sandbox->libraries->len; i++)
        add_library_and_its_link(&places, sandbox->libraries->pdata[i]);
    for (guint i = 0; sandbox->mentions && i < sandbox->mentions->len; i++)
        add_mentioned(&places, sandbox->mentions->pdata[i]);
    add_listed(&places, "CLTAPE_SANDBOX_READ", add, FOR_READING);
    add_listed(&places, "CLTAPE_SANDBOX_WRITE", add, FOR_WRITING);
    add_listed(&places, "LD_LIBRARY_PATH", add_libraries_in, FOR_READING);
    add(&places, cache, FOR_WRITING);
    add(&places, scratch, FOR_WRITING);
    bool is_restricted = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return is_restricted;
}

/* The filter of system calls covers all that Landlock leaves open: sockets, other processes, and
 * the attributes of files. A refused call fails, so that a driver can go another way. */

enum {
    SOCKET_TYPE_MASK = 0xf,

    /* Newer calls have one number on all processors, and libseccomp may not know their names. */
    FCHMODAT2 = 452,
    SETXATTRAT = 463,
    REMOVEXATTRAT = 466,
    FILE_SETATTR = 469,
};

// clang-format off
static const int refused[] = {
    /* These lead to the network, or into other processes. */
    SCMP_SYS(connect), SCMP_SYS(accept), SCMP_SYS(accept4), SCMP_SYS(ptrace),
    SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd),
    SCMP_SYS(pidfd_send_signal), SCMP_SYS(tkill), SCMP_SYS(rt_sigqueueinfo), SCMP_SYS(rt_tgsigqueueinfo),
    SCMP_SYS(shmget), SCMP_SYS(shmat), SCMP_SYS(shmctl), SCMP_SYS(msgget), SCMP_SYS(msgsnd),
    SCMP_SYS(msgrcv), SCMP_SYS(msgctl), SCMP_SYS(semget), SCMP_SYS(semop), SCMP_SYS(semtimedop),
    SCMP_SYS(semctl), SCMP_SYS(mq_open), SCMP_SYS(mq_unlink),
    SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key),
    SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(unshare), SCMP_SYS(setns),
    /* These change files in ways that Landlock does not see, or not in all versions. */
    SCMP_SYS(truncate), SCMP_SYS(setxattr), SCMP_SYS(lsetxattr), SCMP_SYS(fsetxattr),
    SCMP_SYS(removexattr), SCMP_SYS(lremovexattr), SCMP_SYS(fremovexattr),
    SETXATTRAT, REMOVEXATTRAT, FILE_SETATTR,
};

/* Linkers and caches make these on their own files, and some give up if they fail. */
static const int ignored[] = {
    SCMP_SYS(chmod), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), FCHMODAT2,
    SCMP_SYS(chown), SCMP_SYS(lchown), SCMP_SYS(fchown), SCMP_SYS(fchownat),
    SCMP_SYS(utime), SCMP_SYS(utimes), SCMP_SYS(futimesat), SCMP_SYS(utimensat),
};

/* No filter can see what these are asked to do. */
static const int hidden[] = {SCMP_SYS(io_uring_setup), SCMP_SYS(openat2)};
// clang-format on

static bool can_filter_calls(void)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL, 0, 0) != 0 && errno == EFAULT;
}

/* The functions that add rules return 0, or a negative errno. */

static int answer_all(scmp_filter_ctx filter, const int *calls, size_t count, uint32_t failure)
{
    int status = 0;
    for (size_t i = 0; !status && i < count; i++)
        status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(failure), calls[i], 0);
    return status;
}

/* NVIDIA's driver does not start without a local socket. Since nothing may connect, only one for
 * datagrams could reach another program. */
static int refuse_by_argument(scmp_filter_ctx filter)
{
    const scmp_datum_t self = (scmp_datum_t)getpid(), emptying = O_TRUNC | O_RDONLY;
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } rules[] = {
        {SCMP_SYS(socket), {0, SCMP_CMP_NE, AF_UNIX, 0}},
        {SCMP_SYS(socket), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_DGRAM}},
        {SCMP_SYS(socket), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_RAW}},
        {SCMP_SYS(socketpair), {0, SCMP_CMP_NE, AF_UNIX, 0}},
        {SCMP_SYS(socketpair), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_DGRAM}},
        {SCMP_SYS(socketpair), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_RAW}},
        {SCMP_SYS(kill), {0, SCMP_CMP_NE, self, 0}},
        {SCMP_SYS(tgkill), {0, SCMP_CMP_NE, self, 0}},
        {SCMP_SYS(open), {1, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, emptying}},
        {SCMP_SYS(openat), {2, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, emptying}},
    };
    int status = 0;
    for (size_t i = 0; !status && i < G_N_ELEMENTS(rules); i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EACCES), rules[i].call, 1,
                                        &rules[i].condition);
    return status;
}

/* Restricts this process for good. A failure sets errno. */
static bool filter_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    /* Older kernels would otherwise turn off speculation, which slows a CPU device. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    int status = filter ? refuse_by_argument(filter) : -ENOMEM;
    status = status ? status : answer_all(filter, refused, G_N_ELEMENTS(refused), EACCES);
    status = status ? status : answer_all(filter, ignored, G_N_ELEMENTS(ignored), 0);
    status = status ? status : answer_all(filter, hidden, G_N_ELEMENTS(hidden), ENOSYS);
    status = status ? status : seccomp_load(filter);
    seccomp_release(filter);
    errno = -status;
    return !status;
}

const char *cltape_sandbox_shortfall(void)
{
    bool has_filter = can_filter_calls();
    if (can_restrict_files())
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
    if (can_restrict_files() && !restrict_files(sandbox, cache, scratch))
        return cannot("restrict files", error);
    if (can_filter_calls() && !filter_calls())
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

static struct cltape_worker *start(const struct sandbox *sandbox, char **environment,
                                   struct cltape_error *error)
{
    struct cltape_worker_request outer = *sandbox->request;
    outer.body = run_confined;
    outer.archiver = archive_sandbox;
    outer.input = sandbox;
    outer.environment = environment;
    outer.keeps_descriptors = sandbox->is_unconfined;
    return cltape_worker_start(&outer, error);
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

    struct sandbox sandbox = {request, confinement->is_unconfined, true, cache, libraries,
                              mentions};
    return start(&sandbox, environment, error);
}

struct cltape_worker *cltape_sandbox_start_tools(const GPtrArray *programs, bool is_unconfined,
                                                 const struct cltape_worker_request *request,
                                                 struct cltape_error *error)
{
    /* A program in PREFIX/bin has its headers and libraries under PREFIX/lib. */
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < programs->len; i++) {
        g_autofree char *real = realpath(programs->pdata[i], NULL);
        g_autofree char *folder = g_path_get_dirname(real ? real : programs->pdata[i]);
        g_ptr_array_add(paths, g_strdup(programs->pdata[i]));
        if (g_str_has_suffix(folder, "/bin"))
            g_ptr_array_add(paths, g_build_filename(folder, "..", "lib", "clang", NULL));
    }
    struct sandbox sandbox = {request, is_unconfined, .libraries = paths};
    return start(&sandbox, request->environment, error);
}
