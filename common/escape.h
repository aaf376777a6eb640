/* Text from a trace or a driver must not steer the terminal. */
#pragma once

#include <glib.h>

/* Returns the bytes as valid UTF-8, with control characters other than newline and tab spelled out.
 * A `size` of -1 goes up to the NUL. Free it. */
char *cltape_escape_controls(const char *bytes, gssize size);
