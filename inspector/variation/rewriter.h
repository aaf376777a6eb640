/* Rewrites a program's functions to take a variation, and its operations to call helpers. */
#pragma once

#include "inspector/variation/helpers.h"
#include "inspector/variation/syntax.h"

struct cltape_rewriting {
    const struct cltape_syntax *syntax;
    struct cltape_helpers *helpers;
    bool is_part;        /* a function that is only declared is in another part, and varied there */
    bool permutes_ids;   /* the order of work-items can matter */
    bool assumes_finite; /* it is built with finite math only */
};

/* Returns the program's new text, without the helpers. Free it. */
char *cltape_rewrite(const struct cltape_rewriting *rewriting);
