/* Build options by which a trace could make a compiler load a library, run a program or write a
 * file. They are kept from the driver with or without a sandbox. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CLTAPE_UNSAFE_OPTION_RISK "could load a library or write a file"

bool cltape_options_are_unsafe(const char *options);

/* Takes the unsafe options out and returns them, or NULL if there are none. The caller frees it. */
char *cltape_unsafe_options_remove(GString *options);
