/* Programs that a replay makes from something other than the trace gives: a source that the user
 * names, or a binary that was built from another trace's sources. */
#pragma once

#include "replayer/plan/plan.h"

struct cltape_replacement {
    char *source;
    char *description; /* as a line of the report */
};

struct cltape_rebuilt_binary {
    GBytes *binary;
    bool is_guess; /* the other trace was not seen to make the recorded binary */
};

/* Makes the plan's table from the values of --replace-program, which may be NULL. Each is
 * [PROGRAM=]FILE, where PROGRAM is a program's number or one of its kernels. It fails if a file
 * cannot be read, or names no program. */
GHashTable *cltape_replacements_create(const struct cltape_program_table *program_table,
                                       char *const *requests, struct cltape_error *error);

/* Replaces with an empty program each of another vendor's binaries of which no kernel was made. */
void cltape_replacements_add_unused(const struct cltape_plan *plan);

/* These return NULL for a program that is made as recorded. */

static inline const struct cltape_replacement *
cltape_replacement_find(const struct cltape_plan *plan, cltape_id program)
{
    return plan->replacements ? g_hash_table_lookup(plan->replacements, cltape_pointer(program))
                              : NULL;
}

static inline const struct cltape_rebuilt_binary *
cltape_rebuilt_binary_find(const struct cltape_pairing *pairing, cltape_id program)
{
    return pairing->rebuilt_binaries
               ? g_hash_table_lookup(pairing->rebuilt_binaries, cltape_pointer(program))
               : NULL;
}
