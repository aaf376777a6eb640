#include "replayer/sandbox/file_rules.h"

#include "replayer/targets/drivers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum access {
    MAY_READ = 1,
    MAY_WRITE = 2,
};

/* The kernel's interface is spelled out, since the headers at hand may be older than the kernel. */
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
    FOR_WRITING =
        WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_REG | MAKE_SYM | REFER | TRUNCATE,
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

static long version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
}

bool cltape_landlock_is_usable(void)
{
    return version() >= WITH_REFER;
}

static void allow(int ruleset, const char *path, uint64_t rights)
{
    struct stat status;
    struct rule rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    if (rule.place < 0)
        return;
    if (fstat(rule.place, &status) != 0 || !S_ISDIR(status.st_mode))
        rule.rights &= FOR_FILES;
    syscall(SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0);
    /* A rule holds for an inode, and /proc makes new ones for entries that nobody has open. */
    if (!g_str_has_prefix(path, "/proc/"))
        close(rule.place);
}

/* `places` maps each path to its access. A path that is missing is passed over. */
static bool restrict_to(GHashTable *places)
{
    long offered = version();
    struct ruleset handled = {
        .files = 2U * (offered >= WITH_TRUNCATE ? TRUNCATE : REFER) - 1,
        .network = offered >= WITH_TCP ? ALL_TCP : 0,
        .scopes = offered >= WITH_SCOPES ? ALL_SCOPES : 0,
    };
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    GHashTableIter next;
    g_hash_table_iter_init(&next, places);
    for (void *path, *access; g_hash_table_iter_next(&next, &path, &access);) {
        bool writes = GPOINTER_TO_UINT(access) & MAY_WRITE;
        allow(ruleset, path, (FOR_READING | (writes ? FOR_WRITING : 0U)) & handled.files);
    }
    bool is_restricted = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return is_restricted;
}

/* The numbered folders of /proc are left out, since they show other processes' command lines. */
static const char system_files[] =
    "{usr,lib*,bin,sbin,sys,proc/[a-z]*,nix/store,gnu/store,run/opengl-driver,"
    "opt/{rocm*,amdgpu*,intel},dev/{random,urandom},"
    "etc/{ld.so.*,OpenCL,vulkan,drirc,nv*,amd*,intel*,clang*,*-release,*_version,localtime,"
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

struct places {
    GHashTable *access;
    GHashTable *seen; /* folders with libraries */
    char *home;       /* with a closing slash; NULL if there is none */
};

static void add(struct places *places, const char *path, enum access access)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(places->access, path));
    g_hash_table_insert(places->access, g_strdup(path), GUINT_TO_POINTER(known | access));
}

/* The user's home is never allowed as a whole. Of a folder that holds it, all other entries are. */
static void add_without_home(struct places *places, const char *path, enum access access)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = real ? g_build_filename(real, "/", NULL) : NULL;
    if (!real || g_strcmp0(folder, places->home) == 0)
        return;
    if (!places->home || !g_str_has_prefix(places->home, folder)) {
        add(places, real, access);
        return;
    }
    g_autoptr(GPtrArray) entries = cltape_list_matches(real, "*");
    for (guint i = 0; i < entries->len; i++)
        if (!g_file_test(entries->pdata[i], G_FILE_TEST_IS_SYMLINK))
            add_without_home(places, entries->pdata[i], access);
}

static void add_matches(struct places *places, const char *folder, const char *pattern,
                        enum access access)
{
    g_autoptr(GPtrArray) paths = cltape_list_matches(folder, pattern);
    for (guint i = 0; i < paths->len; i++)
        add_without_home(places, paths->pdata[i], access);
}

/* A compiler finds its headers, tools and built-in functions near its libraries. */
static void add_libraries_in(struct places *places, const char *named, enum access access)
{
    char *folder = realpath(named, NULL);
    if (!folder || !g_hash_table_add(places->seen, folder))
        return;
    g_auto(GStrv) parts =
        g_regex_split_simple("(?<!^/var)/lib(?:32|64)?(?:/[^/]+)?$", folder, G_REGEX_RAW, 0);
    add_matches(places, parts[0], parts[1] ? parts_of_prefix : parts_of_folder, access);
}

static void add_library(struct places *places, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    add(places, path, MAY_READ);
    add_libraries_in(places, folder, MAY_READ);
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
    add_without_home(places, text, MAY_READ);
    for (char **word = words; *word; word++)
        add_without_home(places, *word + (g_str_has_prefix(*word, "-I") ? 2 : 0), MAY_READ);
}

static void add_listed(struct places *places, const char *variable,
                       void (*adder)(struct places *, const char *, enum access),
                       enum access access)
{
    g_auto(GStrv) paths = g_strsplit(g_getenv(variable) ? g_getenv(variable) : "", ":", 0);
    for (char **path = paths; *path; path++)
        adder(places, *path, access);
}

bool cltape_file_rules_enforce(const GPtrArray *libraries, const GPtrArray *mentions,
                               const char *cache, const char *scratch)
{
    g_autofree char *real_home = realpath(g_get_home_dir(), NULL);
    g_autofree char *home = real_home && real_home[1] ? g_strconcat(real_home, "/", NULL) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) allowed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct places places = {allowed, seen, home};
    add_matches(&places, "", system_files, MAY_READ);
    add_matches(&places, "", devices, MAY_WRITE);
    for (guint i = 0; i < libraries->len; i++)
        add_library_and_its_link(&places, libraries->pdata[i]);
    for (guint i = 0; i < mentions->len; i++)
        add_mentioned(&places, mentions->pdata[i]);
    add_listed(&places, "CLTAPE_SANDBOX_READ", add, MAY_READ);
    add_listed(&places, "CLTAPE_SANDBOX_WRITE", add, MAY_WRITE);
    add_listed(&places, "LD_LIBRARY_PATH", add_libraries_in, MAY_READ);
    add(&places, cache, MAY_WRITE);
    add(&places, scratch, MAY_WRITE);
    return restrict_to(allowed);
}
