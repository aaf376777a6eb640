/* The stand-in arrives after the program's imports are bound, so it points them at itself. It also
 * takes four of the calls that kernelbase and kernel32 make for every program: loading a library,
 * looking up a function, starting a thread, which may be a new process's first, and exiting. */
#include "recorder/os/windows/injection.h"

#include "recorder/os/windows/native.h"
#include "recorder/standin/standin.h"
#include "recorder/standin/windows/loader.h"

#include <string.h>
#include <winternl.h>

typedef NTSTATUS NTAPI load_function(void *search_path, void *flags, const UNICODE_STRING *name,
                                     HMODULE *module);
/* LdrGetProcedureAddress ignores the last two. */
typedef NTSTATUS NTAPI look_up_function(HMODULE module, const ANSI_STRING *name, ULONG number,
                                        cltape_any_function *function, uintptr_t flags,
                                        void *caller);
typedef NTSTATUS NTAPI resume_function(HANDLE thread, ULONG *count);
typedef void NTAPI exit_function(NTSTATUS status);
typedef NTSTATUS NTAPI register_function(ULONG flags, cltape_any_function callback, void *context,
                                         void **cookie);

static HMODULE self;
static load_function *system_load;
static look_up_function *system_look_up, *system_look_up_for_caller;
static resume_function *system_resume;
static exit_function *system_exit;
static DWORD following_slot;

/* Returns the function that is to replace an import, or NULL to keep it. `name` is NULL for an
 * import by number. */
typedef cltape_any_function import_chooser(HMODULE importer, const char *name,
                                           cltape_any_function present);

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
                         import_chooser *choose)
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

/* Calls `choose` for each of the module's imports from `library`. Returns false, with GetLastError
 * set, if the table cannot be changed. */
static bool imports_replace(HMODULE module, const char *library, import_chooser *choose)
{
    for (const IMAGE_IMPORT_DESCRIPTOR *entry = first_library(module); entry && entry->Name;
         entry++)
        if (_stricmp(at(module, entry->Name), library) == 0 && !replace_from(module, entry, choose))
            return false;
    return true;
}

static void send_warning(const struct cltape_pipe_message *warning)
{
    cltape_pipe_send(warning);
}

static void warn(const char *failure, const char *consequence)
{
    struct cltape_pipe_message warning =
        cltape_pipe_warning(GetCurrentProcess(), failure, consequence);
    send_warning(&warning);
}

/* Returns the stand-in's function for one of the loader's, and NULL for any other. Without a name,
 * the function is recognised by its address. */
static cltape_any_function stand_in_for(const char *name, cltape_any_function function)
{
    HMODULE loader = cltape_loader_found();
    for (size_t id = 0; !name && id < CLTAPE_SLOT_COUNT; id++)
        if (cltape_export_of(loader, cltape_functions[id].name) == function)
            name = cltape_functions[id].name;
    return name && cltape_export_of(loader, name) == function ? cltape_export_of(self, name) : NULL;
}

static cltape_any_function choose_stand_in(HMODULE importer, const char *name,
                                           cltape_any_function present)
{
    cltape_loader_note_importer(importer);
    return stand_in_for(name, present);
}

/* A trace of only some modules' calls would not replay. */
static void redirect(HMODULE module)
{
    if (imports_replace(module, CLTAPE_LOADER_FILE, choose_stand_in))
        return;
    warn("could not have its OpenCL imports redirected", CLTAPE_ONLY_THE_LAYER);
    cltape_standin_stop_recording();
}

/* Returns the address, in that process, of its environment block, or NULL. */
static PEB *block_of(HANDLE process)
{
    PROCESS_BASIC_INFORMATION basics = {0};
    NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL);
    return basics.PebBaseAddress;
}

/* Nothing is loaded or unloaded while a library starts. */
static void visit_loaded_modules(void (*visit)(HMODULE module))
{
    LIST_ENTRY *list = &block_of(GetCurrentProcess())->Ldr->InMemoryOrderModuleList;
    for (LIST_ENTRY *link = list->Flink; link != list; link = link->Flink)
        visit(CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks)->DllBase);
}

struct notification {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    HMODULE module;
};

/* Windows calls this after it has bound a module's imports, and before the module starts. */
static void CALLBACK notice_module(ULONG reason, const struct notification *notification,
                                   void *unused)
{
    const ULONG loaded = 1;
    (void)unused;
    if (reason != loaded)
        return;
    cltape_loader_consider(notification->module);
    redirect(notification->module);
}

/* No load succeeds that would have failed without the stand-in. */
static NTSTATUS NTAPI load(void *search_path, void *flags, const UNICODE_STRING *name,
                           HMODULE *module)
{
    NTSTATUS status = system_load(search_path, flags, name, module);
    if (!NT_SUCCESS(status) || *module != self || cltape_libraries_open_loader())
        return status;
    *module = NULL;
    return (NTSTATUS)STATUS_DLL_NOT_FOUND;
}

/* Whether the program looks in the stand-in or in the loader, it finds only the functions that the
 * loader has, and gets the stand-in's versions. */
static NTSTATUS look_up_with(look_up_function *system, HMODULE module, const ANSI_STRING *name,
                             ULONG number, cltape_any_function *function, uintptr_t flags,
                             void *caller)
{
    HMODULE loader = module == self ? cltape_libraries_open_loader() : cltape_loader_found();
    module = module == self && loader ? loader : module;
    NTSTATUS status = system(module, name, number, function, flags, caller);
    cltape_any_function own = NT_SUCCESS(status) && module == loader
                                  ? stand_in_for(name ? name->Buffer : NULL, *function)
                                  : NULL;
    if (own)
        *function = own;
    return status;
}

static NTSTATUS NTAPI look_up(HMODULE module, const ANSI_STRING *name, ULONG number,
                              cltape_any_function *function)
{
    return look_up_with(system_look_up, module, name, number, function, 0, NULL);
}

static NTSTATUS NTAPI look_up_for_caller(HMODULE module, const ANSI_STRING *name, ULONG number,
                                         cltape_any_function *function, uintptr_t flags,
                                         void *caller)
{
    return look_up_with(system_look_up_for_caller, module, name, number, function, flags, caller);
}

/* A process gets its list of modules when its first thread runs. */
static bool has_begun(HANDLE process)
{
    const PEB *block = block_of(process);
    void *modules = NULL;
    return block && ReadProcessMemory(process, &block->Ldr, &modules, sizeof modules, NULL) &&
           modules;
}

static void follow(HANDLE thread)
{
    const DWORD rights = PROCESS_QUERY_INFORMATION | PROCESS_VM_OPERATION | PROCESS_VM_READ |
                         PROCESS_VM_WRITE | PROCESS_CREATE_THREAD;
    DWORD id = GetProcessIdOfThread(thread);
    HANDLE process = id != GetCurrentProcessId() ? OpenProcess(rights, FALSE, id) : NULL;
    if (!process)
        return;
    struct cltape_wide_path own = {L""};
    GetModuleFileNameW(self, own.text, CLTAPE_LONGEST_PATH);
    if (!has_begun(process))
        cltape_inject(process, thread, own.text, send_warning);
    CloseHandle(process);
}

/* A helper thread's start comes through here too. */
static NTSTATUS NTAPI resume(HANDLE thread, ULONG *count)
{
    DWORD programs_error = GetLastError();
    if (!TlsGetValue(following_slot)) {
        TlsSetValue(following_slot, thread);
        follow(thread);
        TlsSetValue(following_slot, NULL);
    }
    SetLastError(programs_error);
    return system_resume(thread, count);
}

/* The process may be gone before the layer is told of its end. Windows ends it at once if a library
 * then needs a lock that a stopped thread held. Wine stops threads with SIGQUIT, which kills the
 * process if two arrive while a driver's LLVM has its one-shot handler for that signal in place. */
static void NTAPI exit_process(NTSTATUS status)
{
    cltape_any_function note_exit =
        cltape_export_of(GetModuleHandleW(L"" CLTAPE_LAYER_FILE), "cltape_layer_note_exit");
    if (note_exit)
        note_exit();
    system_exit(status);
}

static cltape_any_function choose_hook(HMODULE importer, const char *name,
                                       cltape_any_function present)
{
    const struct {
        const char *name;
        cltape_any_function hook;
        void *system;
    } hooks[] = {
        {"LdrLoadDll", (cltape_any_function)load, &system_load},
        {"LdrGetProcedureAddress", (cltape_any_function)look_up, &system_look_up},
        {"LdrGetProcedureAddressForCaller", (cltape_any_function)look_up_for_caller,
         &system_look_up_for_caller},
        {"NtResumeThread", (cltape_any_function)resume, &system_resume},
        {"RtlExitUserProcess", (cltape_any_function)exit_process, &system_exit},
    };
    (void)importer;
    for (size_t i = 0; name && i < CLTAPE_COUNT_OF(hooks); i++)
        if (strcmp(name, hooks[i].name) == 0) {
            memcpy(hooks[i].system, &present, sizeof present);
            return hooks[i].hook;
        }
    return NULL;
}

__attribute__((constructor)) static void take_over(void)
{
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&self, &self);
    following_slot = TlsAlloc();
    cltape_pipe_send(&(struct cltape_pipe_message){.subject = CLTAPE_PIPE_ARRIVAL});
    visit_loaded_modules(cltape_loader_consider);
    visit_loaded_modules(redirect);
    void *cookie;
    ((register_function *)cltape_native("LdrRegisterDllNotification"))(
        0, (cltape_any_function)notice_module, NULL, &cookie);
    SetLastError(ERROR_SUCCESS);
    if (!imports_replace(GetModuleHandleW(L"kernelbase.dll"), "ntdll.dll", choose_hook) ||
        !imports_replace(GetModuleHandleW(L"kernel32.dll"), "ntdll.dll", choose_hook) ||
        !system_resume || !(system_look_up || system_look_up_for_caller))
        warn("could not have its system imports redirected",
             "its children, and an OpenCL.dll that it opens by its full path, are recorded only if "
             "that loader has layers");
}
