/* Preprocessing tokens, and the file names that they spell. */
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
    const char
        /* Where the token, or its quoted part, was written, if that begins an absolute path. */
        *slash;
    const char *const
        /* Where each backslash was written, up to a NULL. This is only for Windows paths. */
        *backslashes;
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
