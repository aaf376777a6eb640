/* Windows has stopped at the stand-in because one of that name is loaded, so its search is made
 * here. */
#include "recorder/standin/standin.h"

#include "recorder/os/os.h"
#include "recorder/os/windows/native.h"
#include "recorder/standin/windows/loader.h"

#include <wchar.h>
#include <winternl.h>

/* Windows tells libraries of the process's end in the reverse of the order in which they started,
 * through the entry points in its list of modules. The loader's is replaced there by one that keeps
 * that message back until the stand-in gets it. */

typedef BOOL WINAPI entry_point(HINSTANCE module, DWORD reason, void *is_process_ending);

/* LDR_DATA_TABLE_ENTRY begins so; the headers hide its entry point. */
struct module_entry {
    LIST_ENTRY links[3];
    HMODULE module;
    entry_point *entry_point;
};

static entry_point *loaders_entry_point;
static HINSTANCE loader_to_end;
static void *ending;

static BOOL WINAPI pass_on_all_but_the_end(HINSTANCE module, DWORD reason, void *is_process_ending)
{
    if (reason != DLL_PROCESS_DETACH)
        return loaders_entry_point(module, reason, is_process_ending);
    loader_to_end = module;
    ending = is_process_ending;
    return TRUE;
}

static void delay_finalisation(void *loader)
{
    typedef NTSTATUS NTAPI find_function(void *address, struct module_entry **entry);
    find_function *find = (find_function *)cltape_native("LdrFindEntryForAddress");
    struct module_entry *entry;
    if (find && NT_SUCCESS(find(loader, &entry)) && entry->module == loader && entry->entry_point) {
        loaders_entry_point = entry->entry_point;
        entry->entry_point = pass_on_all_but_the_end;
    }
}

__attribute__((destructor)) static void finalise_loader(void)
{
    if (loader_to_end)
        loaders_entry_point(loader_to_end, DLL_PROCESS_DETACH, ending);
}

#define LOADER_FILE L"" CLTAPE_LOADER_FILE

static _Atomic(HMODULE) loader, importer;

static bool is_a_loader(HMODULE module)
{
    struct cltape_wide_path path = {L""};
    GetModuleFileNameW(module, path.text, CLTAPE_LONGEST_PATH);
    const wchar_t *backslash = wcsrchr(path.text, L'\\');
    return backslash && _wcsicmp(backslash + 1, LOADER_FILE) == 0 &&
           !cltape_export_of(module, CLTAPE_STANDIN_MARK);
}

void cltape_loader_consider(HMODULE module)
{
    HMODULE none = NULL, pinned;
    if (module && !loader && is_a_loader(module) &&
        atomic_compare_exchange_strong(&loader, &none, module))
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                           (const void *)module, &pinned);
}

HMODULE cltape_loader_found(void)
{
    return loader;
}

void cltape_loader_note_importer(HMODULE module)
{
    importer = importer ? importer : module;
}

static void try_file(const wchar_t *path)
{
    static atomic_flag has_opened_one = ATOMIC_FLAG_INIT;
    if (loader || GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES ||
        GetModuleHandleW(path) == cltape_own_module())
        return;
    HMODULE module = LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    cltape_loader_consider(module);
    if (module && module == loader && !atomic_flag_test_and_set(&has_opened_one))
        delay_finalisation(module);
}

/* NULL stands for the working directory and PATH. */
static void try_folder(const wchar_t *folder)
{
    struct cltape_wide_path path = {L""};
    if (SearchPathW(folder, LOADER_FILE, NULL, CLTAPE_LONGEST_PATH, path.text, NULL))
        try_file(path.text);
}

void *cltape_libraries_open_loader(void)
{
    struct cltape_wide_path folder;
    if (loader)
        return loader;
    try_file(cltape_path_beside_module(importer, LOADER_FILE).text);
    try_file(cltape_path_beside_module(NULL, LOADER_FILE).text);
    if (!loader && GetDllDirectoryW(CLTAPE_LONGEST_PATH, folder.text))
        try_folder(folder.text);
    if (!loader && GetSystemDirectoryW(folder.text, CLTAPE_LONGEST_PATH))
        try_folder(folder.text);
    if (!loader)
        try_folder(NULL);
    return loader;
}

void *cltape_libraries_open_quirks(void)
{
    wchar_t list[4 * CLTAPE_LONGEST_PATH] = L"";
    GetEnvironmentVariableW(L"OPENCL_LAYERS", list, CLTAPE_COUNT_OF(list));
    wchar_t *name = wcsstr(list, L"" CLTAPE_QUIRKS_FILE);
    if (!name)
        return NULL;
    name[strlen(CLTAPE_QUIRKS_FILE)] = L'\0';
    const wchar_t *separator = wcsrchr(list, L';');
    return LoadLibraryW(separator ? separator + 1 : list);
}

void *cltape_libraries_open_layer(void)
{
    return LoadLibraryW(cltape_path_beside_module(cltape_own_module(), L"" CLTAPE_LAYER_FILE).text);
}

cltape_entry_point cltape_libraries_find(void *library, const char *name)
{
    return cltape_export_of(library, name);
}
