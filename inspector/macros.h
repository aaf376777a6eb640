/* Finds the predefined macros that a kernel's code depends on.
 *
 * A *flip* gives one macro a value that another device may have. A kernel depends on the macro if
 * the flip changes the hash of its code. A flip that does not compile changes nothing, since such a
 * device would not run the program at all.
 *
 * Most flips change nothing, so they are tried in groups, and a group is halved only if it has an
 * effect. Flips that define a macro are kept apart from those that remove one, or they would cancel
 * out in `defined(cl_khr_fp64) || defined(cl_amd_fp64)`. */
#pragma once

#include "inspector/compile/program.h"
#include "model/programs/facts.h"

/* Returns the directives that give a request's macros the reference device's values. Free them. */
char *cltape_macros_prelude(const struct cltape_value *macros);

/* Sets each kernel's `macros`. `hashes` are those of the program with the prelude alone. */
void cltape_macros_probe(const struct cltape_linked_program *program,
                         const struct cltape_value *macros, GHashTable *hashes,
                         struct cltape_program_facts *facts);
