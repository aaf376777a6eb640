/* Reads text files that people write, such as rules and expectations. */
#pragma once

#include "format/base/error.h"

/* Returns a file's text as UTF-8, from any encoding that a Windows editor saves, or NULL with the
 * error set. Free it. */
char *cltape_text_file_read(const char *path, struct cltape_error *error);

/* Returns a text with plain signs for those that a word processor puts in: curly quotes, dashes,
 * special spaces and the like. Free it. */
char *cltape_text_plain(const char *text);
