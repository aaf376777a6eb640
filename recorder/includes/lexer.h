/* Splits source text into preprocessing tokens, a logical line at a time, through comments and line
 * continuations. It also reads the file names that tokens spell. */
#pragma once

#include "recorder/includes/workspace.h"

#include <string.h>

enum cltape_token_kind {
    CLTAPE_TOKEN_PUNCTUATOR,
    CLTAPE_TOKEN_IDENTIFIER,
    CLTAPE_TOKEN_NUMBER,
    CLTAPE_TOKEN_CHARACTER,
    CLTAPE_TOKEN_STRING,
    CLTAPE_TOKEN_ANGLED_NAME,
    CLTAPE_TOKEN_UNKNOWN, /* stands for whatever one of the driver's macros expands to */
};

struct cltape_token {
    const char *text;
    size_t size;
    /* Where the token, or its quoted part, was written, if that begins an absolute path. */
    const char *slash;
    /* Where each backslash was written, up to a NULL. This is only for Windows paths. */
    const char *const *backslashes;
    enum cltape_token_kind kind;
    bool spaced;       /* white space comes before it */
    bool unexpandable; /* it was met inside its own expansion */
};

struct cltape_tokens {
    const struct cltape_token *items;
    size_t count;
};

struct cltape_header_name {
    const char *path;
    const char *slash; /* where an absolute path's first character was written */
    bool angled;
    const char *const *backslashes;
};

static inline bool cltape_token_is(const struct cltape_token *token, const char *text)
{
    return token->size == strlen(text) && memcmp(token->text, text, token->size) == 0;
}

static inline bool cltape_tokens_have(struct cltape_tokens tokens, size_t index, const char *text)
{
    return index < tokens.count && cltape_token_is(&tokens.items[index], text);
}

static inline struct cltape_tokens cltape_tokens_in(const struct cltape_buffer *buffer)
{
    return (struct cltape_tokens){CLTAPE_ITEMS(buffer, struct cltape_token),
                                  CLTAPE_ITEM_COUNT(buffer, struct cltape_token)};
}

static inline struct cltape_tokens cltape_tokens_slice(struct cltape_tokens tokens, size_t begin,
                                                       size_t end)
{
    return (struct cltape_tokens){begin < end ? tokens.items + begin : NULL, end - begin};
}

/* The # and ## operators. */
struct cltape_token cltape_tokens_stringify(struct cltape_workspace *workspace,
                                            struct cltape_tokens tokens);
void cltape_token_paste(struct cltape_workspace *workspace, struct cltape_token *left,
                        const struct cltape_token *right);

/* Reads the "name" or <name> that the tokens start with. Returns how many it took; 0 if none. */
size_t cltape_tokens_header_name(struct cltape_workspace *workspace, struct cltape_tokens tokens,
                                 struct cltape_header_name *name);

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

/* Reads the next token, or returns false at the end of the line. With `angled`, <...> is one token.
 */
bool cltape_lexer_next(struct cltape_workspace *workspace, struct cltape_lexer *lexer, bool angled,
                       struct cltape_token *token);

struct cltape_tokens cltape_lexer_rest_of_line(struct cltape_workspace *workspace,
                                               struct cltape_lexer lexer,
                                               enum cltape_angled_names angled);

bool cltape_token_is_has_include(const struct cltape_token *token);
