#include "analysis/export/syntax.h"

#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_STEM = 40,
    LINE_WIDTH = 100,
    SHORT_LIST = 40
};

#define INDENT "    "
#define CONTINUATION INDENT INDENT INDENT

char *cltape_c_string(const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    GString *literal = g_string_new(escaped);
    g_string_replace(literal, "?", "\\?", 0); /* or two would begin a trigraph */
    return g_string_free(g_string_append_c(g_string_prepend_c(literal, '"'), '"'), false);
}

char *cltape_c_comment(const char *text)
{
    GString *comment = g_string_new(NULL);
    char last = ' ';
    for (const char *at = text; *at; last = *at++) {
        if ((last == '*' && *at == '/') || (last == '/' && *at == '*') ||
            (last == '?' && *at == '?'))
            g_string_append_c(comment, ' ');
        g_string_append_c(comment, g_ascii_isprint(*at) && *at != '\\' ? *at : '_');
    }
    return g_string_free(comment, false);
}

char *cltape_c_stem(const char *text)
{
    GString *stem = g_string_new(NULL);
    bool is_apart = false;
    for (const char *at = text; *at && stem->len < LONGEST_STEM; at++) {
        bool is_kept = stem->len ? g_ascii_isalnum(*at) : g_ascii_isalpha(*at);
        if (is_kept && stem->len && (is_apart || (g_ascii_isupper(*at) && g_ascii_islower(at[-1]))))
            g_string_append_c(stem, '_');
        if (is_kept)
            g_string_append_c(stem, g_ascii_tolower(*at));
        is_apart = !is_kept;
    }
    if (g_regex_match_simple("^(cl(_|$)|on$|is_reference$)", stem->str, 0, 0))
        g_string_prepend(stem, "the_");
    return g_string_free(stem, false);
}

/* Returns the length of the text up to and including the next comma that is in no string, comment
 * or short list. Without such a comma, that is all of it. */
static size_t measure_piece(const char *text)
{
    const char *at = text;
    for (bool is_quoted = false; *at && (is_quoted || *at != ','); at++) {
        if (!is_quoted && g_str_has_prefix(at, "/*"))
            return strlen(text);
        size_t plain = is_quoted || *at != '{' ? 0 : strcspn(at, "}\"");
        at += plain < SHORT_LIST && at[plain] == '}' ? plain : 0;
        is_quoted ^= *at == '"';
        at += *at == '\\' && at[1];
    }
    return (size_t)(at - text) + (*at == ',');
}

void cltape_c_put_statement(GString *out, const char *statement)
{
    size_t line = out->len;
    g_string_append(out, INDENT);
    for (const char *at = statement; *at;) {
        size_t length = measure_piece(at);
        if (at != statement && *at == ' ' && out->len - line + length > LINE_WIDTH) {
            line = g_string_append_c(out, '\n')->len;
            g_string_append(out, CONTINUATION);
            at++, length--;
        }
        g_string_append_len(out, at, (gssize)length);
        at += length;
    }
    g_string_append_c(out, '\n');
}
