#include "recorder/os/windows/injection.h"

#define ONLY_THE_LAYER "it is recorded only if its OpenCL loader has layers"

enum {
    HELPER_PATIENCE_MS = 30 * 1000
};

/* It is at the same address in every process. */
static cltape_any_function load_library(void)
{
    return (cltape_any_function)GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
}

static void *copy_into(HANDLE process, const wchar_t *text)
{
    size_t size = (wcslen(text) + 1) * sizeof *text;
    void *copy = VirtualAllocEx(process, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return copy && WriteProcessMemory(process, copy, text, size, NULL) ? copy : NULL;
}

static bool load_on_helper_thread(HANDLE process, void *path)
{
    HANDLE helper =
        CreateRemoteThread(process, NULL, 0, (LPTHREAD_START_ROUTINE)load_library(), path, 0, NULL);
    if (helper) {
        WaitForSingleObject(helper, HELPER_PATIENCE_MS);
        CloseHandle(helper);
    }
    return helper;
}

#define WARN(failure, consequence)                                                               \
    do {                                                                                         \
        struct cltape_pipe_message warning = cltape_pipe_warning(process, failure, consequence); \
        warn(&warning);                                                                          \
    } while (0)

/* A process's libraries start on whichever thread runs first, and some take that for the main one.
 * So the first thread loads the stand-in itself, just before the program's entry point, if it can.
 */
void cltape_inject(HANDLE process, HANDLE first_thread, const wchar_t *library,
                   void (*warn)(const struct cltape_pipe_message *warning))
{
    BOOL is_32_bit = FALSE;
    if (IsWow64Process(process, &is_32_bit) && is_32_bit) {
        SetLastError(ERROR_SUCCESS);
        WARN("is a 32-bit program", "it is not recorded; record its 64-bit version");
        return;
    }
    void *path = copy_into(process, library);
    if (!path) {
        WARN("could not be given the stand-in OpenCL.dll", ONLY_THE_LAYER);
        return;
    }
    if (QueueUserAPC((PAPCFUNC)load_library(), first_thread, (ULONG_PTR)path))
        return;
    WARN("could not load the stand-in on its first thread", "a helper thread is tried");
    if (!load_on_helper_thread(process, path))
        WARN("could not be given a helper thread", ONLY_THE_LAYER);
}
