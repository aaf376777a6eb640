/* A temporary folder with the two libraries, and the variable that names the layer. */
#pragma once

#include "format/base/error.h"
#include "recorder/os/windows/native.h"

struct cltape_ways_in {
    struct cltape_wide_path folder; /* with its last backslash */
    struct cltape_wide_path stand_in, layer;
};

/* Sets the variable in this process, for the program to inherit. */
bool cltape_ways_in_init(struct cltape_ways_in *ways, const char *library_folder,
                         struct cltape_error *error);
void cltape_ways_in_release(const struct cltape_ways_in *ways);
