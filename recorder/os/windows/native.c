#include "recorder/os/windows/native.h"

#include <string.h>
#include <wchar.h>
#include <winternl.h>

NTSYSAPI NTSTATUS NTAPI LdrGetProcedureAddress(HMODULE module, const ANSI_STRING *name,
                                               ULONG number, cltape_any_function *function);

cltape_any_function cltape_export_of(HMODULE module, const char *name)
{
    ANSI_STRING counted = {(USHORT)strlen(name), (USHORT)(strlen(name) + 1), (char *)name};
    cltape_any_function function;
    return module && NT_SUCCESS(LdrGetProcedureAddress(module, &counted, 0, &function)) ? function
                                                                                        : NULL;
}

cltape_any_function cltape_native(const char *name)
{
    return cltape_export_of(GetModuleHandleW(L"ntdll.dll"), name);
}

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

static const char *wine_version;

__attribute__((constructor)) static void look_for_wine(void)
{
    const char *(*ask)(void) = (const char *(*)(void))cltape_native("wine_get_version");
    wine_version = ask ? ask() : NULL;
}

const char *cltape_wine_version(void)
{
    return wine_version;
}
