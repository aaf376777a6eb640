/* What a program's text gives away without being compiled. A program may be NULL, or have no text.
 */
#pragma once

#include "model/programs/program_table.h"

/* The first group of each match of a regular expression, comments and strings aside. */
GPtrArray *cltape_code_find_all(struct cltape_recorded_program *program, const char *pattern);

bool cltape_code_contains(struct cltape_recorded_program *program, const char *pattern);

/* In its text or its options; true as well for a program without text. */
bool cltape_code_may_mention(struct cltape_recorded_program *program, const char *pattern);

/* Whether the compiler is sure to meet this word: in the source itself, outside any directive or
 * condition, and with no macro of that name. */
bool cltape_code_surely_uses(struct cltape_recorded_program *program, const char *word);

/* False only if no kernel can tell how its work-items are grouped. */
bool cltape_code_may_see_groups(struct cltape_recorded_program *program);

/* A kernel's parameters as they are declared, between commas; NULL if that is not certain. */
const char *cltape_code_parameters(struct cltape_recorded_program *program, const char *kernel);

/* False only if no kernel can call printf. */
bool cltape_code_may_print(struct cltape_recorded_program *program);
