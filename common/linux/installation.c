#include "common/installation.h"

#include <glib.h>

char *cltape_installed_path(const char *path)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(command ? command : ".");
    return g_build_filename(bin, "..", path, NULL);
}
