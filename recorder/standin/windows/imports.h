/* A loaded module's table of the functions that it takes from others. */
#pragma once

#include "recorder/os/windows/native.h"

#include <stdbool.h>

/* What is to take the place of an import, or NULL. `name` is NULL for one that goes by number. */
typedef cltape_any_function cltape_import_chooser(HMODULE importer, const char *name,
                                                  cltape_any_function present);

/* Offers each import from that library. False, with GetLastError, if the table cannot be changed.
 */
bool cltape_imports_replace(HMODULE module, const char *library, cltape_import_chooser *choose);
