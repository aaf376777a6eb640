#include "recorder/includes/tokens.h"

static bool is_literal(const struct cltape_token *token)
{
    return token->kind == CLTAPE_TOKEN_STRING || token->kind == CLTAPE_TOKEN_CHARACTER;
}

static const char *leading_slash(struct cltape_tokens tokens)
{
    bool is_bare = tokens.count && !is_literal(tokens.items) &&
                   tokens.items[0].kind != CLTAPE_TOKEN_ANGLED_NAME;
    return is_bare ? tokens.items[0].slash : NULL;
}

static const char *const *all_backslashes(struct cltape_workspace *workspace,
                                          struct cltape_tokens tokens)
{
    struct cltape_buffer all = {0};
    for (size_t i = 0; i < tokens.count; i++)
        for (const char *const *own = tokens.items[i].backslashes; own && *own; own++)
            cltape_workspace_append(workspace, &all, own, sizeof *own);
    return cltape_workspace_keep_list(workspace, &all);
}

static void append_escaped(struct cltape_workspace *workspace, struct cltape_buffer *text,
                           const struct cltape_token *token)
{
    for (size_t i = 0; i < token->size && workspace->steps_left; i++) {
        if (token->text[i] == '"' || token->text[i] == '\\')
            cltape_workspace_append(workspace, text, "\\", 1);
        cltape_workspace_append(workspace, text, &token->text[i], 1);
    }
}

static void spell(struct cltape_workspace *workspace, struct cltape_buffer *text,
                  struct cltape_tokens tokens, bool escape)
{
    for (size_t i = 0; i < tokens.count; i++) {
        const struct cltape_token *token = &tokens.items[i];
        if (i > 0 && token->spaced)
            cltape_workspace_append(workspace, text, " ", 1);
        if (escape && is_literal(token))
            append_escaped(workspace, text, token);
        else
            cltape_workspace_append(workspace, text, token->text, token->size);
    }
}

struct cltape_token cltape_tokens_stringify(struct cltape_workspace *workspace,
                                            struct cltape_tokens tokens)
{
    struct cltape_buffer text = {0};
    cltape_workspace_append(workspace, &text, "\"", 1);
    spell(workspace, &text, tokens, true);
    cltape_workspace_append(workspace, &text, "\"", 1);

    size_t size = text.size;
    const char *kept = cltape_workspace_keep(workspace, &text);
    return (struct cltape_token){.text = kept ? kept : "\"\"",
                                 .size = kept ? size : 2,
                                 .slash = leading_slash(tokens),
                                 .backslashes = all_backslashes(workspace, tokens),
                                 .kind = CLTAPE_TOKEN_STRING};
}

void cltape_token_paste(struct cltape_workspace *workspace, struct cltape_token *left,
                        const struct cltape_token *right)
{
    char *text = cltape_workspace_alloc(workspace, left->size + right->size);
    if (!text)
        return;
    memcpy(text, left->text, left->size);
    memcpy(text + left->size, right->text, right->size);
    left->text = text;
    left->size += right->size;
    left->unexpandable = false;
    if (right->kind == CLTAPE_TOKEN_UNKNOWN)
        left->kind = CLTAPE_TOKEN_UNKNOWN;
}

/* A macro yields <name> in pieces. */
static size_t join_angled_name(struct cltape_workspace *workspace, struct cltape_tokens tokens,
                               struct cltape_header_name *name)
{
    size_t close = 1;
    while (close < tokens.count && !cltape_tokens_have(tokens, close, ">"))
        close++;
    if (close == tokens.count)
        return 0;

    struct cltape_tokens pieces = cltape_tokens_slice(tokens, 1, close);
    struct cltape_buffer path = {0};
    spell(workspace, &path, pieces, false);
    *name =
        (struct cltape_header_name){cltape_workspace_keep(workspace, &path), leading_slash(pieces),
                                    true, all_backslashes(workspace, pieces)};
    return name->path ? close + 1 : 0;
}

size_t cltape_tokens_header_name(struct cltape_workspace *workspace, struct cltape_tokens tokens,
                                 struct cltape_header_name *name)
{
    if (tokens.count == 0)
        return 0;
    const struct cltape_token *first = &tokens.items[0];
    if (cltape_token_is(first, "<"))
        return join_angled_name(workspace, tokens, name);
    if (first->kind != CLTAPE_TOKEN_STRING && first->kind != CLTAPE_TOKEN_ANGLED_NAME)
        return 0;

    char *path = cltape_workspace_alloc(workspace, first->size - 1);
    if (!path)
        return 0;
    memcpy(path, first->text + 1, first->size - 2);
    *name =
        (struct cltape_header_name){path, first->slash, first->text[0] == '<', first->backslashes};
    return 1;
}
