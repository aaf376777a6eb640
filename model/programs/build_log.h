/* Finds the errors in a build log, among a driver's progress lines and a compiler's warnings. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct cltape_build_error {
    char *file;         /* as the log has it; "" if the error has no place */
    uint64_t line;      /* or 0 */
    bool is_own_source; /* the file is the driver's name for the program's own source */
    char *message;
    char *source_line; /* if the log shows it; or NULL */
};

/* Returns the errors in their order, as cltape_build_error. If the log marks none as such, it
 * returns all the lines that say something. Unref the array. */
GPtrArray *cltape_build_log_errors(const char *log);

/* Returns the place and the message, as in "line 3: use of undeclared identifier 'x'". Free it. */
char *cltape_build_error_describe(const struct cltape_build_error *error);
