#include "tests/harness/kernels.h"

#include "tests/harness/text.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* A cache has a folder for each value of a hash's first two digits, which run from A to P. */
enum {
    DIGITS = 16
};

static const char *programs_cache;

void kernels_init(void)
{
    programs_cache = text("%s", g_getenv("POCL_CACHE_DIR"));
}

/* Files that are already there stay. Any failure only means that PoCL compiles once more. */
static void link_tree(const char *from, const char *to, const char *name)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = g_build_filename(to, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(source, 0, NULL);
    if (!folder) {
        G_GNUC_UNUSED int ignored = link(source, target);
        return;
    }
    mkdir(target, S_IRWXU);
    for (const char *entry; (entry = g_dir_read_name(folder));)
        link_tree(source, target, entry);
}

static bool has_changed(const char *cache, const char *name, time_t since)
{
    g_autofree char *path = g_build_filename(cache, name, NULL);
    struct stat status;
    return stat(path, &status) == 0 && status.st_mtime >= since;
}

static void share_folder(const char *name, const glob_t *caches, const bool *were_used,
                         time_t since)
{
    for (size_t i = 0; i < caches->gl_pathc; i++) {
        if (!were_used[i])
            continue;
        const char *cache = caches->gl_pathv[i];
        bool has_gained = has_changed(cache, name, since);
        if (has_gained)
            link_tree(cache, programs_cache, name);
        /* A new cache lacks what was shared before it existed. */
        if (has_gained || !has_changed(cache, name, 0))
            link_tree(programs_cache, cache, name);
    }
    if (has_changed(programs_cache, name, since))
        for (size_t i = 0; i < caches->gl_pathc; i++)
            link_tree(programs_cache, caches->gl_pathv[i], name);
}

void kernels_share(time_t since)
{
    glob_t caches = {0};
    glob(text("%s/cltape/kernels/*", programs_cache), 0, NULL, &caches);
    /* cltape touches a cache each time that it uses it. */
    g_autofree bool *were_used = g_new(bool, caches.gl_pathc);
    for (size_t i = 0; i < caches.gl_pathc; i++)
        were_used[i] = has_changed(caches.gl_pathv[i], ".", since);
    for (int i = 0; i < DIGITS * DIGITS; i++)
        share_folder((char[]){(char)('A' + i / DIGITS), (char)('A' + i % DIGITS), '\0'}, &caches,
                     were_used, since);
    globfree(&caches);
}
