/* Kernels: their arguments, and the memory that a launch can reach through them. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Gives what a launch would reach now, as an array of cltape_use. The next call reuses it. */
const GArray *cltape_kernel_uses(struct cltape_engine *engine, const struct cltape_object *kernel);

/* Gives a kernel's name, or else its label. The text is interned. */
const char *cltape_kernel_name(const struct cltape_object *kernel);
