/* Makes untrusted text safe for the places where it goes in a C program. Free the texts that these
 * functions return. */
#pragma once

#include <glib.h>

char *cltape_c_string(const char *text);  /* with its quotes */
char *cltape_c_comment(const char *text); /* the inside of one */

/* Returns the start of an identifier: lower-case letters, digits and single underscores. It may be
 * empty. With a word after it, it is neither a keyword nor a name from the OpenCL headers. */
char *cltape_c_stem(const char *text);

/* Appends a statement, indented, and broken after commas where it is too long for a line. */
void cltape_c_put_statement(GString *out, const char *statement);
