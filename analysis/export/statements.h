/* Turns one recorded call into the statements that repeat and check it. */
#pragma once

#include "analysis/export/listing.h"

/* If `later` is not NULL, the call is made without blocking, and the statement that waits for it
 * goes there. */
void cltape_statements_write(struct cltape_listing *listing, const struct cltape_call *call,
                             GString *later);

/* Waits as the recorded program did when it learned that an event had this status. */
void cltape_statements_await(struct cltape_listing *listing, cltape_id event, cl_int status);
