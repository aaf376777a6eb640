/* Converts between the project's UTF-8 and Windows's UTF-16. Free the results, which are NULL if
 * memory ran out. */
#pragma once

#include <windows.h>

wchar_t *cltape_widen(const char *text);
char *cltape_narrow(const wchar_t *text);

struct cltape_windows_error {
    char text[256];
};

/* Returns the meaning of GetLastError as a phrase for a message. */
struct cltape_windows_error cltape_last_error(void);
