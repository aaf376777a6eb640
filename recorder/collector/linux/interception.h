/* Sets up the two ways of intercepting a program's calls: the loader's list of layers, and a
 * stand-in for the loader. Both libraries are linked into a private folder, which also holds the
 * collector's pipe. */
#pragma once

#include "format/base/error.h"
#include "recorder/os/os.h"

struct cltape_interception {
    char folder[256]; /* private and temporary; see CLTAPE_COLLECTOR_PIPE */
    bool has_loader;
};

bool cltape_interception_init(struct cltape_interception *interception, const char *library_folder,
                              struct cltape_error *error);

/* Sets the variables in this process, which is about to become the program. */
void cltape_interception_set_variables(const struct cltape_interception *interception);

/* Opens the collector's end of the pipe. Returns -1 on failure. */
int cltape_interception_listen(const struct cltape_interception *interception);

/* Lets a process that waits to be accepted go on, and notes what failed with which errno. */
void cltape_interception_refuse(const struct cltape_interception *interception,
                                struct cltape_os_greeting greeting, const char *failure, int error);

/* Passes on why processes ran unrecorded, and deletes those notes. `take` may be NULL. */
void cltape_interception_take_notes(const struct cltape_interception *interception,
                                    void (*take)(void *context, long process, const char *reason),
                                    void *context);

void cltape_interception_release(const struct cltape_interception *interception);
