#include "format/base/windows/wide.h"

#include <stdio.h>
#include <stdlib.h>

wchar_t *cltape_widen(const char *text)
{
    int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = calloc((size_t)length + 1, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

char *cltape_narrow(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = calloc((size_t)size + 1, 1);
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

struct cltape_windows_error cltape_last_error(void)
{
    struct cltape_windows_error error;
    DWORD code = GetLastError();
    wchar_t message[sizeof error.text / 2] = L"";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, code, 0, message, ARRAYSIZE(message), NULL);
    while (length && wcschr(L". \r\n", message[length - 1]))
        message[--length] = L'\0';
    char *narrow = cltape_narrow(message);
    snprintf(error.text, sizeof error.text, "%s%serror %lu", narrow ? narrow : "",
             length ? ", " : "", code);
    free(narrow);
    SetLastError(code);
    return error;
}
