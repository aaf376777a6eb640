#include "recorder/includes/directives.h"

static const struct keyword {
    const char *name;
    enum cltape_directive_kind kind;
    enum cltape_test test;
} keywords[] = {
    {"define", CLTAPE_DIRECTIVE_DEFINE, CLTAPE_TEST_NONE},
    {"undef", CLTAPE_DIRECTIVE_UNDEF, CLTAPE_TEST_NONE},
    {"if", CLTAPE_DIRECTIVE_IF, CLTAPE_TEST_EXPRESSION},
    {"ifdef", CLTAPE_DIRECTIVE_IF, CLTAPE_TEST_DEFINED},
    {"ifndef", CLTAPE_DIRECTIVE_IF, CLTAPE_TEST_UNDEFINED},
    {"elif", CLTAPE_DIRECTIVE_ELSE, CLTAPE_TEST_EXPRESSION},
    {"elifdef", CLTAPE_DIRECTIVE_ELSE, CLTAPE_TEST_DEFINED},
    {"elifndef", CLTAPE_DIRECTIVE_ELSE, CLTAPE_TEST_UNDEFINED},
    {"else", CLTAPE_DIRECTIVE_ELSE, CLTAPE_TEST_NONE},
    {"endif", CLTAPE_DIRECTIVE_ENDIF, CLTAPE_TEST_NONE},
    {"include", CLTAPE_DIRECTIVE_INCLUDE, CLTAPE_TEST_NONE},
    {"import", CLTAPE_DIRECTIVE_INCLUDE, CLTAPE_TEST_NONE},
    {"include_next", CLTAPE_DIRECTIVE_INCLUDE_NEXT, CLTAPE_TEST_NONE},
    {"pragma", CLTAPE_DIRECTIVE_PRAGMA, CLTAPE_TEST_NONE},
};

struct scan {
    struct cltape_workspace *workspace;
    struct cltape_buffer directives;
    struct cltape_buffer open_branches; /* indices, innermost last */
};

static const struct keyword *read_keyword(struct scan *scan, struct cltape_lexer *lexer)
{
    struct cltape_token name;
    if (!cltape_lexer_next(scan->workspace, lexer, false, &name))
        return NULL;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(keywords); i++) {
        if (cltape_token_is(&name, keywords[i].name))
            return &keywords[i];
    }
    return NULL;
}

static void add_directive(struct scan *scan, struct cltape_directive directive)
{
    bool opens = directive.kind == CLTAPE_DIRECTIVE_IF || directive.kind == CLTAPE_DIRECTIVE_ELSE;
    bool ends = directive.kind == CLTAPE_DIRECTIVE_ELSE || directive.kind == CLTAPE_DIRECTIVE_ENDIF;
    size_t index = CLTAPE_ITEM_COUNT(&scan->directives, struct cltape_directive);
    size_t depth = CLTAPE_ITEM_COUNT(&scan->open_branches, size_t);

    if (ends && depth == 0)
        return;
    if (!cltape_workspace_append(scan->workspace, &scan->directives, &directive, sizeof directive))
        return;
    if (ends) {
        size_t opener = CLTAPE_ITEMS(&scan->open_branches, size_t)[depth - 1];
        CLTAPE_ITEMS(&scan->directives, struct cltape_directive)[opener].branch_end = index;
        scan->open_branches.size -= sizeof opener;
    }
    if (opens)
        cltape_workspace_append(scan->workspace, &scan->open_branches, &index, sizeof index);
}

struct cltape_directives cltape_directives_scan(struct cltape_workspace *workspace,
                                                const char *text, size_t size)
{
    struct scan scan = {.workspace = workspace};
    struct cltape_lexer lexer = cltape_lexer_open(text, size);
    while (workspace->steps_left && cltape_lexer_find_directive(&lexer)) {
        const struct keyword *keyword = read_keyword(&scan, &lexer);
        const char *operands = lexer.at;
        cltape_lexer_skip_line(&lexer);
        if (keyword) {
            add_directive(&scan, (struct cltape_directive){.kind = keyword->kind,
                                                           .test = keyword->test,
                                                           .operands = operands,
                                                           .line_end = lexer.at});
        }
    }
    while (workspace->steps_left && scan.open_branches.size)
        add_directive(&scan, (struct cltape_directive){.kind = CLTAPE_DIRECTIVE_ENDIF});
    cltape_buffer_release(&scan.open_branches);

    size_t count = CLTAPE_ITEM_COUNT(&scan.directives, struct cltape_directive);
    struct cltape_directive *items = cltape_workspace_keep(workspace, &scan.directives);
    return (struct cltape_directives){items, items ? count : 0};
}

struct cltape_tokens cltape_directive_tokens(struct cltape_workspace *workspace,
                                             struct cltape_directive *directive)
{
    if (!directive->tokens.items) {
        struct cltape_lexer line = {.at = directive->operands, .end = directive->line_end};
        enum cltape_angled_names angled = directive->test == CLTAPE_TEST_EXPRESSION
                                              ? CLTAPE_ANGLED_IN_HAS_INCLUDE
                                              : CLTAPE_ANGLED_FIRST;
        directive->tokens = cltape_lexer_rest_of_line(workspace, line, angled);
    }
    return directive->tokens;
}
