/* Whether what a trace holds has the shape that its readers rely on. */
#pragma once

#include "format/call/record.h"

bool cltape_check_fields(enum cltape_record_type type, const struct cltape_value *fields);

/* The arguments, and the result, against the function's signature. */
bool cltape_check_call(const struct cltape_call *call);
