/* What the tests of safety share. */
#pragma once

#include "tests/harness/harness.h"

/* For command lines: a golden trace. */
#define GOLDEN(name) "\"$SOURCES\"/../traces/format-1/" name ".cltape"

/* Makes a system call fail in this test, and in all that it starts. */
void make_fail(const char *system_call, int failure);

/* Goes before a command so that files' modes bind it, even as root. */
const char *without_privileges(void);

/* Goes before a command to cap its memory at 1 GiB, unless a sanitizer needs more. */
const char *with_little_memory(void);
