/* Fits builds to this device's compiler, and adds what the user asks for. The changes that rules
 * make come between the first of these functions and the second. */
#pragma once

#include "replayer/adapt/host.h"

/* Drops the options that this compiler does not have, and lowers too new a version of OpenCL C. */
void cltape_compilation_fit_options(struct cltape_request *request);

/* Adds the user's options, and makes the build, compile or link. */
void cltape_compilation_build(struct cltape_request *request);

/* Makes a program. The fallback device gets a binary only if it is one of its own. */
void cltape_compilation_create_program(struct cltape_request *request);
