/* The directives of a text that bear on what it includes. A text is scanned once, however often
 * it is included, and a directive's line is read only when a live branch reaches it. */
#pragma once

#include "recorder/includes/lexer.h"

enum cltape_directive_kind {
    CLTAPE_DIRECTIVE_IF,
    CLTAPE_DIRECTIVE_ELSE, /* #elif too */
    CLTAPE_DIRECTIVE_ENDIF,
    CLTAPE_DIRECTIVE_DEFINE,
    CLTAPE_DIRECTIVE_UNDEF,
    CLTAPE_DIRECTIVE_INCLUDE,
    CLTAPE_DIRECTIVE_INCLUDE_NEXT,
    CLTAPE_DIRECTIVE_PRAGMA,
};

enum cltape_test {
    CLTAPE_TEST_NONE,
    CLTAPE_TEST_EXPRESSION,
    CLTAPE_TEST_DEFINED,
    CLTAPE_TEST_UNDEFINED,
};

struct cltape_directive {
    enum cltape_directive_kind kind;
    enum cltape_test test;
    size_t branch_end; /* for IF and ELSE: the index of the matching ELSE or ENDIF */
    const char *operands;
    const char *line_end;
    struct cltape_tokens tokens;          /* filled by cltape_directive_tokens */
    struct cltape_definition *definition; /* for DEFINE, once it has been reached */
};

/* Conditionals are always balanced here, even if the text's are not. */
struct cltape_directives {
    struct cltape_directive *items;
    size_t count;
};

struct cltape_directives cltape_directives_scan(struct cltape_workspace *workspace,
                                                const char *text, size_t size);

struct cltape_tokens cltape_directive_tokens(struct cltape_workspace *workspace,
                                             struct cltape_directive *directive);
