/* Between the project's UTF-8 and Windows's UTF-16. Free the results; NULL means no memory. */
#pragma once

#include <windows.h>

wchar_t *cltape_widen(const char *text);
char *cltape_narrow(const wchar_t *text);

struct cltape_windows_error {
    char text[256];
};

/* What GetLastError means, as a phrase. */
struct cltape_windows_error cltape_last_error(void);
