/* A call's arguments as text, by the API table. Long texts and bytes are summarised. */
#pragma once

#include "model/state/state.h"

enum cltape_notation {
    CLTAPE_NOTATION_PLAIN, /* kernel=kernel#1, arg_index=0 */
    CLTAPE_NOTATION_JSON,  /* "kernel":"kernel#1","arg_index":0 */
};

/* All of them, without brackets around. */
void cltape_put_arguments(GString *out, enum cltape_notation notation,
                          const struct cltape_state *state, const struct cltape_call *call);

/* Appends a kernel argument's value, as the type in its parameter's info. */
void cltape_put_kernel_argument(GString *out, const struct cltape_value *info,
                                const struct cltape_kernel_argument *argument);

/* The object or address that a call returned, unquoted. False if there is none. */
bool cltape_put_result(GString *out, const struct cltape_call *call);

extern const char *const cltape_image_desc_members[CLTAPE_DESC_FIELD_COUNT];

/* Which constants name the value of a property. */
enum cltape_group cltape_group_of_property(uint64_t name);
