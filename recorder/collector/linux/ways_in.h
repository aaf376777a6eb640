/* Arms both ways into a program: the loader's layer list, and a stand-in for the loader. */
#pragma once

#include "format/base/error.h"

struct cltape_ways_in {
    char folder[256]; /* private and temporary; see CLTAPE_COLLECTOR_PIPE */
    bool has_loader;
};

bool cltape_ways_in_init(struct cltape_ways_in *ways, const char *library_folder,
                         struct cltape_error *error);

/* Sets the variables in this process, which is about to become the program. */
void cltape_ways_in_arm(const struct cltape_ways_in *ways);

/* The collector's end of the pipe, or -1. */
int cltape_ways_in_listen(const struct cltape_ways_in *ways);

void cltape_ways_in_release(const struct cltape_ways_in *ways);
