/* What the quirks layer asks of the system's dynamic linker. */
#pragma once

#include "format/api/api.h"
#include "format/base/error.h"

/* Returns the path of a file, relative to the folder of the library that this code is in; or NULL.
 * Free it with free. */
char *cltape_live_path(const char *name);

/* Loads a library for good, and returns one of its functions or NULL. What it depends on may lie
 * beside it. */
cltape_entry_point cltape_live_load(const char *path, const char *function,
                                    struct cltape_error *error);

/* Returns a function of the recorder's layer, or NULL if that is not loaded. */
cltape_entry_point cltape_live_find_in_recorder(const char *function);

/* Keeps the library with this function from being unloaded. */
void cltape_live_pin(cltape_entry_point function);
