#include "model/programs/tokens.h"

#include <string.h>

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\v\f");
        const char *end = g_str_has_prefix(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (end)
            at = end + 2;
        else if (g_str_has_prefix(at, "//"))
            at += strcspn(at, "\n");
        else
            return at;
    }
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character & 0x80;
}

/* Returns the place after the first `last` that has no backslash before it. */
static const char *skip_through(const char *at, char last)
{
    while (*at && *at != last)
        at += *at == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *end_of_token(const char *at)
{
    if (*at == '#')
        return skip_through(at + 1, '\n');
    if (*at == '"' || *at == '\'')
        return skip_through(at + 1, *at);
    if (!is_word_character(*at))
        return at + MAX(strspn(at, "+-*%&|^<>=!"), 1);
    while (is_word_character(*at))
        at++;
    return at;
}

GArray *cltape_tokens_split(const char *source)
{
    GArray *tokens = g_array_new(false, false, sizeof(struct cltape_source_token));
    for (const char *at = skip_blanks(source), *end; *at; at = skip_blanks(end)) {
        end = end_of_token(at);
        g_array_append_vals(tokens, &(struct cltape_source_token){at, (size_t)(end - at)}, 1);
    }
    return tokens;
}

bool cltape_token_is(struct cltape_source_token token, const char *text)
{
    return token.size == strlen(text) && memcmp(token.text, text, token.size) == 0;
}

int cltape_token_nesting(struct cltape_source_token token)
{
    return (strchr("([{", *token.text) != NULL) - (strchr(")]}", *token.text) != NULL);
}

guint cltape_tokens_skip_brackets(const GArray *tokens, guint open)
{
    int depth = 0;
    do
        depth += cltape_token_nesting(CLTAPE_TOKEN(tokens, open++));
    while (depth > 0 && open < tokens->len);
    return open;
}

char *cltape_tokens_join(const GArray *tokens, guint first, guint end)
{
    GString *text = g_string_new(NULL);
    for (guint i = first; i < end; i++) {
        g_string_append_len(text, CLTAPE_TOKEN(tokens, i).text,
                            (gssize)CLTAPE_TOKEN(tokens, i).size);
        g_string_append_c(text, ' ');
    }
    return g_string_free(text, false);
}
