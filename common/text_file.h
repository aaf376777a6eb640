/* Files that people write. */
#pragma once

#include "format/base/error.h"

/* As UTF-8, from any encoding that a Windows editor saves. Free it. */
char *cltape_text_file_read(const char *path, struct cltape_error *error);

/* A text with the plain signs for those that a word processor puts in: curly quotes, dashes,
 * special spaces and the like. Free it. */
char *cltape_text_plain(const char *text);
