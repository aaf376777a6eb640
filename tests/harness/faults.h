/* Command lines for the tests of diff, bisect, minimize and export. */
#pragma once

#include "tests/harness/harness.h"

/* A kernel `compute` in which work-item `i` runs this statement. */
#define COMPUTE(statement) \
    "kernel void compute(global int *out) { int i = get_global_id(0); " statement " }"

/* Part of a target whose compiler defines a macro, as in DEFINING("VALUE=1"). */
#define DEFINING(macro) "POCL_EXTRA_BUILD_FLAGS=-D" macro

/* Returns the faulty driver with these variables, as one word of a command line. It shares the
 * tests' cache of kernels, which these commands would otherwise compile again for each target. */
const char *faulty(const char *variables);

/* Runs `cltape COMMAND TRACE --json` with a faultless driver for the good target, and no check. */
const struct run *run_on_pair(const char *command, const char *bad_variables, const char *options);

/* Returns the id of a kernel's nth launch, counted from 1. */
long long launch_id(const char *kernel, int nth);

/* Exports a trace to the folder c, and compiles it there with every warning as an error. */
const struct run *export_and_compile(const char *trace, const char *options);

/* Runs the exported program on the faulty driver, with these variables between spaces. */
const struct run *run_exported(const char *variables);
