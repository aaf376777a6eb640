/* loading LIBRARY SCENARIO...: the sample as a program that opens its loader by that name. */
#include "tests/windows/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define LOOK_UP(name) memcpy(&cl.name, &(FARPROC){GetProcAddress(loader, #name)}, sizeof cl.name);

void find_functions(wchar_t ***words)
{
    const wchar_t *name = *(*words)++;
    FreeLibrary(LoadLibraryW(name));
    HMODULE loader = LoadLibraryW(name);
    if (!loader) {
        printf("no OpenCL: error %lu\n", GetLastError());
        exit(EXIT_SUCCESS);
    }
    USED_FUNCTIONS(LOOK_UP)
}
