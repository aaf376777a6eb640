#include "recorder/os/windows/pipe.h"

#include "format/base/windows/wide.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TIMEOUT_MS = 30 * 1000
};

struct cltape_wide_path cltape_pipe_name(const wchar_t *folder)
{
    struct cltape_wide_path name;
    int end = (int)wcslen(folder) - 1, start = end;
    while (start > 0 && folder[start - 1] != L'\\')
        start--;
    swprintf(name.text, CLTAPE_LONGEST_PATH, L"\\\\.\\pipe\\%.*ls", end - start, folder + start);
    return name;
}

/* Another process may take the pipe between its coming free and our opening it. */
DWORD cltape_pipe_send(const struct cltape_pipe_message *message)
{
    struct cltape_wide_path name =
        cltape_pipe_name(cltape_path_beside_module(cltape_own_module(), L"").text);
    DWORD collector = 0, size;
    while (!CallNamedPipeW(name.text, (void *)message, sizeof *message, &collector,
                           sizeof collector, &size, TIMEOUT_MS) &&
           GetLastError() == ERROR_PIPE_BUSY)
        continue;
    return collector;
}

struct cltape_pipe_message cltape_pipe_warning(HANDLE process, const char *failure,
                                               const char *consequence)
{
    struct cltape_pipe_message message = {.subject = CLTAPE_PIPE_WARNING};
    DWORD error = GetLastError(), length = CLTAPE_LONGEST_PATH;
    snprintf(message.warning, sizeof message.warning, "%s%s%s%s, so %s", failure, error ? " (" : "",
             error ? cltape_last_error().text : "", error ? ")" : "", consequence);
    struct cltape_wide_path path = {L"a program"};
    QueryFullProcessImageNameW(process, 0, path.text, &length);
    const wchar_t *backslash = wcsrchr(path.text, L'\\');
    char *name = cltape_narrow(backslash ? backslash + 1 : path.text);
    snprintf(message.program, sizeof message.program, "%s", name ? name : "");
    free(name);
    return message;
}
