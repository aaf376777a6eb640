/* A library that imports OpenCL.dll. With PLUGIN_IS_EAGER set, it makes its context while it
 * starts. With PLUGIN_IS_FATAL, no library after it hears of the process's end. */
#include "tests/windows/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

__declspec(dllexport) unsigned plugin_compute(void);
__declspec(dllexport) DWORD plugin_starting_thread(void);

static struct rig rig;
static DWORD starting_thread;

__attribute__((constructor)) static void start(void)
{
    USED_FUNCTIONS(TAKE_IMPORT)
    starting_thread = GetCurrentThreadId();
    if (getenv("PLUGIN_IS_EAGER"))
        rig = rig_open(NULL, NULL);
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *unused);

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *unused)
{
    (void)module, (void)unused;
    if (rig.queue && (reason == DLL_THREAD_DETACH || reason == DLL_PROCESS_DETACH) &&
        cl.clFinish(rig.queue) != CL_SUCCESS)
        fclose(fopen("refused", "w"));
    if (reason == DLL_PROCESS_DETACH && getenv("PLUGIN_IS_FATAL"))
        TerminateProcess(GetCurrentProcess(), 0);
    return TRUE;
}

unsigned plugin_compute(void)
{
    rig = rig.queue ? rig : rig_open(NULL, NULL);
    return rig_compute(&rig, 256);
}

DWORD plugin_starting_thread(void)
{
    return starting_thread;
}
