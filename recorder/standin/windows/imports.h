/* A loaded module's table of the functions that it takes from others. */
#pragma once

#include "recorder/os/windows/native.h"

#include <stdbool.h>

/* Returns the function that is to replace an import, or NULL to keep it. `name` is NULL for an
 * import by number. */
typedef cltape_any_function cltape_import_chooser(HMODULE importer, const char *name,
                                                  cltape_any_function present);

/* Calls `choose` for each of the module's imports from `library`. Returns false, with GetLastError
 * set, if the table cannot be changed. */
bool cltape_imports_replace(HMODULE module, const char *library, cltape_import_chooser *choose);
