#include "recorder/os/windows/injection.h"

#include <winternl.h>

/* QueueUserAPC would pass our activation context along, which means nothing in another process. */
NTSYSAPI NTSTATUS NTAPI NtQueueApcThread(HANDLE thread, cltape_any_function function, void *first,
                                         void *second, void *third);

enum {
    HELPER_TIMEOUT_MS = 30 * 1000
};

/* LoadLibraryW is at the same address in every process. */
static cltape_any_function load_library(void)
{
    return cltape_export_of(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
}

static void *copy_into(HANDLE process, const wchar_t *text)
{
    size_t size = (wcslen(text) + 1) * sizeof *text;
    void *copy = VirtualAllocEx(process, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return copy && WriteProcessMemory(process, copy, text, size, NULL) ? copy : NULL;
}

static bool load_on_first_thread(HANDLE thread, void *path)
{
    NTSTATUS status = NtQueueApcThread(thread, load_library(), path, NULL, NULL);
    SetLastError(RtlNtStatusToDosError(status));
    return NT_SUCCESS(status);
}

static bool load_on_helper_thread(HANDLE process, void *path)
{
    HANDLE helper =
        CreateRemoteThread(process, NULL, 0, (LPTHREAD_START_ROUTINE)load_library(), path, 0, NULL);
    if (helper) {
        WaitForSingleObject(helper, HELPER_TIMEOUT_MS);
        CloseHandle(helper);
    }
    return helper;
}

/* Returns why the library cannot be loaded into the process, or NULL. Only Windows 11 can be asked
 * for the machine type. */
static const char *obstacle_in(HANDLE process)
{
    const PROCESS_INFORMATION_CLASS machine_type = 9;
    typedef BOOL WINAPI ask_function(HANDLE, PROCESS_INFORMATION_CLASS, void *, DWORD);
    ask_function *ask = (ask_function *)cltape_export_of(GetModuleHandleW(L"kernel32.dll"),
                                                         "GetProcessInformation");
    USHORT machine[4];
    BOOL is_32_bit;
    PROCESS_MITIGATION_BINARY_SIGNATURE_POLICY policy = {0};
    if (IsWow64Process(process, &is_32_bit) && is_32_bit)
        return "is a 32-bit program";
    if (ask && ask(process, machine_type, machine, sizeof machine) &&
        machine[0] != IMAGE_FILE_MACHINE_AMD64)
        return "is no x86-64 program";
    GetProcessMitigationPolicy(process, ProcessSignaturePolicy, &policy, sizeof policy);
    return policy.MicrosoftSignedOnly || policy.StoreSignedOnly
               ? "takes only libraries that Microsoft has signed"
               : NULL;
}

#define WARN(failure, consequence)                                                               \
    do {                                                                                         \
        struct cltape_pipe_message warning = cltape_pipe_warning(process, failure, consequence); \
        warn(&warning);                                                                          \
    } while (0)

/* A process's libraries start on whichever thread runs first, and some take that for the main one.
 * So the first thread loads the stand-in itself, just before the program's entry point, if it can.
 */
bool cltape_inject(HANDLE process, HANDLE first_thread, const wchar_t *library,
                   void (*warn)(const struct cltape_pipe_message *warning))
{
    const char *obstacle = obstacle_in(process);
    if (obstacle) {
        SetLastError(ERROR_SUCCESS);
        WARN(obstacle, "it is not recorded");
        return false;
    }
    void *path = copy_into(process, library);
    if (!path) {
        WARN("could not be given the stand-in OpenCL.dll", CLTAPE_ONLY_THE_LAYER);
        return false;
    }
    if (load_on_first_thread(first_thread, path))
        return true;
    WARN("could not load the stand-in on its first thread", "a helper thread is tried");
    if (load_on_helper_thread(process, path))
        return true;
    WARN("could not be given a helper thread", CLTAPE_ONLY_THE_LAYER);
    return false;
}
