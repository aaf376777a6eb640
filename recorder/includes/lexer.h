/* Reads source text a logical line at a time, through comments and line continuations. */
#pragma once

#include "recorder/includes/tokens.h"

struct cltape_lexer {
    const char *at;
    const char *end;
    /* For a text made from another, as an unquoted option is: where each byte was written. */
    const char *start;
    const char *const *origins;
};

/* Where on a line <...> is a single name, whose parts are neither comments nor macros. */
enum cltape_angled_names {
    CLTAPE_ANGLED_NOWHERE,
    CLTAPE_ANGLED_FIRST,
    CLTAPE_ANGLED_IN_HAS_INCLUDE,
};

struct cltape_lexer cltape_lexer_open(const char *text, size_t size);

/* From the start of a line, moves past the next '#' that begins a directive. */
bool cltape_lexer_find_directive(struct cltape_lexer *lexer);

/* Moves to the start of the next line. */
void cltape_lexer_skip_line(struct cltape_lexer *lexer);

/* Reads the next token, or returns false at the end of the line. */
bool cltape_lexer_next(struct cltape_workspace *workspace, struct cltape_lexer *lexer,
                       struct cltape_token *token);

struct cltape_tokens cltape_lexer_rest_of_line(struct cltape_workspace *workspace,
                                               struct cltape_lexer lexer,
                                               enum cltape_angled_names angled);

bool cltape_token_is_has_include(const struct cltape_token *token);
