#include "analysis/sources/embedded.h"

#include <string.h>

/* The macro's group takes balanced parentheses. */
#define WRAPPER(macro)                                                                          \
    "(?://[^\\n]*|/\\*.*?\\*/)(*SKIP)(*FAIL)|\\bR\"(?<end>\\w*|=+)\\((?<raw>.*?)\\)\\k<end>\"|" \
    "\\b" macro "\\s*(?<macro>\\((?:[^()]++|(?&macro))*+\\))"

/* Returns NULL for a string or a call that holds no code. Free it. */
static char *unwrap(const GMatchInfo *match, int *begin, int *end)
{
    g_autofree char *call = g_match_info_fetch_named(match, "macro");
    if (!call || !*call) {
        g_match_info_fetch_named_pos(match, "raw", begin, end);
        return g_match_info_fetch_named(match, "raw");
    }
    g_match_info_fetch_named_pos(match, "macro", begin, end);
    call[strlen(call) - 1] = '\0';
    if (!strchr(call, '{'))
        return NULL;
    /* Such a macro joins all lines, so directives stand between escaped line ends. */
    g_autoptr(GRegex) line_end =
        g_regex_new("\"(?:\\\\.|[^\"\\\\])*\"(*SKIP)(*FAIL)|\\\\n", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(line_end, call + 1, -1, 0, "\n", 0, NULL);
}

static unsigned count_lines(const char *text, size_t size)
{
    unsigned lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

GPtrArray *cltape_embedded_code_find(const char *text, bool is_host_code)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) wrapper =
        g_regex_new(is_host_code ? WRAPPER("[A-Z_]*(?:STR|SRC|SOURCE|CODE|TEXT|KERNEL)[A-Z_]*")
                                 : WRAPPER("[A-Z_]*STRING[A-Z_]*"),
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) code = g_string_new(NULL);
    int done = 0, begin, end;
    for (g_regex_match(wrapper, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *part = unwrap(match, &begin, &end);
        if (!part)
            continue;
        if (code->len && memchr(text + done, ';', (size_t)(begin - done))) {
            g_ptr_array_add(found, g_strdup(code->str));
            g_string_truncate(code, 0);
        }
        for (unsigned line = count_lines(code->str, code->len),
                      wanted = count_lines(text, (size_t)begin);
             line < wanted; line++)
            g_string_append_c(code, '\n');
        g_string_append(code, part);
        done = end;
    }
    if (code->len)
        g_ptr_array_add(found, g_strdup(code->str));
    return found;
}
