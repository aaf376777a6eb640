#include "common/output_folder.h"

#include "format/trace/file_kind.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static bool cannot_write(const char *folder, int number, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot write into the folder %s: %s; name another", folder,
                       g_strerror(number));
}

static char *parent_of(const char *folder)
{
    g_autofree char *name = g_strdup(folder);
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = '\0';
    return g_path_get_dirname(name);
}

struct cltape_cleaner *cltape_output_folder_begin(const char *folder, struct cltape_error *error)
{
    struct stat status;
    g_autofree char *home = lstat(folder, &status) == 0 ? g_strdup(folder) : parent_of(folder);
    g_autofree char *prefix = g_build_filename(home, ".cltape-draft-", NULL);
    errno = ENOENT;
    struct cltape_cleaner *draft = *folder && g_mkdir_with_parents(home, ACCESSPERMS) == 0
                                       ? cltape_temporary_folder(prefix)
                                       : NULL;
    if (!draft)
        cannot_write(folder, errno, error);
    return draft;
}

static bool may_replace_entries(GDir *entries, const char *folder, struct cltape_error *error)
{
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !cltape_file_kind_may_replace(CLTAPE_FILE_OTHER, path, error))
            return false;
    }
    return true;
}

bool cltape_output_folder_commit(const struct cltape_cleaner *draft, const char *folder,
                                 struct cltape_error *error)
{
    if (!g_file_test(folder, G_FILE_TEST_EXISTS) && rename(draft->path, folder) == 0)
        return true;
    g_autoptr(GDir) entries = g_dir_open(draft->path, 0, NULL);
    if (!entries || g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return cannot_write(folder, errno, error);
    if (!may_replace_entries(entries, folder, error))
        return false;
    g_dir_rewind(entries);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *from = g_build_filename(draft->path, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        if (rename(from, to) != 0)
            return cannot_write(folder, errno, error);
    }
    return true;
}

/* The XDG specification has a relative path ignored. */
char *cltape_cache_folder(const char *name)
{
    const char *root = g_get_user_cache_dir();
    return g_path_is_absolute(root)
               ? g_build_filename(root, "cltape", name, NULL)
               : g_build_filename(g_get_home_dir(), ".cache", "cltape", name, NULL);
}
