/* Which names an OpenCL compiler may define by itself. */
#pragma once

#include "recorder/includes/tokens.h"

bool cltape_may_be_predefined(const struct cltape_token *name);
