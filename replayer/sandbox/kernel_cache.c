#include "replayer/sandbox/kernel_cache.h"

#include "common/output.h"
#include "format/call/driver_build.h"
#include "replayer/sandbox/cache_folder.h"
#include "replayer/targets/hashes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_TOTAL ((uint64_t)2 << 30)

enum {
    NAME_LENGTH = 32,
    MOST_TRIES = 3,
};

/* Returns the variable by which the target, or else the environment, names a cache, or NULL. */
static const char *find_named(const struct cltape_target *target, const char **folder)
{
    for (const char *const *name = cltape_cache_variables; *name; name++)
        if ((*folder = cltape_target_setting(target, *name)) && **folder)
            return *name;
    for (const char *const *name = cltape_cache_variables; *name && !target->cache; name++)
        if (!g_str_equal(*name, "XDG_CACHE_HOME") && (*folder = g_getenv(*name)) && **folder)
            return *name;
    return NULL;
}

/* A cache that the user names only says where ours go. */
static char *root_of(const struct cltape_target *target)
{
    const char *named;
    if (!find_named(target, &named))
        return target->cache ? g_strdup(target->cache) : cltape_cache_folder("kernels");
    g_autofree char *root = g_build_filename(named, "cltape", "kernels", NULL);
    return g_canonicalize_filename(root, NULL);
}

static bool is_sharing(const struct cltape_target *target, const char *way)
{
    const char *setting = cltape_target_setting(target, "CLTAPE_SHARE_CACHE");
    return g_strcmp0(setting ? setting : g_getenv("CLTAPE_SHARE_CACHE"), way) == 0;
}

/* Returns the cache of the user's own programs if replays are to use it as it is, or NULL. */
static const char *direct_cache(const struct cltape_target *target)
{
    const char *named;
    return is_sharing(target, "direct") && find_named(target, &named) ? named : NULL;
}

static void add_number(GChecksum *key, uint64_t number)
{
    g_checksum_update(key, (const guchar *)&number, sizeof number);
}

static void add_settings(GChecksum *key, const struct cltape_device *device)
{
    const struct cltape_value *settings =
        cltape_value_lookup(&device->platform_info, CLTAPE_PLATFORM_SETTINGS);
    if (settings->type == CLTAPE_VALUE_BYTES)
        g_checksum_update(key, settings->bytes, (gssize)settings->count);
}

/* Returns false if a trace cannot be read, since all such traces would get the same key. */
static bool add_traces(GChecksum *key, const struct cltape_confinement *confinement)
{
    for (size_t i = 0; i < G_N_ELEMENTS(confinement->traces) && confinement->traces[i]; i++) {
        uint64_t hash = cltape_trace_hash(confinement->traces[i]);
        if (!hash)
            return false;
        add_number(key, hash);
    }
    return true;
}

char *cltape_kernel_cache_folder(const struct cltape_confinement *confinement)
{
    const struct cltape_target *target = confinement->target;
    if (direct_cache(target))
        return g_canonicalize_filename(direct_cache(target), NULL);
    /* A self-test has no trace. It may run unconfined, so no trace may share its folder. */
    bool may_share = confinement->traces[0];
    bool is_shared = may_share && (is_sharing(target, "1") || is_sharing(target, "direct"));
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < confinement->pairing_count; i++) {
        const struct cltape_device *device = confinement->pairings[i].device;
        if (i && device->build == confinement->pairings[0].device->build && is_shared)
            continue;
        add_number(key, device->build);
        add_number(key, device->context_build);
        if (!is_shared)
            add_settings(key, device);
    }
    /* Some drivers look a kernel up by its source before the headers are put in. */
    add_number(key,
               cltape_user_headers_hash(confinement->build_options, confinement->rules, target));
    g_autofree char *root = root_of(target);
    is_shared |= may_share && target->shares_cache && g_strcmp0(root, target->cache) == 0;
    if (!may_share)
        add_number(key, 0);
    else if (!is_shared && !add_traces(key, confinement))
        return NULL;
    return g_strdup_printf("%s/%.*s", root, NAME_LENGTH, g_checksum_get_string(key));
}

/* The descriptor stays open for as long as the worker lives. Some file systems have no locks. */
static bool lock_folder(const char *folder)
{
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return false;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    flock(descriptor, LOCK_SH);
    struct stat status;
    bool is_usable = fstat(descriptor, &status) == 0 && status.st_nlink > 0 &&
                     access(folder, W_OK) == 0 && futimens(descriptor, NULL) == 0;
    if (!is_usable)
        close(descriptor);
    return is_usable;
}

/* Another process may remove the folder just before it is locked. */
bool cltape_kernel_cache_lock(const char *folder)
{
    for (unsigned tries = 0; tries < MOST_TRIES; tries++)
        if (lock_folder(folder))
            return true;
    return false;
}

bool cltape_kernel_cache_is_in_use(void)
{
    g_autoptr(GDir) folder = g_dir_open(g_getenv("XDG_CACHE_HOME"), 0, NULL);
    return !folder || g_dir_read_name(folder);
}

/* Returns 0 or an errno value. A quota shows only when room is really asked for. */
static int try_to_reserve(const char *folder)
{
    if (cltape_disk_is_full(folder))
        return ENOSPC;
    g_autofree char *path = g_build_filename(folder, ".cltape-XXXXXX", NULL);
    int descriptor = g_mkstemp(path);
    if (descriptor < 0)
        return errno;
    unlink(path);
    int failure = posix_fallocate(descriptor, 0, CLTAPE_NEEDED_BYTES);
    close(descriptor);
    return failure;
}

/* If a compiler could run out of room in `folder`, returns a sentence that says so and what to do.
 * `role` is what to call the folder, and `variable` is what moves it. */
static char *explain_lack_of_room(const char *folder, const char *role, const char *variable)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < CLTAPE_NEEDED_BYTES)
        return g_strdup_printf("the driver failed while files in %s were limited to %ju bytes; "
                               "raise the limit with ulimit -f",
                               role, (uintmax_t)limit.rlim_cur);
    int failure = try_to_reserve(folder);
    if (failure != ENOSPC && failure != EDQUOT)
        return NULL;
    return g_strdup_printf("the disk that holds %s %s is full (%s), which made the driver fail; "
                           "free some space, or set %s to a folder with room",
                           role, folder, g_strerror(failure), variable);
}

void cltape_kernel_cache_prune(const struct cltape_target *target)
{
    g_autofree char *root = root_of(target), *hashes = cltape_cache_folder(CLTAPE_HASHES_FOLDER);
    cltape_cache_folder_prune(root, LARGEST_TOTAL);
    cltape_cache_folder_prune(hashes, LARGEST_TOTAL);
}

char *cltape_kernel_cache_explain_failure(const struct cltape_confinement *confinement)
{
    const char *named, *variable = find_named(confinement->target, &named);
    if (!variable)
        variable = confinement->target->cache ? "TMPDIR" : "XDG_CACHE_HOME";
    /* Where there is no such folder, the worker has used its scratch folder. */
    g_autofree char *folder = cltape_kernel_cache_folder(confinement);
    bool is_direct = direct_cache(confinement->target);
    g_autofree char *root = is_direct ? g_strdup(folder) : root_of(confinement->target);
    char *reason = folder && g_file_test(folder, G_FILE_TEST_IS_DIR)
                       ? explain_lack_of_room(root, "the kernel cache", variable)
                       : NULL;
    if (!reason)
        reason = explain_lack_of_room(g_get_tmp_dir(), "the temporary folder", "TMPDIR");
    if (reason && folder && !is_direct)
        cltape_cache_entry_remove(folder);
    return reason;
}
