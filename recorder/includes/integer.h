/* The arithmetic of #if, on integers that may be unknown. A zeroed one is unknown. */
#pragma once

#include "recorder/includes/tokens.h"

enum cltape_truth {
    CLTAPE_NO,
    CLTAPE_YES,
    CLTAPE_MAYBE
};

struct cltape_integer {
    uint64_t bits;
    bool is_unsigned;
    bool known;
};

enum cltape_operator {
    CLTAPE_OPERATOR_OR,
    CLTAPE_OPERATOR_AND,
    CLTAPE_OPERATOR_BIT_OR,
    CLTAPE_OPERATOR_BIT_XOR,
    CLTAPE_OPERATOR_BIT_AND,
    CLTAPE_OPERATOR_EQUAL,
    CLTAPE_OPERATOR_UNEQUAL,
    CLTAPE_OPERATOR_LESS,
    CLTAPE_OPERATOR_GREATER,
    CLTAPE_OPERATOR_AT_MOST,
    CLTAPE_OPERATOR_AT_LEAST,
    CLTAPE_OPERATOR_SHIFT_LEFT,
    CLTAPE_OPERATOR_SHIFT_RIGHT,
    CLTAPE_OPERATOR_ADD,
    CLTAPE_OPERATOR_SUBTRACT,
    CLTAPE_OPERATOR_MULTIPLY,
    CLTAPE_OPERATOR_DIVIDE,
    CLTAPE_OPERATOR_REMAINDER,
};

struct cltape_integer cltape_integer_of_truth(enum cltape_truth truth);
struct cltape_integer cltape_integer_of_literal(const struct cltape_token *token);
enum cltape_truth cltape_integer_truth(struct cltape_integer value);

/* The result is unknown wherever compilers may disagree, as on a division by zero. */
struct cltape_integer cltape_integer_apply(enum cltape_operator operation,
                                           struct cltape_integer left, struct cltape_integer right);
