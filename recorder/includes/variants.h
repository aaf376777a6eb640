/* Counts through the ways of choosing one candidate for each macro that a line uses. Which macros
 * it uses depends on the choices, so they are collected as the line is expanded. */
#pragma once

#include "recorder/includes/macros.h"

struct cltape_choice {
    struct cltape_macro *macro;
    size_t candidate;
};

/* Starts zeroed. */
struct cltape_variants {
    struct cltape_buffer choices; /* only for macros with several candidates */
    size_t count;
    bool truncated; /* there were too many to try them all */
};

/* Moves to the first or the next variant. Returns false when there is none left. */
bool cltape_variants_next(struct cltape_variants *variants);

/* Returns the macro's definition in the current variant. */
struct cltape_definition *cltape_variants_choose(struct cltape_workspace *workspace,
                                                 struct cltape_variants *variants,
                                                 struct cltape_macro *macro);

/* Returns the current variant's choice if it made exactly one, or else NULL. */
const struct cltape_choice *cltape_variants_only_choice(const struct cltape_variants *variants);

void cltape_variants_release(struct cltape_variants *variants);
