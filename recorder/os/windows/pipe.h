/* The collector's named pipe. It is called after the recording's folder, so no variable that a
 * launcher could clear is needed to find it. */
#pragma once

#include "recorder/os/os.h"
#include "recorder/os/windows/native.h"

/* The collector answers each message with its process id. */
struct cltape_pipe_message {
    enum cltape_pipe_subject {
        CLTAPE_PIPE_GREETING,
        CLTAPE_PIPE_WARNING,
        CLTAPE_PIPE_ARRIVAL, /* of the stand-in in a process */
    } subject;
    struct cltape_os_greeting greeting;
    char program[MAX_PATH];
    char warning[512];
};

/* `folder` ends with a backslash. */
struct cltape_wide_path cltape_pipe_name(const wchar_t *folder);

/* Sends a message to the collector of the folder that this library is in. Returns the answer, or
 * 0. */
DWORD cltape_pipe_send(const struct cltape_pipe_message *message);

/* Composes a warning about a process from what failed, GetLastError and the consequence. */
struct cltape_pipe_message cltape_pipe_warning(HANDLE process, const char *failure,
                                               const char *consequence);
