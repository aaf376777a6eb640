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

/* This build's entry if it has one of that name and shape. Otherwise an unknown function, made in
 * the arena, whose calls can be shown but not replayed. NULL if the fields make no sense. */
const struct cltape_function *cltape_signature_unpack(struct cltape_arena *arena,
                                                      const struct cltape_value *fields);
