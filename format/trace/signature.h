/* A function's description as the fields of a SIGNATURE record, and back. */
#pragma once

#include "format/call/value.h"

enum {
    CLTAPE_MOST_FUNCTIONS = 4096 /* a trace numbers its functions below this */
};

enum {
    CLTAPE_SIGNATURE_NUMBER,
    CLTAPE_SIGNATURE_NAME,
    CLTAPE_SIGNATURE_RESULT,
    CLTAPE_SIGNATURE_PARAMETERS,
    CLTAPE_SIGNATURE_FIELD_COUNT
};

struct cltape_value cltape_signature_pack(struct cltape_arena *arena,
                                          const struct cltape_function *function);

/* Returns this build's entry if there is one with that name and those kinds of parameters.
 * Otherwise makes an unknown function in the arena, whose calls can be shown but not replayed.
 * Returns NULL if the fields are invalid. */
const struct cltape_function *cltape_signature_unpack(struct cltape_arena *arena,
                                                      const struct cltape_value *fields);
