/* Evaluates the expression of an #if whose macros have been expanded. */
#pragma once

#include "recorder/includes/integer.h"
#include "recorder/includes/search.h"

struct cltape_evaluation {
    enum cltape_truth truth;
    bool malformed;
    bool probes_files; /* it holds a __has_include */
};

struct cltape_evaluation cltape_expression_evaluate(struct cltape_search *search,
                                                    const struct cltape_file *file,
                                                    struct cltape_tokens tokens);
