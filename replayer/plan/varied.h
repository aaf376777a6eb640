/* Which of a trace's programs a varied run makes from varied sources (model/programs/facts.h).
 *
 * The functions of a varied source have one more parameter, so the parts of a link are either all
 * varied or all left as they are. */
#pragma once

#include "model/programs/program_table.h"

struct cltape_varied_programs {
    GHashTable *programs; /* a set, which also has links and binaries; NULL in any other run */
    bool needs_binaries;  /* the trace loads one that cannot be made from a single source */
};

/* Unref the result's `programs`. */
struct cltape_varied_programs cltape_varied_programs_find(const struct cltape_program_table *table);

/* `program` may be NULL, here and below. */
static inline bool cltape_program_is_varied(const struct cltape_varied_programs *varied,
                                            const struct cltape_recorded_program *program)
{
    return varied->programs && g_hash_table_contains(varied->programs, program);
}

/* Returns the program whose varied source this one is made from: itself, or the one that gave its
 * binary. It is NULL for a link, a binary of a link or a part, and a program that is not varied. */
const struct cltape_recorded_program *
cltape_varied_origin(const struct cltape_varied_programs *varied,
                     const struct cltape_recorded_program *program);
