#include "quirks/folders.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

char *cltape_folder_without_spaces(const char *folder, const char *scratch)
{
    g_autofree char *target = g_canonicalize_filename(folder, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, target, -1);
    g_autofree char *link = g_strdup_printf("%s/folder-%.16s", scratch, hash);
    g_mkdir_with_parents(scratch, 0700);
    return symlink(target, link) == 0 || errno == EEXIST ? g_steal_pointer(&link) : NULL;
}
