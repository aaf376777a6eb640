#include "replayer/sandbox/places.h"

#include "replayer/sandbox/landlock.h"
#include "replayer/targets/drivers.h"

#include <stdlib.h>
#include <string.h>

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
    for (guint i = 0; target && i < target->settings->len; i++) {
        g_auto(GStrv) halves = g_strsplit(target->settings->pdata[i], "=", 2);
        if (!g_strv_contains(cltape_cache_variables, halves[0]))
            add_mentioned(places, halves[1]);
    }
}

static void add_listed(struct places *places, const char *variable,
                       void (*adder)(struct places *, const char *, enum cltape_access),
                       enum cltape_access access)
{
    g_auto(GStrv) paths = g_strsplit(g_getenv(variable) ? g_getenv(variable) : "", ":", 0);
    for (char **path = paths; *path; path++)
        adder(places, *path, access);
}

GHashTable *cltape_places_list(const struct cltape_confinement *confinement, const char *cache)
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
    add(&places, cache, CLTAPE_MAY_WRITE);
    add(&places, cltape_worker_scratch(confinement->worker), CLTAPE_MAY_WRITE);
    if (confinement->outbox)
        add(&places, confinement->outbox, CLTAPE_MAY_WRITE);
    return places.access;
}
