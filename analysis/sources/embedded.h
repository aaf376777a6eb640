/* Finds OpenCL C that a file holds for the host's compiler: in raw strings of C++, or in a macro
 * that turns its argument into a string. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the text of each such string, with its lines where the file has them. Strings with no
 * semicolon between them are one. Unref the array. */
GPtrArray *cltape_embedded_code_find(const char *text, bool is_host_code);
