#include "live/system/libraries.h"

#include "format/base/windows/wide.h"
#include "recorder/os/os.h"
#include "recorder/os/windows/native.h"

#include <stdlib.h>

char *cltape_live_path(const char *name)
{
    wchar_t *wide = cltape_widen(name);
    char *path =
        wide ? cltape_narrow(cltape_path_beside_module(cltape_own_module(), wide).text) : NULL;
    free(wide);
    return path;
}

cltape_entry_point cltape_live_load(const char *path, const char *function,
                                    struct cltape_error *error)
{
    wchar_t *wide = path ? cltape_widen(path) : NULL;
    HMODULE library = wide ? LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH) : NULL;
    cltape_error_set(error, "%s: %s", path ? path : function, cltape_last_error().text);
    free(wide);
    return cltape_export_of(library, function);
}

cltape_entry_point cltape_live_find_in_recorder(const char *function)
{
    return cltape_export_of(GetModuleHandleW(L"" CLTAPE_LAYER_FILE), function);
}

void cltape_live_pin(cltape_entry_point function)
{
    HMODULE pinned;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       cltape_pointer((uintptr_t)function), &pinned);
}
