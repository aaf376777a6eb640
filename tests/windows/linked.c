/* linked SCENARIO...: the sample as a program that imports OpenCL.dll and the plugin. */
#include "tests/windows/work.h"

#include <stdio.h>
#include <windows.h>

__declspec(dllimport) DWORD plugin_starting_thread(void);

void find_functions(wchar_t ***words)
{
    (void)words;
    USED_FUNCTIONS(TAKE_IMPORT)
    if (plugin_starting_thread() != GetCurrentThreadId())
        fputs("the libraries were started on another thread\n", stderr);
}
