/* Programs that are made from another source than the recorded one. */
#pragma once

#include "replayer/plan/plan.h"

struct cltape_replacement {
    char *source;
    char *deed; /* as a line of the report */
};

/* A table for the plan, from the values of --replace-program: [PROGRAM=]FILE, where PROGRAM is
 * its number or one of its kernels. `requests` may be NULL. A failure is bad input. */
GHashTable *cltape_replacements_create(const struct cltape_program_table *program_table,
                                       char *const *requests, struct cltape_error *error);

/* Foreign binaries of which no kernel was made need no source: an empty program does as well. */
void cltape_replacements_add_unused(const struct cltape_plan *plan);

static inline const struct cltape_replacement *
cltape_replacement_find(const struct cltape_plan *plan, cltape_id program)
{
    return plan->replacements ? g_hash_table_lookup(plan->replacements, cltape_pointer(program))
                              : NULL;
}
