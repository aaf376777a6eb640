/* Makes a program's checked code, which model/programs/checked_code.h describes. */
#pragma once

#include "inspector/compile/program.h"

/* Returns it encoded. `prelude` comes before each source. Unref it. */
GBytes *cltape_checked_code_make(const struct cltape_tools *tools,
                                 const struct cltape_value *request, const char *prelude,
                                 struct cltape_error *error);
