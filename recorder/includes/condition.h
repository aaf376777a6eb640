/* Decides whether a branch of a conditional is taken, over all candidates of its macros. */
#pragma once

#include "recorder/includes/macros.h"
#include "recorder/includes/search.h"

enum cltape_truth {
    CLTAPE_NO,
    CLTAPE_YES,
    CLTAPE_MAYBE
};

struct cltape_decision {
    enum cltape_truth truth;
    /* If the outcome depends on one macro alone, these are that macro and the sets of its
     * candidates that can lead each way. This is how an include guard is known to be defined after
     * its #endif. */
    struct cltape_macro *macro;
    uint64_t if_true, if_false;
    bool on_guard; /* the condition fails only if the file was included before */
};

struct cltape_decision cltape_condition_decide(struct cltape_macros *macros,
                                               struct cltape_include_search *search,
                                               const struct cltape_file *file,
                                               struct cltape_directive *directive);

/* Decides whether a file is entered, given the guard macro that its #pragma once defines. */
struct cltape_decision cltape_condition_passes_guard(struct cltape_macro *guard);

/* Drops the candidates that could not have led to `outcome`. */
void cltape_condition_assume(struct cltape_macros *macros, const struct cltape_decision *decision,
                             bool outcome);
