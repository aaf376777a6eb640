/* Arms both ways into a program: the loader's layer list, and a stand-in for the loader. */
#pragma once

#include "format/base/error.h"
#include "recorder/os/os.h"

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

/* Lets a process that waits to be accepted go on, and notes the reason. */
void cltape_ways_in_refuse(const struct cltape_ways_in *ways, struct cltape_os_greeting greeting,
                           const char *reason);

/* Passes on why processes ran unrecorded, and deletes those notes. `take` may be NULL. */
void cltape_ways_in_take_notes(const struct cltape_ways_in *ways,
                               void (*take)(void *context, long process, const char *reason),
                               void *context);

void cltape_ways_in_release(const struct cltape_ways_in *ways);
