/* Whether a kernel parameter takes an object or a plain value, where the trace leaves that open. */
#pragma once

#include "replayer/engine/engine.h"

/* For an argument whose bytes were also the handle of `object`. It may change the argument. */
bool cltape_parameter_takes_object(const struct cltape_engine *engine, cl_kernel kernel,
                                   cl_uint index, const struct cltape_object *object);
