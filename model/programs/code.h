/* What a program's texts show without being compiled. Comments and strings are ignored, and macros
 * are not expanded. A program may be NULL, or have no text. */
#pragma once

#include "model/programs/elements.h"
#include "model/programs/program_table.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns the first group of each match of a regular expression. Unref the array. */
GPtrArray *cltape_code_find_all(struct cltape_recorded_program *program, const char *pattern);

bool cltape_code_contains(struct cltape_recorded_program *program, const char *pattern);

/* Whether a regular expression matches the code or the build options, or there is no text to
 * tell. */
bool cltape_code_may_mention(struct cltape_recorded_program *program, const char *pattern);

/* Returns the first group of a regular expression in the last -D option whose "NAME=value" begins
 * with a match, or NULL. `program` must not be NULL. Free it. */
char *cltape_code_find_definition(const struct cltape_recorded_program *program,
                                  const char *pattern);

/* Whether the compiler is sure to meet this word: in the source itself, outside any directive or
 * condition, and with no macro of that name. */
bool cltape_code_surely_uses(struct cltape_recorded_program *program, const char *word);

/* Returns a kernel's parameters as they are declared, between commas, or NULL if they are not
 * certain. */
const char *cltape_code_parameters(struct cltape_recorded_program *program, const char *kernel);

/* Whether one of those declarations keeps the kernel from writing through the parameter. */
bool cltape_declaration_is_read_only(const char *declaration);

/* Returns false only if no kernel can call printf. */
bool cltape_code_may_print(struct cltape_recorded_program *program);

/* Whether the code mentions atomics or pipes. It serves for a program that has no facts. */
bool cltape_code_may_reorder(struct cltape_recorded_program *program);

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
