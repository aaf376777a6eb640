/* INI files as people save them, with errors that give the file and the line. GLib's reader
 * would merge repeated keys and headings, and inih cuts long lines and ends a value at a semicolon.
 */
#pragma once

#include "format/base/error.h"

/* Each handler says what is wrong without the place. */
struct cltape_ini_handlers {
    const char *heading; /* an example, for messages */
    bool (*begin)(void *context, const char *name, int line, struct cltape_error *error);
    bool (*take)(void *context, const char *key, const char *value, int line,
                 struct cltape_error *error);
    bool (*end)(void *context, struct cltape_error *error);
};

/* Free them with g_strfreev. Lines are counted from 1. */
char **cltape_ini_lines(const char *path, struct cltape_error *error);

/* Comments after a value are left to the handlers, since some values are code. */
bool cltape_ini_parse(char *const *lines, const char *path,
                      const struct cltape_ini_handlers *handlers, void *context,
                      struct cltape_error *error);
