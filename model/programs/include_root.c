#include "model/programs/include_root.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

enum {
    HEADROOM = 8, /* the numbered folders of CLTAPE_INCLUDE_ROOT */
    PRIVATE_FOLDER = 0700,
    PRIVATE_FILE = 0600,
};

char *cltape_include_root_create(const char *folder)
{
    g_autofree char *root = g_build_filename(folder, CLTAPE_INCLUDE_ROOT, NULL);
    return g_mkdir_with_parents(root, PRIVATE_FOLDER) == 0 ? g_steal_pointer(&root) : NULL;
}

char *cltape_include_root_add_folder(const char *root, const char *recorded)
{
    g_auto(GStrv) names = g_strsplit(recorded, "/", -1);
    g_autoptr(GString) path = g_string_new(root);
    int depth = HEADROOM;
    for (char **name = names; *name; name++) {
        if (strcmp(*name, "..") == 0) {
            errno = EACCES;
            if (depth-- == 0)
                return NULL;
            g_string_truncate(path, (size_t)(strrchr(path->str, '/') - path->str));
        } else if (**name && strcmp(*name, ".") != 0) {
            depth++;
            g_string_append_printf(path, "/%s", *name);
            if (g_mkdir(path->str, PRIVATE_FOLDER) != 0 && errno != EEXIST)
                return NULL;
        }
    }
    return g_strdup(path->str);
}

char *cltape_include_root_add_file(const char *root, const char *recorded, const GString *text)
{
    g_autofree char *recorded_folder = g_path_get_dirname(recorded);
    g_autofree char *name = g_path_get_basename(recorded);
    g_autofree char *parent = cltape_include_root_add_folder(root, recorded_folder);
    g_autofree char *path = parent ? g_build_filename(parent, name, NULL) : NULL;
    if (path)
        g_unlink(path); /* GLib would leave the rest of a longer file. */
    return path && g_file_set_contents_full(path, text->str, (gssize)text->len,
                                            G_FILE_SET_CONTENTS_NONE, PRIVATE_FILE, NULL)
               ? g_steal_pointer(&path)
               : NULL;
}

const char *cltape_include_root_strip(const char *path)
{
    const char *root = strstr(path, CLTAPE_INCLUDE_ROOT);
    path = root ? root + strlen(CLTAPE_INCLUDE_ROOT) : path;
    return g_str_has_prefix(path, CLTAPE_EMBEDDED_HEADERS) ? path + strlen(CLTAPE_EMBEDDED_HEADERS)
                                                           : path;
}
