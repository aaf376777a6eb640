#include "analysis/causes/source.h"

#include <string.h>

#define ATTRIBUTES \
    "(?:__attribute__\\s*+(?<parentheses>\\((?:[^()]++|(?&parentheses))*+\\))\\s*+)*+"

/* Comments and macro definitions match too, so that the search passes over them. */
static const char kernel_pattern[] = "/\\*(?s:.*?)\\*/|//.*+|#\\s*+define(?:\\\\\\r?\\n|.)*+|"
                                     "\\b(?:__)?kernel\\s++" ATTRIBUTES "void\\s++" ATTRIBUTES
                                     "(?<name>\\w++)\\s*+\\((?![^()]*+\\)\\s*+\\()";

static const char line_directive_pattern[] = "^\\s*#\\s*(?:line\\s+)?(\\d+)(?:\\s+\"([^\"]*)\")?";

static char *text_of(GBytes *source)
{
    size_t size;
    const char *bytes = g_bytes_get_data(source, &size);
    return g_strndup(size ? bytes : "", size);
}

void cltape_source_find_kernels(GBytes *source, GPtrArray *names)
{
    g_autofree char *text = text_of(source);
    g_autoptr(GRegex) regex = g_regex_new(kernel_pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        if (name && *name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
}

void cltape_source_find_lines(GBytes *source, bool is_that_file, const char *file, uint64_t number,
                              GPtrArray *lines)
{
    g_autofree char *text = text_of(source);
    g_autoptr(GRegex) directive = g_regex_new(line_directive_pattern, G_REGEX_RAW, 0, NULL);
    uint64_t current = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); current++) {
        if (is_that_file && current == number)
            g_ptr_array_add(lines, g_strdup(line));
        g_autoptr(GMatchInfo) match = NULL;
        if (!strchr(line, '#') || !g_regex_match(directive, line, 0, &match))
            continue;
        g_autofree char *next = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        current = g_ascii_strtoull(next, NULL, 10) - 1;
        if (name)
            is_that_file = strcmp(name, file) == 0;
    }
}
