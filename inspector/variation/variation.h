/* Writes a program's varied source, which shows how far its results may legally differ.
 *
 * This is Monte Carlo arithmetic, done from source to source so that any driver can run it. Each
 * function gets a last parameter, the cltape_variation, and each operation whose result a device
 * has some freedom in becomes the call of a helper that uses that freedom:
 *
 *     float f(float x) { return x * x; }
 *     float f(float x, uint cltape_v) { return cltape_mul_float(x, x, cltape_v ^ SITE); }
 *
 * The caller preprocesses the program, so that every operation is in plain sight. syntax.c parses
 * that text, rewriter.c changes it, and helpers.c defines the helpers that it has used. */
#pragma once

#include "model/programs/facts.h"

/* Returns a header for the preprocessor to include before all of the program's own. It keeps those
 * of OpenCL's macros from being expanded whose values are up to the driver. `arguments` are as
 * below. Free it. */
char *cltape_variation_prelude(const char *const *arguments);

/* Returns the rest of a text that was preprocessed with that header, from a pragma of its own on.
 */
const char *cltape_variation_skip_header(const char *preprocessed);

struct cltape_variation_input {
    const char *text; /* what `clang -E -P -include PRELUDE` printed */

    /* These are clang's arguments for the language, the device and the recorded -cl- options, then
     * NULL. They name no file, and lack the recorded -D, -U, -I and -include. */
    const char *const *arguments;

    const char *const *kernels; /* those that are launched, then NULL; or NULL for all */
    bool is_part;               /* it is compiled by itself, to be linked with others */
};

/* Sets `varied_source` or `why_not_varied` in the facts, or neither if there is nothing to vary. */
void cltape_variation_write(const struct cltape_variation_input *input,
                            struct cltape_program_facts *facts);
