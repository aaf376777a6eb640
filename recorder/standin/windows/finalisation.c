/* Windows tells libraries of the process's end in the reverse of the order in which they started,
 * through the entry points in its list of modules. The loader's is replaced there by one that keeps
 * that message back until the stand-in gets it. */
#include "recorder/standin/standin.h"

#include "recorder/os/windows/native.h"

#include <winternl.h>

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

void cltape_finalisation_take_over(void *loader)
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
