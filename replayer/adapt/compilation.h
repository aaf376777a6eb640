/* What the compiler gets: build options and source text, as this device and the rules want them. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_compilation_amend_options(struct cltape_request *request);
void cltape_compilation_amend_source(struct cltape_request *request);
