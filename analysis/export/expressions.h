/* Writes a call's arguments as C expressions, by their kinds in the API table. The texts last until
 * the next record. */
#pragma once

#include "analysis/export/listing.h"

/* Returns a text such as "clFinish(queue)", and emits any statement that must come before it. */
const char *cltape_express_call(struct cltape_listing *listing,
                                const struct cltape_statement *statement);

/* Returns a number as the name of a constant or as flags, if its group has those. */
const char *cltape_express_number(struct cltape_listing *listing, enum cltape_group group,
                                  uint64_t number);

/* Returns an array that holds these bytes. */
const char *cltape_express_bytes(struct cltape_listing *listing, const struct cltape_value *value);

/* Sets the size, the value and the comment of a SET_ARG call. */
void cltape_express_kernel_argument(struct cltape_listing *listing,
                                    struct cltape_statement *statement);
