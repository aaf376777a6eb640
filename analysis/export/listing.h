/* An exported program while it is being written. */
#pragma once

#include "analysis/export/masks.h"
#include "format/call/scalars.h"
#include "model/state/state.h"

struct cltape_listing {
    const struct cltape_prescan *prescan;
    const struct cltape_masks *masks;
    const struct cltape_recorded_device
        *device;        /* that the program's one device stands for, or NULL */
    const char *folder; /* NULL for a trial, which writes no file */
    struct cltape_walk *walk;

    GString *constants, *variables;
    GPtrArray *paragraphs; /* GStrings of statements */
    GString *out;          /* the one that is being written */
    GPtrArray *warnings;

    GHashTable *objects;           /* an id to its variable */
    GHashTable *stems;             /* an id to the stem of that name */
    GHashTable *name_uses;         /* a name to how often it has been given */
    GHashTable *known;             /* what has been defined, by name */
    GHashTable *files;             /* the checksum of a file's contents to its path */
    GPtrArray *texts;              /* that last until the next record */
    GHashTable *unset_user_events; /* as of the statements so far */
    GHashTable *created_mems;      /* the ticket of a call that makes a mem object to that object */
    uint64_t outputs;              /* that are checked */

    GHashTable *late_errors; /* builds that failed although their call succeeded */
    GHashTable *binaries;    /* a program to the variable with its binary */
    GHashTable *laid_out;    /* an included file's path to its GBytes, in the latest copy */
    unsigned copies;         /* of the included files */

    struct cltape_exported_memory *memory;
    struct cltape_error *error;
    bool has_failed;
};

/* A call as it will be written. An argument that is NULL is written as it was recorded. */
struct cltape_statement {
    struct cltape_call call;
    const char *args[CLTAPE_MAX_PARAMETERS];
    const char *target;  /* that gets the result, or NULL */
    const char *comment; /* or NULL */
    bool only_asks;
};

void cltape_listing_init(struct cltape_listing *listing);
void cltape_listing_release(struct cltape_listing *listing);

/* These return a text that lasts until the next record. cltape_hold takes over one that would
 * otherwise have to be freed. */
const char *cltape_format(struct cltape_listing *listing, const char *format, ...)
    CLTAPE_PRINTF(2, 3);
const char *cltape_hold(struct cltape_listing *listing, char *text);

/* Adds an empty paragraph, and goes on in it. */
GString *cltape_listing_paragraph(struct cltape_listing *listing);

/* These write one statement, and a comment of any text. */
void cltape_emit(struct cltape_listing *listing, const char *format, ...) CLTAPE_PRINTF(2, 3);
void cltape_emit_comment(struct cltape_listing *listing, const char *text);

/* Returns true only the first time that it is given a name. */
bool cltape_listing_is_new(struct cltape_listing *listing, const char *name);

/* Variables are named after the kernels and their parameters. Each object has a stem, such as
 * "blur", from which a name such as blur_kernel_2 is made. This learns stems from a record. It must
 * see the whole trace before the first name is made. */
void cltape_listing_learn(struct cltape_listing *listing, const struct cltape_record *record);

/* Gives an object a stem, unless it has one. */
void cltape_listing_suggest(struct cltape_listing *listing, cltape_id object, const char *text);

/* Returns "" if the object has no stem. */
const char *cltape_listing_stem(const struct cltape_listing *listing, cltape_id object);

/* The kernel parameter that a call sets. */
struct cltape_declaration {
    const char *name; /* interned; "" if it is not known */
    bool is_scalar;   /* or a vector; only then is `type` set */
    struct cltape_scalar_type type;
};

struct cltape_declaration cltape_declaration_of(const struct cltape_state *state,
                                                const struct cltape_call *call);

/* Declares a variable and returns its interned name: "stem_kind", then "stem_kind_2" and so on.
 * `type` ends with a space or a star. */
const char *cltape_listing_declare(struct cltape_listing *listing, const char *type,
                                   const char *stem, const char *kind);
const char *cltape_listing_variable(struct cltape_listing *listing, cltape_id object);
const char *cltape_c_type_of(enum cltape_object_type type);

/* Writes a file of the program and the folders above it, or only those folders if `bytes` is
 * NULL. */
void cltape_listing_write(struct cltape_listing *listing, const char *path, const void *bytes,
                          size_t size);

/* Writes a file under a new name, unless one has these contents already. Returns its path as a C
 * string literal. */
const char *cltape_listing_file(struct cltape_listing *listing, const char *name,
                                const char *extension, const void *bytes, size_t size);

/* Writes what a DEEP record says of the recorded device's wrong result. */
void cltape_listing_describe_fault(struct cltape_listing *listing,
                                   const struct cltape_record *record);

void cltape_listing_warn(struct cltape_listing *listing, const char *text);
void cltape_listing_refuse(struct cltape_listing *listing, const char *reason);

static inline void cltape_statement_set(struct cltape_statement *statement,
                                        enum cltape_parameter_name name, const char *text)
{
    if (statement->call.function->positions[name])
        statement->args[statement->call.function->positions[name] - 1] = text;
}

/* Sets the expression for an argument, if the function has such a parameter. */
#define CLTAPE_PASS(statement, name, text) cltape_statement_set(statement, CLTAPE_ARG_##name, text)

/* Puts all threads' calls and data into one sequence of statements, in the order of a replay. It
 * reads the trace twice: first for what the statements must know in advance. */
bool cltape_sequence_write(struct cltape_listing *listing);
