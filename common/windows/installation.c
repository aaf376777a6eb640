#include "common/installation.h"

#include <glib.h>
#include <windows.h>

/* Everything lies beside the command, whatever its folder is called. */
char *cltape_installed_path(G_GNUC_UNUSED const char *path)
{
    wchar_t command[4096] = L"";
    GetModuleFileNameW(NULL, command, G_N_ELEMENTS(command));
    g_autofree char *narrow = g_utf16_to_utf8(command, -1, NULL, NULL, NULL);
    return g_path_get_dirname(narrow ? narrow : ".");
}
