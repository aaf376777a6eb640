/* Sets up the two ways of intercepting a program's calls: a temporary folder with the layer and the
 * stand-in, and the variable that names the layer. */
#pragma once

#include "format/base/error.h"
#include "recorder/os/windows/native.h"

struct cltape_interception {
    struct cltape_wide_path folder; /* with its last backslash */
    struct cltape_wide_path stand_in, layer;
};

/* Sets the variable in this process, for the program to inherit. */
bool cltape_interception_init(struct cltape_interception *interception, const char *library_folder,
                              struct cltape_error *error);
void cltape_interception_release(const struct cltape_interception *interception);
