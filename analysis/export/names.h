/* Names the variables of an exported program after its kernels and their parameters. Each object
 * has a stem, such as "blur", from which a name such as blur_kernel_2 is made. */
#pragma once

#include "format/call/scalars.h"
#include "model/state/state.h"

struct cltape_names {
    GHashTable *stems; /* by object */
    GHashTable *uses;  /* a name to how often it has been given */
};

void cltape_names_init(struct cltape_names *names);
void cltape_names_release(struct cltape_names *names);

/* Learns stems from a record. It must see the whole trace before the first name is made. */
void cltape_names_learn(struct cltape_names *names, const struct cltape_state *state,
                        const struct cltape_record *record);

/* Gives an object a stem, unless it has one. */
void cltape_names_suggest(struct cltape_names *names, cltape_id object, const char *text);

/* Returns "" if the object has no stem. */
const char *cltape_names_stem(const struct cltape_names *names, cltape_id object);

/* Returns a new interned name: "stem_kind", then "stem_kind_2" and so on. */
const char *cltape_names_make(struct cltape_names *names, const char *stem, const char *kind);

/* The kernel parameter that a call sets. */
struct cltape_declaration {
    const char *name; /* interned; "" if it is not known */
    bool is_scalar;   /* or a vector; only then is `type` set */
    struct cltape_scalar_type type;
};

struct cltape_declaration cltape_declaration_of(const struct cltape_state *state,
                                                const struct cltape_call *call);
