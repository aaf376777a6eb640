#include "quirks/folders.h"

#include <glib.h>
#include <string.h>
#include <windows.h>

/* Build options are in the program's code page. */
char *cltape_folder_without_spaces(const char *folder, G_GNUC_UNUSED const char *scratch)
{
    char name[MAX_PATH];
    DWORD length = GetShortPathNameA(folder, name, sizeof name);
    return length && length < sizeof name && !strchr(name, ' ') ? g_strdup(name) : NULL;
}
