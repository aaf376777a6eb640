/* Looks things up in OpenCL C that has not been preprocessed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Adds the names of the kernels that a source declares, unless `names` has them. Macros are not
 * expanded. */
void cltape_source_find_kernels(const char *source, GPtrArray *names);

/* Returns a table from each kernel's name to its parameters, between commas, or to "" where they
 * are not certain. Unref it. */
GHashTable *cltape_source_find_parameters(const char *source);

/* Adds each line that a compiler would report as this line of `file`, #line being obeyed.
 * `is_that_file` says whether the source itself goes by that name. */
void cltape_source_find_lines(const char *source, bool is_that_file, const char *file,
                              uint64_t number, GPtrArray *lines);
