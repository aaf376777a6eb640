/* All of a trace's programs: what each was made from, and which kernels came of it. Programs stay
 * in the table after their release, and equal texts are stored once. */
#pragma once

#include "format/call/record.h"

#include <glib.h>

enum cltape_made_from {
    CLTAPE_FROM_LINK,
    CLTAPE_FROM_TEXT,
    CLTAPE_FROM_IL,
    CLTAPE_FROM_BINARY,
    CLTAPE_BUILT_IN,
};

/* A pointer that is added here must be named in model/prescan/archive.c too. */
struct cltape_recorded_program {
    cltape_id id;
    enum cltape_made_from made_from;
    cltape_id binary_of;    /* the first program that one of its binaries was fetched from, or 0 */
    cltape_id adopted_from; /* the program in another trace that it seems to be, or 0 */
    GPtrArray *inputs;   /* its headers, the programs linked into it, or its binaries' programs */
    GPtrArray *texts;    /* its source first, then included files and the texts of its inputs */
    GPtrArray *kernels;  /* interned names, also from programs that it is an input of; then NULL */
    GArray *hashes;      /* of the binaries that it was loaded from, or that were fetched from it */
    GArray *anchors;     /* that any build needs in its source; see anchors.h */
    const char *options; /* of its last build that succeeded, or NULL */
    cl_version il_version;
    bool is_tied;  /* to one driver, by a binary whose source the trace lacks */
    bool is_input; /* of another program */
    /* No launch before this position needs it; UINT64_MAX if none does. A prescan sets this. */
    uint64_t needed_from;
    bool has_undescribed_kernels; /* the recorded driver did not tell their parameters */
    unsigned builds;              /* that succeeded */

    /* At most one of these is set, and only once the program has been inspected; see facts.h. */
    struct cltape_program_facts *facts;
    char *why_no_facts; /* a clause that ends with the next step */

    /* code.c fills these when it first needs them. */
    char *code;
    bool is_searched_for_printf, may_print;
    bool is_searched_for_atomics, may_reorder;
    GHashTable *declarations;
};

/* What a device may do to numbers, by its build options or by its nature. */
enum cltape_math_option {
    CLTAPE_MAY_FLUSH = 1 << 0,
    CLTAPE_ASSUMES_FINITE = 1 << 1,
    CLTAPE_CONVERTS_LOOSELY = 1 << 2, /* hardware rounds the pixels that kernels write */
    CLTAPE_TRUNCATES = 1 << 3,        /* it does so as CLTAPE_VARY_TRUNCATED has it */
    CLTAPE_ESTIMATES = 1 << 4,        /* native roots and quotients have only about 12 bits */
    CLTAPE_RELAXES = 1 << 5, /* with ESTIMATES, so have some functions under relaxed math */
};

struct cltape_program_table {
    GHashTable *programs; /* by id */
    GStringChunk *texts;
    GPtrArray *kernels;    /* the interned names of all programs' kernels, then NULL */
    unsigned math_options; /* that some build has */
};

void cltape_program_table_init(struct cltape_program_table *table);

/* Accepts a zeroed table. */
void cltape_program_table_release(struct cltape_program_table *table);

/* Takes every record, in order. */
void cltape_program_table_follow(struct cltape_program_table *table,
                                 const struct cltape_record *record);

/* Returns NULL for an id that is no program of the trace's. */
struct cltape_recorded_program *cltape_program_table_find(const struct cltape_program_table *table,
                                                          cltape_id id);

/* Returns the program that a call is given, or else the one that it makes, or NULL. */
struct cltape_recorded_program *
cltape_program_table_subject(const struct cltape_program_table *table,
                             const struct cltape_call *call);

/* Gives a program the texts of one in another trace, from which its binary was built. */
void cltape_program_table_adopt(struct cltape_program_table *table,
                                struct cltape_recorded_program *program,
                                const struct cltape_recorded_program *origin);

/* Returns the programs in the order in which they were made. Unref the array. */
GPtrArray *cltape_program_table_list(const struct cltape_program_table *table);

/* Returns 0 for anything but the bytes of a SPIR-V module. */
cl_version cltape_spirv_version(const struct cltape_value *code);

/* Returns the text that a program was created from, or NULL. `program` may be NULL. */
static inline const char *cltape_program_source(const struct cltape_recorded_program *program)
{
    return program && program->made_from == CLTAPE_FROM_TEXT ? program->texts->pdata[0] : NULL;
}

/* Returns the names of a program's kernels, then NULL. `program` may be NULL. */
static inline const char *const *
cltape_program_kernels(const struct cltape_recorded_program *program)
{
    static const char *const none[] = {NULL};
    return program ? (const char *const *)program->kernels->pdata : none;
}
