/* Statements on whole objects that are no calls of the trace: filling new ones, and checking what a
 * blessing kept of those that the program never read. */
#pragma once

#include "analysis/export/listing.h"

/* After a call that has succeeded. */
void cltape_objects_fill_new(struct cltape_listing *listing, const struct cltape_call *call);

/* An object as the kit's `struct object`; NULL if the program cannot name it. */
const char *cltape_objects_express(struct cltape_listing *listing, cltape_id id);
