/* INI files as people save them, with errors that give the file and the line. GLib's reader
 * would merge repeated keys and headings, and inih cuts long lines and ends a value at a semicolon.
 */
#pragma once

#include "format/base/error.h"

/* What the parser calls at a heading, at a key, and at the end of a section. A handler's error
 * leaves out the file and line, which the parser adds. */
struct cltape_ini_handlers {
    const char *heading; /* an example, for messages */
    bool (*begin)(void *context, const char *name, int line, struct cltape_error *error);
    bool (*take)(void *context, const char *key, const char *value, int line,
                 struct cltape_error *error);
    bool (*end)(void *context, struct cltape_error *error);
};

/* Returns a file's lines as UTF-8, or NULL with the error set. Free them with g_strfreev. */
char **cltape_ini_lines(const char *path, struct cltape_error *error);

/* Passes the lines to the handlers, and stops at the first error. Comments after a value are left
 * to the handlers, since some values are code. */
bool cltape_ini_parse(char *const *lines, const char *path,
                      const struct cltape_ini_handlers *handlers, void *context,
                      struct cltape_error *error);
