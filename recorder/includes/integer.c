#include "recorder/includes/integer.h"

static const struct cltape_integer unknown = {0};

static struct cltape_integer integer(uint64_t bits, bool is_unsigned)
{
    return (struct cltape_integer){bits, is_unsigned, true};
}

static struct cltape_integer boolean(bool value)
{
    return integer(value, false);
}

struct cltape_integer cltape_integer_of_truth(enum cltape_truth truth)
{
    return truth == CLTAPE_MAYBE ? unknown : boolean(truth == CLTAPE_YES);
}

enum cltape_truth cltape_integer_truth(struct cltape_integer value)
{
    if (!value.known)
        return CLTAPE_MAYBE;
    return value.bits ? CLTAPE_YES : CLTAPE_NO;
}

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static unsigned digit_value(char c)
{
    static const char digits[] = "0123456789abcdef";
    const char *digit = strchr(digits, lower_case(c));
    return digit ? (unsigned)(digit - digits) : 16;
}

static struct cltape_integer parse_number(const char *at, const char *end)
{
    unsigned base = *at == '0' ? 8 : 10;
    if (base == 8 && end - at > 2 && (lower_case(at[1]) == 'x' || lower_case(at[1]) == 'b')) {
        base = lower_case(at[1]) == 'x' ? 16 : 2;
        at += 2;
    }
    uint64_t bits = 0;
    for (; at < end && digit_value(*at) < base; at++) {
        if (bits > (UINT64_MAX - digit_value(*at)) / base)
            return unknown;
        bits = bits * base + digit_value(*at);
    }
    bool is_unsigned = bits > INT64_MAX;
    for (; at < end; at++) {
        if (lower_case(*at) == 'u')
            is_unsigned = true;
        else if (lower_case(*at) != 'l')
            return unknown;
    }
    return integer(bits, is_unsigned);
}

struct cltape_integer cltape_integer_of_literal(const struct cltape_token *token)
{
    enum {
        LONGEST_NUMBER = 80
    };
    if (token->kind == CLTAPE_TOKEN_NUMBER && token->size <= LONGEST_NUMBER)
        return parse_number(token->text, token->text + token->size);
    if (token->kind == CLTAPE_TOKEN_CHARACTER && token->size == 3 && !(token->text[1] & 0x80))
        return integer((uint64_t)token->text[1], false);
    return unknown;
}

/* Evaluates && or ||, for which one known operand with the deciding value is enough. */
static struct cltape_integer connect(enum cltape_truth deciding, struct cltape_integer left,
                                     struct cltape_integer right)
{
    if (cltape_integer_truth(left) == deciding || cltape_integer_truth(right) == deciding)
        return cltape_integer_of_truth(deciding);
    return left.known && right.known ? boolean(deciding == CLTAPE_NO) : unknown;
}

static bool is_less(struct cltape_integer left, struct cltape_integer right)
{
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    return is_unsigned ? left.bits < right.bits : (int64_t)left.bits < (int64_t)right.bits;
}

static struct cltape_integer shift(struct cltape_integer value, uint64_t distance, bool leftwards)
{
    if (distance >= 64)
        return unknown;
    if (leftwards)
        return integer(value.bits << distance, value.is_unsigned);
    bool negative = is_less(value, integer(0, false));
    return integer(negative ? ~(~value.bits >> distance) : value.bits >> distance,
                   value.is_unsigned);
}

static struct cltape_integer divide(uint64_t left, uint64_t right, bool is_unsigned, bool remainder)
{
    if (right == 0 || (!is_unsigned && (int64_t)left == INT64_MIN && (int64_t)right == -1))
        return unknown;
    uint64_t quotient = is_unsigned ? left / right : (uint64_t)((int64_t)left / (int64_t)right);
    return integer(remainder ? left - quotient * right : quotient, is_unsigned);
}

struct cltape_integer cltape_integer_apply(enum cltape_operator operation,
                                           struct cltape_integer left, struct cltape_integer right)
{
    bool logical = operation == CLTAPE_OPERATOR_OR || operation == CLTAPE_OPERATOR_AND;
    if (!logical && !(left.known && right.known))
        return unknown;

    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    switch (operation) {
    case CLTAPE_OPERATOR_OR:
        return connect(CLTAPE_YES, left, right);
    case CLTAPE_OPERATOR_AND:
        return connect(CLTAPE_NO, left, right);
    case CLTAPE_OPERATOR_BIT_OR:
        return integer(left.bits | right.bits, is_unsigned);
    case CLTAPE_OPERATOR_BIT_XOR:
        return integer(left.bits ^ right.bits, is_unsigned);
    case CLTAPE_OPERATOR_BIT_AND:
        return integer(left.bits & right.bits, is_unsigned);
    case CLTAPE_OPERATOR_EQUAL:
        return boolean(left.bits == right.bits);
    case CLTAPE_OPERATOR_UNEQUAL:
        return boolean(left.bits != right.bits);
    case CLTAPE_OPERATOR_LESS:
        return boolean(is_less(left, right));
    case CLTAPE_OPERATOR_GREATER:
        return boolean(left.bits != right.bits && !is_less(left, right));
    case CLTAPE_OPERATOR_AT_MOST:
        return boolean(left.bits == right.bits || is_less(left, right));
    case CLTAPE_OPERATOR_AT_LEAST:
        return boolean(!is_less(left, right));
    case CLTAPE_OPERATOR_SHIFT_LEFT:
    case CLTAPE_OPERATOR_SHIFT_RIGHT:
        return shift(left, right.bits, operation == CLTAPE_OPERATOR_SHIFT_LEFT);
    case CLTAPE_OPERATOR_ADD:
        return integer(left.bits + right.bits, is_unsigned);
    case CLTAPE_OPERATOR_SUBTRACT:
        return integer(left.bits - right.bits, is_unsigned);
    case CLTAPE_OPERATOR_MULTIPLY:
        return integer(left.bits * right.bits, is_unsigned);
    case CLTAPE_OPERATOR_DIVIDE:
    case CLTAPE_OPERATOR_REMAINDER:
        return divide(left.bits, right.bits, is_unsigned, operation == CLTAPE_OPERATOR_REMAINDER);
    }
    return unknown;
}
