/* Writes a call's arguments as text, going by the API table. Long texts and bytes are
 * summarised. */
#pragma once

#include "model/state/state.h"

enum cltape_notation {
    CLTAPE_NOTATION_PLAIN, /* kernel=kernel#1, arg_index=0 */
    CLTAPE_NOTATION_JSON,  /* "kernel":"kernel#1","arg_index":0 */
};

/* Appends all of a call's arguments, without brackets around them. Kernel arguments get their types
 * only with CLTAPE_TRACK_ARGUMENTS. */
void cltape_put_arguments(GString *out, enum cltape_notation notation,
                          const struct cltape_state *state, const struct cltape_call *call);

/* Appends a kernel argument's value, as the type in its parameter's info. */
void cltape_put_kernel_argument(GString *out, const struct cltape_value *info,
                                const struct cltape_kernel_argument *argument);

/* Appends the object or address that a call returned, unquoted. Returns false if there is none. */
bool cltape_put_result(GString *out, const struct cltape_call *call);

extern const char *const cltape_image_desc_members[CLTAPE_DESC_FIELD_COUNT];

/* Returns the group of constants that name a property's values. */
enum cltape_group cltape_group_of_property(uint64_t name);
