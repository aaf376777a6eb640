/* Expands the macros on a directive's line, once for each variant of their definitions. */
#pragma once

#include "recorder/includes/macros.h"

struct cltape_choice {
    struct cltape_macro *macro;
    size_t candidate;
};

/* A variant is one way of choosing a candidate for each macro that a line uses. Which macros it
 * uses depends on the choices, so they are collected as the line is expanded. */
struct cltape_expansion {
    /* Set these and zero the rest. */
    struct cltape_macros *macros;
    struct cltape_tokens line;
    bool is_condition; /* `defined` is an operator */

    struct cltape_buffer choices; /* the current variant's, for macros with several candidates */
    size_t variant_count;
    bool truncated; /* there were too many variants to try them all */
    struct cltape_buffer result;
    bool uses_unknown; /* the result depends on the body of one of the driver's macros */
};

/* Expands the first or the next variant. Returns false when there is none left. */
bool cltape_expansion_next(struct cltape_expansion *expansion, struct cltape_tokens *result);
void cltape_expansion_release(struct cltape_expansion *expansion);
