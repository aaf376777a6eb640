#include "recorder/includes/expression.h"

#include "recorder/includes/lexer.h"

enum {
    MAX_DEPTH = 128
};

static const struct binary_operator {
    const char *text;
    unsigned precedence;
    enum cltape_operator operation;
} binary_operators[] = {
    {"||", 1, CLTAPE_OPERATOR_OR},          {"&&", 2, CLTAPE_OPERATOR_AND},
    {"|", 3, CLTAPE_OPERATOR_BIT_OR},       {"^", 4, CLTAPE_OPERATOR_BIT_XOR},
    {"&", 5, CLTAPE_OPERATOR_BIT_AND},      {"==", 6, CLTAPE_OPERATOR_EQUAL},
    {"!=", 6, CLTAPE_OPERATOR_UNEQUAL},     {"<", 7, CLTAPE_OPERATOR_LESS},
    {">", 7, CLTAPE_OPERATOR_GREATER},      {"<=", 7, CLTAPE_OPERATOR_AT_MOST},
    {">=", 7, CLTAPE_OPERATOR_AT_LEAST},    {"<<", 8, CLTAPE_OPERATOR_SHIFT_LEFT},
    {">>", 8, CLTAPE_OPERATOR_SHIFT_RIGHT}, {"+", 9, CLTAPE_OPERATOR_ADD},
    {"-", 9, CLTAPE_OPERATOR_SUBTRACT},     {"*", 10, CLTAPE_OPERATOR_MULTIPLY},
    {"/", 10, CLTAPE_OPERATOR_DIVIDE},      {"%", 10, CLTAPE_OPERATOR_REMAINDER},
};

/* In the functions below, `live` is false within an operand that cannot affect the result. */
struct expression_parser {
    struct cltape_search *search;
    const struct cltape_file *file;
    struct cltape_tokens tokens;
    size_t position;
    unsigned depth;
    struct cltape_evaluation result;
};

static struct cltape_integer parse_conditional(struct expression_parser *parser, bool live);
static struct cltape_integer parse_unary(struct expression_parser *parser, bool live);

static struct cltape_integer fail(struct expression_parser *parser)
{
    parser->result.malformed = true;
    parser->position = parser->tokens.count;
    return cltape_integer_of_truth(CLTAPE_MAYBE);
}

static bool accept(struct expression_parser *parser, const char *text)
{
    bool found = cltape_tokens_have(parser->tokens, parser->position, text);
    parser->position += found;
    return found;
}

/* All recursion that the text controls goes through here. */
static struct cltape_integer descend(struct expression_parser *parser, bool live,
                                     struct cltape_integer (*parse)(struct expression_parser *,
                                                                    bool))
{
    if (parser->depth == MAX_DEPTH) {
        parser->search->workspace->incomplete = true;
        return fail(parser);
    }
    parser->depth++;
    struct cltape_integer value = parse(parser, live);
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

static struct cltape_integer parse_has_include(struct expression_parser *parser, bool live,
                                               bool next)
{
    parser->result.probes_files = true;
    if (!accept(parser, "("))
        return fail(parser);
    struct cltape_header_name name;
    struct cltape_tokens rest =
        cltape_tokens_slice(parser->tokens, parser->position, parser->tokens.count);
    size_t taken = cltape_tokens_header_name(parser->search->workspace, rest, &name);
    parser->position += taken;
    if (!taken || !accept(parser, ")"))
        return fail(parser);
    return cltape_integer_of_truth(live ? probe(parser, &name, next) : CLTAPE_MAYBE);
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

static struct cltape_integer parse_primary(struct expression_parser *parser, bool live)
{
    if (accept(parser, "(")) {
        struct cltape_integer value = descend(parser, live, parse_conditional);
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
        return cltape_integer_of_literal(token);
    case CLTAPE_TOKEN_IDENTIFIER: /* `true` is a keyword in OpenCL C */
        return cltape_integer_of_truth(cltape_token_is(token, "true") ? CLTAPE_YES : CLTAPE_NO);
    case CLTAPE_TOKEN_UNKNOWN:
        skip_arguments(parser);
        return cltape_integer_of_truth(CLTAPE_MAYBE);
    default:
        return fail(parser);
    }
}

static struct cltape_integer parse_unary(struct expression_parser *parser, bool live)
{
    /* Each is a binary operator with a constant on its left. */
    static const struct {
        const char *text;
        enum cltape_operator operation;
        uint64_t left;
    } operators[] = {
        {"!", CLTAPE_OPERATOR_EQUAL, 0},
        {"+", CLTAPE_OPERATOR_ADD, 0},
        {"-", CLTAPE_OPERATOR_SUBTRACT, 0},
        {"~", CLTAPE_OPERATOR_BIT_XOR, UINT64_MAX},
    };
    for (size_t i = 0; i < CLTAPE_COUNT_OF(operators); i++) {
        if (accept(parser, operators[i].text)) {
            struct cltape_integer left = {.bits = operators[i].left, .known = true};
            return cltape_integer_apply(operators[i].operation, left,
                                        descend(parser, live, parse_unary));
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
static struct cltape_integer parse_binary(struct expression_parser *parser, bool live,
                                          unsigned precedence)
{
    struct cltape_integer left = descend(parser, live, parse_unary);
    const struct binary_operator *binary;
    while ((binary = accept_operator(parser, precedence))) {
        enum cltape_truth truth = cltape_integer_truth(left);
        bool decided = (binary->operation == CLTAPE_OPERATOR_AND && truth == CLTAPE_NO) ||
                       (binary->operation == CLTAPE_OPERATOR_OR && truth == CLTAPE_YES);
        struct cltape_integer right = parse_binary(parser, live && !decided, binary->precedence);
        left = cltape_integer_apply(binary->operation, left, right);
    }
    return left;
}

static struct cltape_integer parse_conditional(struct expression_parser *parser, bool live)
{
    struct cltape_integer condition = parse_binary(parser, live, 0);
    if (!accept(parser, "?"))
        return condition;
    enum cltape_truth truth = cltape_integer_truth(condition);
    struct cltape_integer yes = descend(parser, live && truth != CLTAPE_NO, parse_conditional);
    if (!accept(parser, ":"))
        return fail(parser);
    struct cltape_integer no = descend(parser, live && truth != CLTAPE_YES, parse_conditional);

    struct cltape_integer value = truth == CLTAPE_YES ? yes : no;
    value.is_unsigned = yes.is_unsigned || no.is_unsigned;
    value.known &= truth != CLTAPE_MAYBE;
    return value;
}

struct cltape_evaluation cltape_expression_evaluate(struct cltape_search *search,
                                                    const struct cltape_file *file,
                                                    struct cltape_tokens tokens)
{
    struct expression_parser parser = {.search = search, .file = file, .tokens = tokens};
    struct cltape_integer value = parse_conditional(&parser, true);
    parser.result.malformed |= parser.position < tokens.count;
    parser.result.truth = parser.result.malformed ? CLTAPE_MAYBE : cltape_integer_truth(value);
    return parser.result;
}
