/* Text that comes from outside: files that people write, and what a trace or a driver says. */
#pragma once

#include "format/base/error.h"

#include <glib.h>

/* Returns a file's text as UTF-8, from any encoding that a Windows editor saves, or NULL with the
 * error set. Free it. */
char *cltape_text_file_read(const char *path, struct cltape_error *error);

/* Returns a text with plain signs for those that a word processor puts in: curly quotes, dashes,
 * special spaces and the like. Free it. */
char *cltape_text_plain(const char *text);

/* Orders an array of texts, for qsort and its kin. */
int cltape_compare_texts(const void *first, const void *second);

/* Text from a trace or a driver must not steer the terminal. */
/* Returns the bytes as valid UTF-8, with control characters other than newline and tab spelled out.
 * A `size` of -1 goes up to the NUL. Free it. */
char *cltape_escape_controls(const char *bytes, gssize size);

/* Returns the text, quoted if a shell would need that. Free it. */
char *cltape_shell_word(const char *text);

/* Gives the two arguments of a format such as "%u kernel%s". */
#define COUNTED(count) (count), (count) == 1 ? "" : "s"
