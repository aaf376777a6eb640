/* Checks that records have the types and lengths that the rest of cltape relies on. */
#pragma once

#include "format/call/record.h"

bool cltape_check_fields(enum cltape_record_type type, const struct cltape_value *fields);

/* Checks a call against its function's signature: the inputs before it has returned, and the
 * outputs and the result afterwards. */
bool cltape_check_call(const struct cltape_call *call);
