#include "recorder/includes/lexer.h"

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

enum {
    END_OF_TEXT = -1
};

/* <ctype.h> is avoided, because the recorded program chooses the locale. */
static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool is_word(int c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || c >= 0x80;
}

static bool is_blank(int c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0';
}

static bool ends_line(int c)
{
    return c == '\n' || c == '\r' || c == END_OF_TEXT;
}

/* Like Clang, this allows blanks between the backslash and the end of the line. */
static void skip_continuations(struct cltape_lexer *lexer)
{
    while (lexer->at < lexer->end && *lexer->at == '\\') {
        const char *next = lexer->at + 1;
        while (next < lexer->end && is_blank(*next))
            next++;
        if (next == lexer->end || (*next != '\n' && *next != '\r'))
            return;
        bool crlf = *next == '\r' && next + 1 < lexer->end && next[1] == '\n';
        lexer->at = next + (crlf ? 2 : 1);
    }
}

static inline int peek(struct cltape_lexer *lexer)
{
    if (lexer->at < lexer->end && *lexer->at == '\\')
        skip_continuations(lexer);
    return lexer->at < lexer->end ? (unsigned char)*lexer->at : END_OF_TEXT;
}

static inline bool accept(struct cltape_lexer *lexer, const char *text)
{
    const char *before = lexer->at;
    for (; *text; text++, lexer->at++) {
        if (peek(lexer) != (unsigned char)*text) {
            lexer->at = before;
            return false;
        }
    }
    return true;
}

static bool skip_comment(struct cltape_lexer *lexer)
{
    if (accept(lexer, "//")) {
        while (!ends_line(peek(lexer)))
            lexer->at++;
        return true;
    }
    if (!accept(lexer, "/*"))
        return false;
    do {
        const char *star = memchr(lexer->at, '*', (size_t)(lexer->end - lexer->at));
        lexer->at = star ? star + 1 : lexer->end;
    } while (lexer->at < lexer->end && !accept(lexer, "/"));
    return true;
}

static bool skip_blanks(struct cltape_lexer *lexer)
{
    for (bool skipped = false;; skipped = true) {
        int c = peek(lexer);
        if (is_blank(c))
            lexer->at++;
        else if (c != '/' || !skip_comment(lexer))
            return skipped;
    }
}

/* Starts after the opening quote. Returns false if the line ends before the closing one. */
static bool skip_quoted(struct cltape_lexer *lexer, int close)
{
    for (int c = peek(lexer); !ends_line(c); c = peek(lexer)) {
        lexer->at++;
        if (c == close)
            return true;
        if (c == '\\' && close != '>' && !ends_line(peek(lexer)))
            lexer->at++;
    }
    return false;
}

struct cltape_lexer cltape_lexer_open(const char *text, size_t size)
{
    struct cltape_lexer lexer = {.at = text, .end = size ? text + size : text};
    accept(&lexer, "\xef\xbb\xbf");
    return lexer;
}

/* Nearly every byte of a build passes through here and nowhere else. */
void cltape_lexer_skip_line(struct cltape_lexer *lexer)
{
    static const bool matters[256] = {
        ['\n'] = true, ['\r'] = true, ['\\'] = true, ['/'] = true, ['"'] = true, ['\''] = true};
    for (;;) {
        const char *at = lexer->at;
        while (at < lexer->end && !matters[(unsigned char)*at])
            at++;
        lexer->at = at;

        int c = peek(lexer);
        if (c == END_OF_TEXT)
            return;
        if (c == '/' && skip_comment(lexer))
            continue;
        lexer->at++;
        if (ends_line(c))
            return;
        if (c == '"' || c == '\'')
            skip_quoted(lexer, c);
    }
}

bool cltape_lexer_find_directive(struct cltape_lexer *lexer)
{
    for (; lexer->at < lexer->end; cltape_lexer_skip_line(lexer)) {
        skip_blanks(lexer);
        if (accept(lexer, "#") || accept(lexer, "%:") || accept(lexer, "?\?="))
            return true;
    }
    return false;
}

static void skip_number(struct cltape_lexer *lexer)
{
    for (int c = peek(lexer); is_word(c) || c == '.'; c = peek(lexer)) {
        lexer->at++;
        bool exponent = c == 'e' || c == 'E' || c == 'p' || c == 'P';
        if (exponent && !accept(lexer, "+"))
            accept(lexer, "-");
    }
}

static void skip_punctuator(struct cltape_lexer *lexer)
{
    static const char *const long_ones[] = {"##", "&&", "||", "<<", ">>",
                                            "<=", ">=", "==", "!=", "..."};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(long_ones); i++) {
        if (accept(lexer, long_ones[i]))
            return;
    }
    lexer->at++;
}

static enum cltape_token_kind skip_token(struct cltape_lexer *lexer, bool angled)
{
    int c = peek(lexer);
    if (is_digit(c)) {
        skip_number(lexer);
        return CLTAPE_TOKEN_NUMBER;
    }
    if (is_word(c)) {
        while (is_word(peek(lexer)))
            lexer->at++;
        return CLTAPE_TOKEN_IDENTIFIER;
    }
    if (angled && accept(lexer, "<"))
        return skip_quoted(lexer, '>') ? CLTAPE_TOKEN_ANGLED_NAME : CLTAPE_TOKEN_PUNCTUATOR;
    if (accept(lexer, "\""))
        return skip_quoted(lexer, '"') ? CLTAPE_TOKEN_STRING : CLTAPE_TOKEN_PUNCTUATOR;
    if (accept(lexer, "'"))
        return skip_quoted(lexer, '\'') ? CLTAPE_TOKEN_CHARACTER : CLTAPE_TOKEN_PUNCTUATOR;
    skip_punctuator(lexer);
    return CLTAPE_TOKEN_PUNCTUATOR;
}

static const char *origin(const struct cltape_lexer *lexer)
{
    return lexer->origins ? lexer->origins[lexer->at - lexer->start] : lexer->at;
}

static const char *find_slash(const struct cltape_workspace *workspace,
                              struct cltape_lexer spelling, enum cltape_token_kind kind)
{
    if (kind == CLTAPE_TOKEN_STRING || kind == CLTAPE_TOKEN_ANGLED_NAME)
        spelling.at++;
    int first = peek(&spelling),
        second = spelling.end - spelling.at > 1 ? spelling.at[1] : END_OF_TEXT;
    return cltape_path_is_absolute(workspace, first, second) ? origin(&spelling) : NULL;
}

static const char *const *find_backslashes(struct cltape_workspace *workspace,
                                           struct cltape_lexer spelling, const char *end)
{
    struct cltape_buffer found = {0};
    for (; workspace->has_windows_paths && spelling.at < end; spelling.at++)
        if (peek(&spelling) == '\\' && spelling.at < end)
            cltape_workspace_append(workspace, &found, &(const char *){origin(&spelling)},
                                    sizeof(const char *));
    return cltape_workspace_keep_list(workspace, &found);
}

static bool drop_continuations(struct cltape_workspace *workspace, struct cltape_token *token)
{
    if (!memchr(token->text, '\\', token->size))
        return true;
    char *text = cltape_workspace_alloc(workspace, token->size);
    if (!text)
        return false;
    struct cltape_lexer spelling = {.at = token->text, .end = token->text + token->size};
    for (token->size = 0; peek(&spelling) != END_OF_TEXT; spelling.at++)
        text[token->size++] = *spelling.at;
    token->text = text;
    return true;
}

bool cltape_lexer_next(struct cltape_workspace *workspace, struct cltape_lexer *lexer, bool angled,
                       struct cltape_token *token)
{
    bool spaced = skip_blanks(lexer);
    if (ends_line(peek(lexer)))
        return false;
    struct cltape_lexer spelling = *lexer;
    enum cltape_token_kind kind = skip_token(lexer, angled);
    *token = (struct cltape_token){.text = spelling.at,
                                   .size = (size_t)(lexer->at - spelling.at),
                                   .slash = find_slash(workspace, spelling, kind),
                                   .backslashes = find_backslashes(workspace, spelling, lexer->at),
                                   .kind = kind,
                                   .spaced = spaced};
    return drop_continuations(workspace, token);
}

bool cltape_token_is_has_include(const struct cltape_token *token)
{
    return cltape_token_is(token, "__has_include") || cltape_token_is(token, "__has_include_next");
}

static bool expects_name(struct cltape_tokens before, enum cltape_angled_names angled)
{
    if (angled == CLTAPE_ANGLED_FIRST)
        return before.count == 0;
    return angled == CLTAPE_ANGLED_IN_HAS_INCLUDE && before.count >= 2 &&
           cltape_token_is_has_include(&before.items[before.count - 2]) &&
           cltape_token_is(&before.items[before.count - 1], "(");
}

struct cltape_tokens cltape_lexer_rest_of_line(struct cltape_workspace *workspace,
                                               struct cltape_lexer lexer,
                                               enum cltape_angled_names angled)
{
    struct cltape_buffer line = {0};
    struct cltape_token token;
    while (cltape_lexer_next(workspace, &lexer, expects_name(cltape_tokens_in(&line), angled),
                             &token)) {
        if (!cltape_workspace_append(workspace, &line, &token, sizeof token))
            break;
    }
    size_t count = CLTAPE_ITEM_COUNT(&line, struct cltape_token);
    const struct cltape_token *items = cltape_workspace_keep(workspace, &line);
    return (struct cltape_tokens){items, items ? count : 0};
}
