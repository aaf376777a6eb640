/* Turns recorded build options into clang's arguments. A trace is not trusted, and a vendor's
 * options mean nothing to clang, so only those on a short list are passed on. */
#pragma once

#include "model/programs/inspector_request.h"

#include <glib.h>

struct cltape_clang_options {
    const char *standard;    /* a -cl-std= option, or NULL if the driver chose */
    GPtrArray *language;     /* the other -cl- options */
    GPtrArray *preprocessor; /* macros, and paths within the include root */
};

struct cltape_clang_options cltape_clang_options_read(const struct cltape_value *unit,
                                                      const char *root);
void cltape_clang_options_release(struct cltape_clang_options *options);
