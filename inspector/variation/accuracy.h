/* How far OpenCL lets each operator and built-in function be from the true result, after the
 * chapter "Relative Error as ULPs" of the OpenCL C specification.
 *
 * Texts are OpenCL C for the generic helper in helpers.cl, whose parameters are `a`, `b` and `c`,
 * and whose result is `r`. */
#pragma once

#include <stdbool.h>

struct cltape_accuracy {
    const char *name;

    /* The most that rounding moves a result. It is twice the specification's limit, since two
     * devices may err in opposite directions. It is at least 2 for an operator, and 4 for a
     * function. */
    unsigned ulps;
    const char *exact; /* when the result is the same on all devices; or NULL */

    /* With relaxed math, the error is up to the sum of these. Either may be NULL. */
    const char *relaxed_ulps, *relaxed_error;

    const char *parameters; /* NULL for "$T a" */
    const char *value;      /* NULL for a call of the function */
    const char *nonzero;    /* when only underflow can make the result 0; or NULL */
    bool gives_scalar;

    /* Most devices have an instruction for some native_ functions that is nearly exact, and others
     * only estimate them. For those this is the value in full precision, and otherwise NULL. */
    const char *precise;
};

/* Fills in a function's accuracy, for a program that is built with relaxed math or without. The
 * operators go by add, sub, mul and divide. Returns false for a function that is exact or unknown,
 * or that helpers.cl composes of others. */
bool cltape_accuracy_find(const char *name, bool is_relaxed, struct cltape_accuracy *accuracy);

/* Tells whether a built-in function has a helper, in either of those ways. */
bool cltape_function_is_inexact(const char *name);

/* For a function that is exact but may treat a NaN in any way, this returns the helper for its
 * operands. Otherwise it returns NULL. */
const char *cltape_selection_helper(const char *name, bool assumes_finite);
