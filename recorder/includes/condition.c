/* This file has three parts: the arithmetic of #if, a parser for its expressions, and the decision
 * over all variants of a line. */
#include "recorder/includes/condition.h"

#include "recorder/includes/expansion.h"

enum {
    LONGEST_NUMBER = 80,
    MAX_DEPTH = 128
};

/* An integer of #if, which may be unknown. A zeroed one is unknown. */
struct if_integer {
    uint64_t bits;
    bool is_unsigned;
    bool known;
};

enum if_operator {
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_BIT_AND,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_GREATER,
    OPERATOR_AT_MOST,
    OPERATOR_AT_LEAST,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER,
};

static const struct if_integer unknown = {0};

static struct if_integer integer(uint64_t bits, bool is_unsigned)
{
    return (struct if_integer){bits, is_unsigned, true};
}

static struct if_integer boolean(bool value)
{
    return integer(value, false);
}

static struct if_integer integer_of_truth(enum cltape_truth truth)
{
    return truth == CLTAPE_MAYBE ? unknown : boolean(truth == CLTAPE_YES);
}

static enum cltape_truth integer_truth(struct if_integer value)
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

static struct if_integer parse_number(const char *at, const char *end)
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

static struct if_integer integer_of_literal(const struct cltape_token *token)
{
    if (token->kind == CLTAPE_TOKEN_NUMBER && token->size <= LONGEST_NUMBER)
        return parse_number(token->text, token->text + token->size);
    if (token->kind == CLTAPE_TOKEN_CHARACTER && token->size == 3 && !(token->text[1] & 0x80))
        return integer((uint64_t)token->text[1], false);
    return unknown;
}

/* Evaluates && or ||, for which one known operand with the deciding value is enough. */
static struct if_integer connect(enum cltape_truth deciding, struct if_integer left,
                                 struct if_integer right)
{
    if (integer_truth(left) == deciding || integer_truth(right) == deciding)
        return integer_of_truth(deciding);
    return left.known && right.known ? boolean(deciding == CLTAPE_NO) : unknown;
}

static bool is_less(struct if_integer left, struct if_integer right)
{
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    return is_unsigned ? left.bits < right.bits : (int64_t)left.bits < (int64_t)right.bits;
}

static struct if_integer shift(struct if_integer value, uint64_t distance, bool leftwards)
{
    if (distance >= 64)
        return unknown;
    if (leftwards)
        return integer(value.bits << distance, value.is_unsigned);
    bool negative = is_less(value, integer(0, false));
    return integer(negative ? ~(~value.bits >> distance) : value.bits >> distance,
                   value.is_unsigned);
}

static struct if_integer divide(uint64_t left, uint64_t right, bool is_unsigned, bool remainder)
{
    if (right == 0 || (!is_unsigned && (int64_t)left == INT64_MIN && (int64_t)right == -1))
        return unknown;
    uint64_t quotient = is_unsigned ? left / right : (uint64_t)((int64_t)left / (int64_t)right);
    return integer(remainder ? left - quotient * right : quotient, is_unsigned);
}

/* The result is unknown wherever compilers may disagree, as on a division by zero. */
static struct if_integer integer_apply(enum if_operator operation, struct if_integer left,
                                       struct if_integer right)
{
    bool logical = operation == OPERATOR_OR || operation == OPERATOR_AND;
    if (!logical && !(left.known && right.known))
        return unknown;

    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    switch (operation) {
    case OPERATOR_OR:
        return connect(CLTAPE_YES, left, right);
    case OPERATOR_AND:
        return connect(CLTAPE_NO, left, right);
    case OPERATOR_BIT_OR:
        return integer(left.bits | right.bits, is_unsigned);
    case OPERATOR_BIT_XOR:
        return integer(left.bits ^ right.bits, is_unsigned);
    case OPERATOR_BIT_AND:
        return integer(left.bits & right.bits, is_unsigned);
    case OPERATOR_EQUAL:
        return boolean(left.bits == right.bits);
    case OPERATOR_UNEQUAL:
        return boolean(left.bits != right.bits);
    case OPERATOR_LESS:
        return boolean(is_less(left, right));
    case OPERATOR_GREATER:
        return boolean(left.bits != right.bits && !is_less(left, right));
    case OPERATOR_AT_MOST:
        return boolean(left.bits == right.bits || is_less(left, right));
    case OPERATOR_AT_LEAST:
        return boolean(!is_less(left, right));
    case OPERATOR_SHIFT_LEFT:
    case OPERATOR_SHIFT_RIGHT:
        return shift(left, right.bits, operation == OPERATOR_SHIFT_LEFT);
    case OPERATOR_ADD:
        return integer(left.bits + right.bits, is_unsigned);
    case OPERATOR_SUBTRACT:
        return integer(left.bits - right.bits, is_unsigned);
    case OPERATOR_MULTIPLY:
        return integer(left.bits * right.bits, is_unsigned);
    case OPERATOR_DIVIDE:
    case OPERATOR_REMAINDER:
        return divide(left.bits, right.bits, is_unsigned, operation == OPERATOR_REMAINDER);
    }
    return unknown;
}

static const struct binary_operator {
    const char *text;
    unsigned precedence;
    enum if_operator operation;
} binary_operators[] = {
    {"||", 1, OPERATOR_OR},          {"&&", 2, OPERATOR_AND},      {"|", 3, OPERATOR_BIT_OR},
    {"^", 4, OPERATOR_BIT_XOR},      {"&", 5, OPERATOR_BIT_AND},   {"==", 6, OPERATOR_EQUAL},
    {"!=", 6, OPERATOR_UNEQUAL},     {"<", 7, OPERATOR_LESS},      {">", 7, OPERATOR_GREATER},
    {"<=", 7, OPERATOR_AT_MOST},     {">=", 7, OPERATOR_AT_LEAST}, {"<<", 8, OPERATOR_SHIFT_LEFT},
    {">>", 8, OPERATOR_SHIFT_RIGHT}, {"+", 9, OPERATOR_ADD},       {"-", 9, OPERATOR_SUBTRACT},
    {"*", 10, OPERATOR_MULTIPLY},    {"/", 10, OPERATOR_DIVIDE},   {"%", 10, OPERATOR_REMAINDER},
};

/* In the functions below, `live` is false within an operand that cannot affect the result. */
struct expression_parser {
    struct cltape_include_search *search;
    const struct cltape_file *file;
    struct cltape_tokens tokens;
    size_t position;
    unsigned depth;
    bool malformed;
    bool probes_files; /* the line holds a __has_include */
};

static struct if_integer parse_conditional(struct expression_parser *parser, bool live);
static struct if_integer parse_unary(struct expression_parser *parser, bool live);

static struct if_integer fail(struct expression_parser *parser)
{
    parser->malformed = true;
    parser->position = parser->tokens.count;
    return unknown;
}

static bool accept(struct expression_parser *parser, const char *text)
{
    bool found = cltape_tokens_have(parser->tokens, parser->position, text);
    parser->position += found;
    return found;
}

/* All recursion that the text controls goes through here. */
static struct if_integer descend(struct expression_parser *parser, bool live,
                                 struct if_integer (*parse)(struct expression_parser *, bool))
{
    if (parser->depth == MAX_DEPTH) {
        parser->search->workspace->incomplete = true;
        return fail(parser);
    }
    parser->depth++;
    struct if_integer value = parse(parser, live);
    parser->depth--;
    return value;
}

/* The file is taken even if it is never included, so that a replay gets the same answer. */
static enum cltape_truth probe(struct expression_parser *parser,
                               const struct cltape_header_name *name, bool next)
{
    enum cltape_match match = cltape_search_find(parser->search, parser->file, name, next, NULL);
    if (match == CLTAPE_MATCH_FOR_ALL_DRIVERS)
        return CLTAPE_YES;
    bool may_ship_with_driver = name->angled && name->path[0] != '/';
    return match == CLTAPE_MATCH_NONE && !may_ship_with_driver ? CLTAPE_NO : CLTAPE_MAYBE;
}

static struct if_integer parse_has_include(struct expression_parser *parser, bool live, bool next)
{
    parser->probes_files = true;
    if (!accept(parser, "("))
        return fail(parser);
    struct cltape_header_name name;
    struct cltape_tokens rest =
        cltape_tokens_slice(parser->tokens, parser->position, parser->tokens.count);
    size_t taken = cltape_tokens_header_name(parser->search->workspace, rest, &name);
    parser->position += taken;
    if (!taken || !accept(parser, ")"))
        return fail(parser);
    return integer_of_truth(live ? probe(parser, &name, next) : CLTAPE_MAYBE);
}

/* A driver's macro may take arguments, as __has_extension does. */
static void skip_arguments(struct expression_parser *parser)
{
    size_t nesting = accept(parser, "(");
    for (; nesting && parser->position < parser->tokens.count; parser->position++) {
        nesting += cltape_tokens_have(parser->tokens, parser->position, "(");
        nesting -= cltape_tokens_have(parser->tokens, parser->position, ")");
    }
}

static struct if_integer parse_primary(struct expression_parser *parser, bool live)
{
    if (accept(parser, "(")) {
        struct if_integer value = descend(parser, live, parse_conditional);
        return accept(parser, ")") ? value : fail(parser);
    }
    if (parser->position == parser->tokens.count)
        return fail(parser);

    const struct cltape_token *token = &parser->tokens.items[parser->position++];
    if (cltape_token_is_has_include(token))
        return parse_has_include(parser, live, !cltape_token_is(token, "__has_include"));
    switch (token->kind) {
    case CLTAPE_TOKEN_NUMBER:
    case CLTAPE_TOKEN_CHARACTER:
        return integer_of_literal(token);
    case CLTAPE_TOKEN_IDENTIFIER: /* `true` is a keyword in OpenCL C */
        return boolean(cltape_token_is(token, "true"));
    case CLTAPE_TOKEN_UNKNOWN:
        skip_arguments(parser);
        return unknown;
    default:
        return fail(parser);
    }
}

static struct if_integer parse_unary(struct expression_parser *parser, bool live)
{
    /* Each is a binary operator with a constant on its left. */
    static const struct {
        const char *text;
        enum if_operator operation;
        uint64_t left;
    } operators[] = {
        {"!", OPERATOR_EQUAL, 0},
        {"+", OPERATOR_ADD, 0},
        {"-", OPERATOR_SUBTRACT, 0},
        {"~", OPERATOR_BIT_XOR, UINT64_MAX},
    };
    for (size_t i = 0; i < CLTAPE_COUNT_OF(operators); i++) {
        if (accept(parser, operators[i].text)) {
            struct if_integer left = {.bits = operators[i].left, .known = true};
            return integer_apply(operators[i].operation, left, descend(parser, live, parse_unary));
        }
    }
    return parse_primary(parser, live);
}

static const struct binary_operator *accept_operator(struct expression_parser *parser,
                                                     unsigned precedence)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(binary_operators); i++) {
        if (binary_operators[i].precedence > precedence && accept(parser, binary_operators[i].text))
            return &binary_operators[i];
    }
    return NULL;
}

/* Takes the operators that bind more tightly than `precedence`. */
static struct if_integer parse_binary(struct expression_parser *parser, bool live,
                                      unsigned precedence)
{
    struct if_integer left = descend(parser, live, parse_unary);
    const struct binary_operator *binary;
    while ((binary = accept_operator(parser, precedence))) {
        enum cltape_truth truth = integer_truth(left);
        bool decided = (binary->operation == OPERATOR_AND && truth == CLTAPE_NO) ||
                       (binary->operation == OPERATOR_OR && truth == CLTAPE_YES);
        struct if_integer right = parse_binary(parser, live && !decided, binary->precedence);
        left = integer_apply(binary->operation, left, right);
    }
    return left;
}

static struct if_integer parse_conditional(struct expression_parser *parser, bool live)
{
    struct if_integer condition = parse_binary(parser, live, 0);
    if (!accept(parser, "?"))
        return condition;
    enum cltape_truth truth = integer_truth(condition);
    struct if_integer yes = descend(parser, live && truth != CLTAPE_NO, parse_conditional);
    if (!accept(parser, ":"))
        return fail(parser);
    struct if_integer no = descend(parser, live && truth != CLTAPE_YES, parse_conditional);

    struct if_integer value = truth == CLTAPE_YES ? yes : no;
    value.is_unsigned = yes.is_unsigned || no.is_unsigned;
    value.known &= truth != CLTAPE_MAYBE;
    return value;
}

static void count_outcome(struct cltape_decision *decision, size_t candidate,
                          enum cltape_truth truth)
{
    decision->if_true |= (uint64_t)(truth != CLTAPE_NO) << candidate;
    decision->if_false |= (uint64_t)(truth != CLTAPE_YES) << candidate;
    decision->truth = decision->if_true && decision->if_false ? CLTAPE_MAYBE : truth;
}

static struct cltape_decision test_macro(struct cltape_macro *macro, bool wants_defined)
{
    struct cltape_decision decision = {.truth = CLTAPE_MAYBE, .macro = macro};
    for (size_t i = 0; macro && i < macro->candidates.count; i++) {
        bool defined = macro->candidates.items[i]->kind != CLTAPE_DEFINITION_NONE;
        count_outcome(&decision, i, defined == wants_defined ? CLTAPE_YES : CLTAPE_NO);
    }
    return decision;
}

static struct cltape_decision test_expression(struct cltape_macros *macros,
                                              struct cltape_include_search *search,
                                              const struct cltape_file *file,
                                              struct cltape_tokens line)
{
    struct cltape_expansion expansion = {.macros = macros, .line = line, .is_condition = true};
    struct cltape_decision decision = {.truth = CLTAPE_MAYBE};
    bool one_macro = true;
    bool probes_files = false;

    for (struct cltape_tokens tokens; cltape_expansion_next(&expansion, &tokens);) {
        struct expression_parser parser = {.search = search, .file = file, .tokens = tokens};
        struct if_integer value = parse_conditional(&parser, true);
        bool malformed = parser.malformed || parser.position < tokens.count;
        probes_files |= parser.probes_files;
        if (malformed && !expansion.uses_unknown)
            continue; /* a build that got here failed */

        const struct cltape_choice *choice = CLTAPE_ITEMS(&expansion.choices, struct cltape_choice);
        one_macro = one_macro && expansion.choices.size == sizeof *choice;
        decision.macro = one_macro ? choice->macro : NULL;
        count_outcome(&decision, one_macro ? choice->candidate : 0,
                      integer_truth(malformed ? unknown : value));
        if (decision.truth == CLTAPE_MAYBE && !one_macro && !probes_files)
            break; /* the other variants can add nothing */
    }
    if (expansion.truncated) {
        decision = (struct cltape_decision){.truth = CLTAPE_MAYBE};
        macros->workspace->incomplete |= probes_files;
    }
    cltape_expansion_release(&expansion);
    return decision;
}

/* Whether the branch starts with a #define and spans the file, bar a leading #pragma once. */
static bool has_shape_of_guard(const struct cltape_file *file,
                               const struct cltape_directive *branch)
{
    const struct cltape_directives *all = &file->text->directives;
    return file->kind != CLTAPE_INPUT_SOURCE && branch->kind == CLTAPE_DIRECTIVE_IF &&
           branch - all->items <= 1 && branch->branch_end == all->count - 1 &&
           branch[1].kind == CLTAPE_DIRECTIVE_DEFINE;
}

static bool starts_by_defining(struct cltape_macros *macros, struct cltape_directive *branch,
                               const struct cltape_macro *macro)
{
    struct cltape_tokens line = cltape_directive_tokens(macros->workspace, &branch[1]);
    return line.count && cltape_macros_find(macros, &line.items[0]) == macro;
}

struct cltape_decision cltape_condition_decide(struct cltape_macros *macros,
                                               struct cltape_include_search *search,
                                               const struct cltape_file *file,
                                               struct cltape_directive *directive)
{
    if (directive->test == CLTAPE_TEST_NONE)
        return (struct cltape_decision){.truth = CLTAPE_YES};

    struct cltape_tokens line = cltape_directive_tokens(macros->workspace, directive);
    struct cltape_decision decision;
    if (directive->test == CLTAPE_TEST_EXPRESSION) {
        decision = test_expression(macros, search, file, line);
    } else {
        decision = test_macro(line.count ? cltape_macros_find(macros, &line.items[0]) : NULL,
                              directive->test == CLTAPE_TEST_DEFINED);
    }
    if (decision.macro && has_shape_of_guard(file, directive) &&
        starts_by_defining(macros, directive, decision.macro))
        decision.on_guard = decision.macro->is_guard = true;
    return decision;
}

struct cltape_decision cltape_condition_passes_guard(struct cltape_macro *guard)
{
    struct cltape_decision decision = test_macro(guard, false);
    decision.on_guard = true;
    return decision;
}

void cltape_condition_assume(struct cltape_macros *macros, const struct cltape_decision *decision,
                             bool outcome)
{
    if (decision->macro)
        cltape_macros_narrow(macros, decision->macro,
                             outcome ? decision->if_true : decision->if_false);
}
