/* Gives the tests a program's varied source. */
#pragma once

#include "inspector/variation/variation.h"
#include "tests/harness/harness.h"

/* `options` are -cl- options between spaces. `input` may give the kernels, or make it a part. */
const struct cltape_program_facts *vary_with(const char *source, const char *options,
                                             struct cltape_variation_input input);

/* Returns the varied source of a whole program, which must have one. */
const char *vary(const char *source, const char *options);
