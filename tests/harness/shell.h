/* Running shell command lines. One that overruns its time, or draws a sanitizer's report, fails the
 * test. */
#pragma once

#include "tests/harness/text.h"

#include <sys/types.h>

struct run {
    const char *command;
    pid_t group; /* the process group of all that it starts */
    int status;  /* 128+N after signal N, as in a shell */
    bool signalled;
    const char *out;
    const char *err;
    double seconds, processor_seconds; /* the second does not depend on other tests */
};

const struct run *run(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Runs a command line, which must end with status 0. */
const struct run *run_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* These are the two halves of run(), for a test that acts while the command runs. */
struct run *run_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
const struct run *run_finish(struct run *started);

void wait_for_file(const char *path);

/* Returns the command, its status and its output, for a failure message. */
const char *run_describe(const struct run *finished);

void check_status(const char *place, const struct run *finished, int status);
#define assert_status(finished, status) check_status(HERE, finished, status)
