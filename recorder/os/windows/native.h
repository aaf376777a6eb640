/* Modules and their functions. */
#pragma once

#include <windows.h>

typedef void (*cltape_any_function)(void);

/* Works like GetProcAddress, which the stand-in intercepts. The module may be NULL. */
cltape_any_function cltape_export_of(HMODULE module, const char *name);
cltape_any_function cltape_native(const char *name); /* of ntdll */

enum {
    CLTAPE_LONGEST_PATH = 1024
};

struct cltape_wide_path {
    wchar_t text[CLTAPE_LONGEST_PATH];
};

/* Returns the path of a file beside a module, or beside the program if that is NULL. */
struct cltape_wide_path cltape_path_beside_module(HMODULE module, const wchar_t *name);

/* Returns the library that this code is in. */
HMODULE cltape_own_module(void);

/* Returns Wine's version, or NULL on Windows itself. */
const char *cltape_wine_version(void);
