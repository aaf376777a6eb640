/* A trace's programs: what each was made from, and which kernels came of it. */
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

struct cltape_recorded_program {
    cltape_id id;
    enum cltape_made_from made_from;
    GPtrArray *inputs;   /* the programs that were linked into it, or that its binaries came from */
    GPtrArray *texts;    /* its source first, then included files and those of its inputs */
    GPtrArray *kernels;  /* interned names, also from programs that it is an input of; then NULL */
    GArray *hashes;      /* of the binaries that it was loaded from, or that were fetched from it */
    const char *options; /* of its last build; NULL if none succeeded */
    cl_version il_version;
    bool is_tied;  /* to a binary whose source the trace lacks */
    bool is_input; /* of another */
    bool has_undescribed_kernels;
    unsigned builds;

    /* Made when first needed, by code.c and shapes.c. */
    char *code;
    bool is_searched_for_printf, may_print;
    GHashTable *declarations, *shapes, *casts;
};

struct cltape_program_table {
    GHashTable *programs; /* by id */
    GStringChunk *texts;
    GPtrArray *kernels; /* of them all: interned names, then NULL */
};

void cltape_program_table_init(struct cltape_program_table *program_table);
void cltape_program_table_release(struct cltape_program_table *program_table);
void cltape_program_table_observe(struct cltape_program_table *program_table,
                                  const struct cltape_record *record);

/* NULL for an id that is no program of the trace's. */
struct cltape_recorded_program *
cltape_program_table_find(const struct cltape_program_table *program_table, cltape_id id);

/* The program that a call makes, or else the one that it is given; or NULL. */
struct cltape_recorded_program *
cltape_program_table_subject(const struct cltape_program_table *program_table,
                             const struct cltape_call *call);

/* Gives a program the texts of one from another trace, which its binary was built from. */
void cltape_program_table_adopt(struct cltape_program_table *program_table,
                                struct cltape_recorded_program *program,
                                const struct cltape_recorded_program *origin);

/* In the order in which they were made. Unref it. */
GPtrArray *cltape_program_table_list(const struct cltape_program_table *program_table);

/* `program` may be NULL. */
static inline const char *const *
cltape_program_kernels(const struct cltape_recorded_program *program)
{
    static const char *const none[] = {NULL};
    return program ? (const char *const *)program->kernels->pdata : none;
}
