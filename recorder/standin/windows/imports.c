#include "recorder/standin/windows/imports.h"

#include <string.h>

static void *at(HMODULE module, ULONGLONG offset)
{
    return (char *)module + offset;
}

static const IMAGE_IMPORT_DESCRIPTOR *first_library(HMODULE module)
{
    const IMAGE_NT_HEADERS *headers =
        at(module, (DWORD)((const IMAGE_DOS_HEADER *)module)->e_lfanew);
    DWORD offset =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    return headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && offset
               ? at(module, offset)
               : NULL;
}

/* The page may hold code as well, which other threads are running. */
static bool overwrite(cltape_any_function *slot, cltape_any_function function)
{
    const DWORD runnable =
        PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    MEMORY_BASIC_INFORMATION page;
    DWORD old;
    if (!VirtualQuery(slot, &page, sizeof page) ||
        !VirtualProtect(slot, sizeof *slot,
                        page.Protect & runnable ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &old))
        return false;
    *slot = function;
    VirtualProtect(slot, sizeof *slot, old, &old);
    return true;
}

static bool replace_from(HMODULE module, const IMAGE_IMPORT_DESCRIPTOR *library,
                         cltape_import_chooser *choose)
{
    const ULONGLONG *names =
        library->OriginalFirstThunk ? at(module, library->OriginalFirstThunk) : NULL;
    cltape_any_function *slots = at(module, library->FirstThunk);
    for (size_t i = 0; slots[i]; i++) {
        const IMAGE_IMPORT_BY_NAME *entry =
            names && !IMAGE_SNAP_BY_ORDINAL64(names[i]) ? at(module, names[i]) : NULL;
        cltape_any_function chosen = choose(module, entry ? entry->Name : NULL, slots[i]);
        if (chosen && !overwrite(&slots[i], chosen))
            return false;
    }
    return true;
}

bool cltape_imports_replace(HMODULE module, const char *library, cltape_import_chooser *choose)
{
    for (const IMAGE_IMPORT_DESCRIPTOR *entry = first_library(module); entry && entry->Name;
         entry++)
        if (_stricmp(at(module, entry->Name), library) == 0 && !replace_from(module, entry, choose))
            return false;
    return true;
}
