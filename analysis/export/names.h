/* Names for an exported program's variables, after its kernels and their parameters. */
#pragma once

#include "format/call/scalars.h"
#include "model/state/state.h"

struct cltape_names {
    GHashTable *stems; /* by object */
    GHashTable *uses;  /* a name to how often it has been given */
};

void cltape_names_init(struct cltape_names *names);
void cltape_names_release(struct cltape_names *names);

/* Takes every record, in a pass before the first name is asked for. */
void cltape_names_learn(struct cltape_names *names, const struct cltape_state *state,
                        const struct cltape_record *record);

/* Does nothing if the object has a stem. */
void cltape_names_suggest(struct cltape_names *names, cltape_id object, const char *text);

/* "" if it has none. */
const char *cltape_names_stem(const struct cltape_names *names, cltape_id object);

/* "stem_kind", then "stem_kind_2" and so on; interned. */
const char *cltape_names_coin(struct cltape_names *names, const char *stem, const char *kind);

/* The kernel parameter that a call sets. */
struct cltape_declaration {
    const char *name; /* interned; "" if it is not known */
    bool is_scalar;   /* or a vector; then the type is set */
    struct cltape_scalar_type type;
};

struct cltape_declaration cltape_declaration_of(const struct cltape_state *state,
                                                const struct cltape_call *call);
