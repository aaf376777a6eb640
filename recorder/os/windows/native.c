#include "recorder/os/windows/native.h"

#include <wchar.h>

struct cltape_wide_path cltape_path_beside_module(HMODULE module, const wchar_t *name)
{
    struct cltape_wide_path path = {L""};
    GetModuleFileNameW(module, path.text, CLTAPE_LONGEST_PATH - 1 - (DWORD)wcslen(name));
    wchar_t *backslash = wcsrchr(path.text, L'\\');
    if (backslash)
        wmemcpy(backslash + 1, name, wcslen(name) + 1);
    return path;
}

HMODULE cltape_own_module(void)
{
    static const wchar_t in_this_library;
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                           GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       &in_this_library, &module);
    return module;
}

const char *cltape_wine_version(void)
{
    const char *(*ask)(void) = (const char *(*)(void))cltape_native("wine_get_version");
    return ask ? ask() : NULL;
}
