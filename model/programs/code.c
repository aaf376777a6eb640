#include "model/programs/code.h"

#include "common/kernel_declarations.h"

#include "format/call/build_options.h"

#include <string.h>

static const char *skip_string(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

/* Returns the end of the comment or string that begins here, or `at` if none does. */
static const char *skip_prose(const char *at)
{
    if (*at == '"' || *at == '\'')
        return skip_string(at);
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : at + strlen(at);
}

static void append_code(GString *code, const char *text)
{
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "\\\r\n", "", 0);
    g_string_replace(joined, "\\\n", "", 0);
    for (const char *at = joined->str; *at;) {
        const char *after = skip_prose(at);
        g_string_append_c(code, after == at ? *at : ' ');
        at = MAX(after, at + 1);
    }
    g_string_append_c(code, '\n');
}

static const char *code_of(struct cltape_recorded_program *program)
{
    if (program && !program->code) {
        GString *code = g_string_new(NULL);
        for (guint i = 0; i < program->texts->len; i++)
            append_code(code, program->texts->pdata[i]);
        program->code = g_string_free(code, false);
    }
    return program ? program->code : "";
}

GPtrArray *cltape_code_find_all(struct cltape_recorded_program *program, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (regex && g_regex_match(regex, code_of(program), 0, &match))
        do
            g_ptr_array_add(found, g_match_info_fetch(match, 1));
        while (g_match_info_next(match, NULL));
    return found;
}

bool cltape_code_contains(struct cltape_recorded_program *program, const char *pattern)
{
    return g_regex_match_simple(pattern, code_of(program), G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

bool cltape_code_may_mention(struct cltape_recorded_program *program, const char *pattern)
{
    return !program || !program->texts->len || cltape_code_contains(program, pattern) ||
           g_regex_match_simple(pattern, program->options ? program->options : "", G_REGEX_RAW, 0);
}

char *cltape_code_find_definition(const struct cltape_recorded_program *program,
                                  const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    const char *options = program->options ? program->options : "";
    char *found = NULL;
    for (struct cltape_build_option option; cltape_build_option_next(&options, false, &option);) {
        g_autofree char *definition = g_malloc0((size_t)(option.value_end - option.value.at) + 1);
        g_autoptr(GMatchInfo) match = NULL;
        cltape_build_option_value(&option, definition, NULL);
        if (option.kind != CLTAPE_OPTION_DEFINE || !g_regex_match(regex, definition, 0, &match))
            continue;
        g_free(found);
        found = g_match_info_fetch(match, 1);
    }
    return found;
}

bool cltape_code_surely_uses(struct cltape_recorded_program *program, const char *word)
{
    g_autofree char *definition = g_strdup_printf("#\\s*define\\s+(%s)\\b", word);
    g_autofree char *use = g_strdup_printf("\\b(%s)\\b", word);
    g_autofree char *macro = program ? cltape_code_find_definition(program, use) : NULL;
    if (!cltape_program_source(program) || macro || cltape_code_contains(program, definition))
        return false;
    g_autoptr(GString) source = g_string_new(NULL);
    append_code(source, cltape_program_source(program));
    g_autoptr(GRegex) regex = g_regex_new(use, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(source->str, "\n", -1);
    int depth = 0;
    for (char **line = lines; *line; line++) {
        const char *directive = *g_strchug(*line) == '#' ? g_strchug(*line + 1) : NULL;
        if (directive)
            depth += g_str_has_prefix(directive, "if") - g_str_has_prefix(directive, "endif");
        else if (!depth && g_regex_match(regex, *line, 0, NULL))
            return true;
    }
    return false;
}

const char *cltape_code_parameters(struct cltape_recorded_program *program, const char *kernel)
{
    if (program && !program->declarations)
        program->declarations = cltape_source_find_parameters(code_of(program));
    const char *list = program ? g_hash_table_lookup(program->declarations, kernel) : NULL;
    return list && *list ? list : NULL;
}

bool cltape_code_may_print(struct cltape_recorded_program *program)
{
    if (program && !program->is_searched_for_printf) {
        /* The plain search spares most programs the slower one. */
        bool may_have_word =
            !program->texts->len || (program->options && strstr(program->options, "printf"));
        for (guint i = 0; i < program->texts->len; i++)
            may_have_word |= strstr(program->texts->pdata[i], "printf") != NULL;
        program->may_print = may_have_word && cltape_code_may_mention(program, "\\bprintf\\b");
        program->is_searched_for_printf = true;
    }
    return !program || program->may_print;
}

bool cltape_code_may_reorder(struct cltape_recorded_program *program)
{
    if (program && !program->is_searched_for_atomics) {
        program->may_reorder = cltape_code_contains(program, "\\batom(ic)?_|_pipe\\b");
        program->is_searched_for_atomics = true;
    }
    return program && program->may_reorder;
}

static const char line_directive_pattern[] = "^\\s*#\\s*(?:line\\s+)?(\\d+)(?:\\s+\"([^\"]*)\")?";

static void add_name(void *names, const char *name, const char *rest)
{
    (void)rest;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

void cltape_source_find_kernels(const char *source, GPtrArray *names)
{
    cltape_source_visit_kernels(source, add_name, names);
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
    cltape_source_visit_kernels(source, add_parameters, lists);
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

bool cltape_declaration_is_read_only(const char *declaration)
{
    return g_regex_match_simple(
        "^[^*]*\\b(__)?(constant|read_only)\\b|^[^*]*\\bconst\\b[^*]*\\*[^*]*$", declaration,
        G_REGEX_RAW, 0);
}
