#include "model/programs/source.h"

#include <string.h>

#define ATTRIBUTES \
    "(?:__attribute__\\s*+(?<parentheses>\\((?:[^()]++|(?&parentheses))*+\\))\\s*+)*+"

/* Comments and macro definitions match too, so that the search passes over them. */
static const char kernel_pattern[] = "/\\*(?s:.*?)\\*/|//.*+|#\\s*+define(?:\\\\\\r?\\n|.)*+|"
                                     "\\b(?:__)?kernel\\s++" ATTRIBUTES "void\\s++" ATTRIBUTES
                                     "(?<name>\\w++)\\s*+\\((?![^()]*+\\)\\s*+\\()";

static const char line_directive_pattern[] = "^\\s*#\\s*(?:line\\s+)?(\\d+)(?:\\s+\"([^\"]*)\")?";

/* `rest` is the text after the parenthesis that opens the kernel's parameters. */
typedef void visit_kernel(void *context, const char *name, const char *rest);

static void visit_kernels(const char *source, visit_kernel *visit, void *context)
{
    g_autoptr(GRegex) regex = g_regex_new(kernel_pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, source, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        int end;
        if (name && *name && g_match_info_fetch_pos(match, 0, NULL, &end))
            visit(context, name, source + end);
    }
}

static void add_name(void *names, const char *name, const char *rest)
{
    (void)rest;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

void cltape_source_find_kernels(const char *source, GPtrArray *names)
{
    visit_kernels(source, add_name, names);
}

/* Gives `text` itself if no white space or comment starts there. */
static const char *after_space(const char *text)
{
    if (g_str_has_prefix(text, "//"))
        return text + strcspn(text, "\n");
    const char *end = g_str_has_prefix(text, "/*") ? strstr(text + 2, "*/") : NULL;
    return end ? end + 2 : text + g_ascii_isspace(*text);
}

/* Returns the parameters up to the closing parenthesis, with single spaces. The text is empty if
 * they hold more than plain declarations: a directive, an attribute or a macro call. */
static char *plain_parameters(const char *rest)
{
    GString *list = g_string_new(NULL);
    while (*rest != ')') {
        const char *next = after_space(rest);
        if (next == rest && !g_ascii_isalnum(*rest) && (!*rest || !strchr("_*,", *rest)))
            return g_string_free(g_string_truncate(list, 0), false);
        if (next == rest)
            g_string_append_c(list, *next++);
        else if (list->len && list->str[list->len - 1] != ' ')
            g_string_append_c(list, ' ');
        rest = next;
    }
    return g_string_free(list, false);
}

/* There is no telling which of two different declarations was compiled. */
static void add_parameters(void *lists, const char *name, const char *rest)
{
    char *list = plain_parameters(rest);
    const char *earlier = g_hash_table_lookup(lists, name);
    if (earlier && strcmp(earlier, list) != 0)
        *list = '\0';
    g_hash_table_insert(lists, g_strdup(name), list);
}

GHashTable *cltape_source_find_parameters(const char *source)
{
    GHashTable *lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    visit_kernels(source, add_parameters, lists);
    return lists;
}

void cltape_source_find_lines(const char *source, bool is_that_file, const char *file,
                              uint64_t number, GPtrArray *lines)
{
    g_autoptr(GRegex) directive = g_regex_new(line_directive_pattern, G_REGEX_RAW, 0, NULL);
    uint64_t current = 1;
    g_auto(GStrv) all = g_strsplit(source, "\n", 0);
    for (char **next_line = all; *next_line; next_line++, current++) {
        const char *line = *next_line;
        if (is_that_file && current == number)
            g_ptr_array_add(lines, g_strdup(line));
        g_autoptr(GMatchInfo) match = NULL;
        if (!strchr(line, '#') || !g_regex_match(directive, line, 0, &match))
            continue;
        g_autofree char *next = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        current = g_ascii_strtoull(next, NULL, 10) - 1;
        if (name && *name)
            is_that_file = strcmp(name, file) == 0;
    }
}
