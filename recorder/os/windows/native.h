/* Modules, and the functions of ntdll, which has no import library that can be relied on. */
#pragma once

#include <windows.h>

typedef void (*cltape_any_function)(void);

static inline cltape_any_function cltape_native(const char *name)
{
    return (cltape_any_function)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
}

enum {
    CLTAPE_LONGEST_PATH = 1024
};

struct cltape_wide_path {
    wchar_t text[CLTAPE_LONGEST_PATH];
};

/* The path of a file beside a module; NULL is the program. */
struct cltape_wide_path cltape_path_beside_module(HMODULE module, const wchar_t *name);

/* The library that this code is in. */
HMODULE cltape_own_module(void);

/* NULL on Windows itself. */
const char *cltape_wine_version(void);
