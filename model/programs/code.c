#include "model/programs/code.h"

#include "format/call/build_options.h"
#include "model/programs/source.h"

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

bool cltape_code_may_see_groups(struct cltape_recorded_program *program)
{
    return cltape_code_may_mention(program,
                                   "\\b(__)?local\\b|get_(enqueued_)?local_|_groups?\\b|_group_");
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
