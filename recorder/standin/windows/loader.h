/* The real loader: the first OpenCL.dll in the process that is no stand-in. */
#pragma once

#include <windows.h>

/* Makes the module that one, if it is a loader and there is none yet. */
void cltape_loader_adopt(HMODULE module);

/* NULL if there is none yet. */
HMODULE cltape_loader_adopted(void);

/* A module that imports OpenCL.dll may have brought its own. */
void cltape_loader_note_importer(HMODULE module);
