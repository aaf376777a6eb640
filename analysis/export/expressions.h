/* A call's arguments as C expressions, by the API table. */
#pragma once

#include "analysis/export/listing.h"

/* "clFinish(queue)". Whatever must come before it is emitted. */
const char *cltape_express_call(struct cltape_listing *listing,
                                const struct cltape_statement *statement);

/* By name where it has one. */
const char *cltape_express_number(struct cltape_listing *listing, enum cltape_group group,
                                  uint64_t number);

/* An array with these bytes. */
const char *cltape_express_bytes(struct cltape_listing *listing, const struct cltape_value *value);

/* Sets the size, the value and the comment of a SET_ARG call. */
void cltape_express_kernel_argument(struct cltape_listing *listing,
                                    struct cltape_statement *statement);
