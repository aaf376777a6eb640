/* One call with all that it was given, for a report about it. */
#pragma once

#include "format/base/error.h"
#include "format/call/layout.h"
#include "model/programs/elements.h"

#include <glib.h>

struct cltape_shown_argument {
    char *parameter; /* its declaration, or "" */
    char *value;     /* NULL if it was never set */
};

typedef struct cltape_call_details {
    char *call_arguments;        /* NULL if the trace has no such call */
    GArray *arguments;           /* of its kernel, as cltape_shown_argument */
    struct cltape_memory memory; /* of the object that was asked about; zeroed if it is unknown */
} cltape_call_details;

struct cltape_call_details *cltape_call_details_take(const char *trace, uint64_t call,
                                                     cltape_id object, struct cltape_error *error);
void cltape_call_details_destroy(struct cltape_call_details *call_details);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_call_details, cltape_call_details_destroy)

/* Returns where an element lies in an object, as "float 12" or "pixel (3, 4) channel 1". Free it.
 */
char *cltape_sample_place(const struct cltape_memory *memory, enum cltape_element element,
                          uint64_t offset);
