#include "replayer/sandbox/places.h"

#include "replayer/sandbox/landlock.h"
#include "replayer/targets/drivers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char system_files[] =
    "{usr,lib*,bin,sbin,sys,proc,nix/store,gnu/store,run/opengl-driver,opt/{rocm*,amdgpu*,intel},"
    "dev/{random,urandom},etc/{ld.so.*,OpenCL,vulkan,drirc,nv*,amd*,intel*,clang*,*-release,"
    "*_version,localtime,nsswitch.conf,passwd,group}}";

/* Threads are named through /proc, and NVIDIA's driver gives up if that fails. */
static const char devices[] =
    "{proc/self/task,dev/{null,zero,full,dri,kfd,nvidia*,nvmap,nvgpu,nvhost*,dxg,accel,mali*,kgsl*,"
    "galcore,pvr*,dma_heap,udmabuf}}";

/* Of a prefix such as ~/.local, which holds much else. */
static const char parts_of_prefix[] =
    "{lib*,bin,include,*-linux-*,etc/OpenCL,share/{pocl,clc,drirc.d}}";

/* Of any other folder with a driver in it, such as ~/Downloads. */
static const char parts_of_folder[] = "{*.so,*.so.*,*.bc,*.spv,*.rtl,*.o,*.pch,*.h,cl.cfg,lib}";

struct places {
    GHashTable *access;
    GHashTable *seen; /* folders with libraries */
    char *home;       /* with a closing slash; NULL if there is none */
};

static void add(struct places *places, const char *path, enum cltape_access access)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(places->access, path));
    g_hash_table_insert(places->access, g_strdup(path), GUINT_TO_POINTER(known | access));
}

/* A folder with the user's home in it is allowed around that. */
static void add_without_home(struct places *places, const char *path, enum cltape_access access)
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
                        enum cltape_access access)
{
    g_autoptr(GPtrArray) paths = cltape_list_matches(folder, pattern);
    for (guint i = 0; i < paths->len; i++)
        add_without_home(places, paths->pdata[i], access);
}

/* A compiler finds its headers, tools and built-in functions near its libraries. */
static void add_libraries_in(struct places *places, const char *named, enum cltape_access access)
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
    add(places, path, CLTAPE_MAY_READ);
    add_libraries_in(places, folder, CLTAPE_MAY_READ);
}

static void add_driver(struct places *places, const struct cltape_device *device)
{
    for (size_t i = 0; i < cltape_value_length(&device->libraries); i++) {
        const char *library = cltape_value_text(&device->libraries.items[i]);
        g_autofree char *real = realpath(library, NULL);
        if (!real)
            continue;
        add_library(places, library);
        add_library(places, real);
    }
}

/* What the user names for a driver or its compiler is meant for it to read. */
static void add_mentioned(struct places *places, const char *text)
{
    g_auto(GStrv) words = NULL;
    if (!text || !g_shell_parse_argv(text, NULL, &words, NULL))
        return;
    add_without_home(places, text, CLTAPE_MAY_READ);
    for (char **word = words; *word; word++)
        add_without_home(places, *word + (g_str_has_prefix(*word, "-I") ? 2 : 0), CLTAPE_MAY_READ);
}

static void add_settings(struct places *places, const struct cltape_target *target)
{
    for (guint i = 0; target && i < target->settings->len; i++)
        add_mentioned(places, strchr(target->settings->pdata[i], '=') + 1);
}

static void add_listed(struct places *places, const char *variable,
                       void (*adder)(struct places *, const char *, enum cltape_access),
                       enum cltape_access access)
{
    g_auto(GStrv) paths = g_strsplit(g_getenv(variable) ? g_getenv(variable) : "", ":", 0);
    for (char **path = paths; *path; path++)
        adder(places, *path, access);
}

/* A driver's usual cache holds code that the user's own programs load, so a trace must not write
 * there. A cache that the user names is theirs to share. Each build of a driver gets its own,
 * since two may claim one version. */
static void arrange_caches(struct places *places, const struct cltape_confinement *confinement)
{
    const char *scratch = cltape_worker_scratch(confinement->worker);
    g_autofree char *build = cltape_device_build(confinement->pairings->device);
    g_autofree char *name = g_build_filename("kernels", build, NULL);
    g_autofree char *shared = cltape_cache_folder(name);
    const char *own = confinement->target->cache ? confinement->target->cache : shared;
    if (g_mkdir_with_parents(own, S_IRWXU) != 0 || access(own, W_OK) != 0)
        own = scratch;
    g_setenv("XDG_CACHE_HOME", own, true);
    for (const char *const *variable = cltape_cache_variables; *variable; variable++) {
        const char *named = g_getenv(*variable);
        g_setenv(*variable, own, !named || !*named);
        g_mkdir_with_parents(g_getenv(*variable), S_IRWXU);
        add_without_home(places, g_getenv(*variable), CLTAPE_MAY_WRITE);
    }
    g_setenv("TMPDIR", scratch, true);
    add(places, scratch, CLTAPE_MAY_WRITE);
}

GHashTable *cltape_places_arrange(const struct cltape_confinement *confinement)
{
    g_autofree char *real_home = realpath(g_get_home_dir(), NULL);
    g_autofree char *home = real_home && real_home[1] ? g_strconcat(real_home, "/", NULL) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct places places = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), seen,
                            home};
    add_matches(&places, "", system_files, CLTAPE_MAY_READ);
    add_matches(&places, "", devices, CLTAPE_MAY_WRITE);
    for (size_t i = 0; i < confinement->pairing_count; i++)
        add_driver(&places, confinement->pairings[i].device);
    add_settings(&places, confinement->target);
    add_settings(&places, confinement->fallback);
    add_mentioned(&places, confinement->build_options);
    add_listed(&places, "CLTAPE_SANDBOX_READ", add, CLTAPE_MAY_READ);
    add_listed(&places, "CLTAPE_SANDBOX_WRITE", add, CLTAPE_MAY_WRITE);
    add_listed(&places, "LD_LIBRARY_PATH", add_libraries_in, CLTAPE_MAY_READ);
    arrange_caches(&places, confinement);
    if (confinement->outbox)
        add(&places, confinement->outbox, CLTAPE_MAY_WRITE);
    return places.access;
}
