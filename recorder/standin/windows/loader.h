/* Tracks the program's real OpenCL.dll. */
#pragma once

#include <windows.h>

/* On Windows, the real loader is the first OpenCL.dll in the process that is not a stand-in. This
 * takes the module as the real loader, if it is a loader and there is none yet. */
void cltape_loader_consider(HMODULE module);

/* Returns the real loader, or NULL if there is none yet. */
HMODULE cltape_loader_found(void);

/* A module that imports OpenCL.dll may have brought its own. */
void cltape_loader_note_importer(HMODULE module);
