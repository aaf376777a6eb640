/* What can be called in place of a function that a device lacks. */
#pragma once

#include "replayer/adapt/request.h"

#define CLTAPE_NO_FUNCTION CLTAPE_FUNCTION_COUNT

struct cltape_equivalent {
    enum cltape_function_id function;
    enum cltape_function_id means; /* what the device must have for it, or CLTAPE_NO_FUNCTION */
    cltape_step imitate;           /* if NULL, `means` gets the arguments of the same names */
};

/* A function's best one, or NULL. Any others follow it. */
const struct cltape_equivalent *cltape_equivalent_find(const struct cltape_function *function);

/* As a line of the report. Free it. */
char *cltape_equivalent_describe(const struct cltape_equivalent *equivalent);
