/* Runs a program other than a driver as a worker: a compiler, say, on code from a trace. It starts
 * in the worker's scratch folder, with hardly any variables, and what it prints is not shown. */
#pragma once

#include "replayer/targets/worker.h"

enum {
    CLTAPE_CANNOT_START = 127 /* also the dynamic loader's status, if a library is missing */
};

struct cltape_subprocess {
    char **argv;    /* the first is the program's absolute path */
    char **helpers; /* the paths of the programs that it runs in turn; or NULL */
    struct {
        const char *name; /* or NULL */
        GBytes *bytes;
    } files[3];        /* are put into its folder */
    bool keeps_errors; /* its standard error counts as printed */
    bool is_unconfined;
    double seconds; /* or 0 for no limit */
};

/* The worker's shared block is a struct cltape_error, which says why if the program never ran. */
struct cltape_worker *cltape_subprocess_start(const struct cltape_subprocess *subprocess,
                                              struct cltape_error *error);

/* Returns what the program printed if its status is 0, and otherwise NULL. Free it. */
char *cltape_subprocess_run(const struct cltape_subprocess *subprocess);

/* Returns the path of one of LLVM's programs, or NULL. LLVM reads no bitcode that is newer than
 * itself, so the inspector's own version is preferred. Free it. */
char *cltape_llvm_program_find(const char *name);
