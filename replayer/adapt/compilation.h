/* What the compiler gets: build options and source text, as this device and the rules want them. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_compilation_amend_options(struct cltape_request *request);
void cltape_compilation_amend_source(struct cltape_request *request);

/* Each option as it was written, with any quotes, and with its value if that is a word apart. */
GPtrArray *cltape_compilation_split_options(const char *options);
