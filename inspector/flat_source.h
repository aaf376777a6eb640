/* Makes one text of a program, with no includes and macros, and with only the declarations that
 * its launched kernels need. `minimize --reduce-source` starts from that. */
#pragma once

#include "inspector/compile/program.h"

/* Returns the encoded value that model/programs/inspector_request.h describes. */
GBytes *cltape_flat_source_make(const struct cltape_tools *tools,
                                const struct cltape_value *request, const char *prelude,
                                struct cltape_error *error);
