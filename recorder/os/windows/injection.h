/* Gets the stand-in into a process that has not begun to run. */
#pragma once

#include "recorder/os/windows/pipe.h"

#define CLTAPE_ONLY_THE_LAYER "it is recorded only if its OpenCL loader has layers"

/* Returns true if the process is going to try loading the library. Each step that fails gives a
 * warning, and none resumes or harms the process. */
bool cltape_inject(HANDLE process, HANDLE first_thread, const wchar_t *library,
                   void (*warn)(const struct cltape_pipe_message *warning));
