#include "analysis/sources/matcher.h"
#include "model/programs/tokens.h"

#include <string.h>

/* Returns a program's source and included files, as recorded or as they are today. Free it. */
static char *all_code(const struct cltape_matcher *matcher,
                      const struct cltape_recorded_text *program, bool is_new)
{
    GString *code = g_string_new(is_new && program->new_text ? program->new_text : program->text);
    for (guint i = 0; i < program->includes->len; i++) {
        const struct cltape_recorded_text *header = program->includes->pdata[i];
        g_string_append_printf(code, "\n%s",
                               is_new && header->new_text ? header->new_text : header->text);
    }
    GHashTableIter added;
    g_hash_table_iter_init(&added, matcher->added);
    for (void *text; is_new && g_hash_table_iter_next(&added, NULL, &text);)
        g_string_append_printf(code, "\n%s", (const char *)text);
    return g_string_free(code, false);
}

/* Returns a declaration's type without what makes no difference to the host, and sets its name. */
static char *split_declaration(const char *declaration, char **name)
{
    static const char *const idle[] = {"const",   "restrict",  "volatile",
                                       "private", "read_only", NULL};
    g_autoptr(GArray) tokens = cltape_tokens_split(declaration);
    GString *type = g_string_new(NULL);
    *name = NULL;
    for (guint i = 0; i < tokens->len; i++) {
        g_autofree char *word =
            g_strndup(CLTAPE_TOKEN(tokens, i).text, CLTAPE_TOKEN(tokens, i).size);
        const char *plain = word + (g_str_has_prefix(word, "__") ? 2 : 0);
        if (i + 1 == tokens->len)
            *name = g_steal_pointer(&word);
        else if (!g_strv_contains(idle, plain))
            g_string_append(type, g_str_equal(plain, "unsigned")   ? "u"
                                  : g_str_equal(plain, "constant") ? "global"
                                                                   : plain);
    }
    return g_string_free(type, false);
}

/* A parameter may get another name, but not that of one which was in another place. */
static bool fit(const char *old_list, const char *new_list)
{
    g_auto(GStrv) before = g_strsplit(old_list, ",", 0), now = g_strsplit(new_list, ",", 0);
    guint count = g_strv_length(before);
    g_auto(GStrv) old_names = g_new0(char *, count + 1), new_names = g_new0(char *, count + 1);
    bool fits = count == g_strv_length(now);
    for (guint i = 0; fits && i < count; i++) {
        g_autofree char *old_type = split_declaration(before[i], &old_names[i]),
                        *new_type = split_declaration(now[i], &new_names[i]);
        fits = g_str_equal(old_type, new_type) && old_names[i] && new_names[i];
    }
    for (guint i = 0; fits && i < count; i++)
        fits = g_str_equal(old_names[i], new_names[i]) ||
               !g_strv_contains((const char *const *)old_names, new_names[i]);
    return fits;
}

/* Returns the parameters of each declaration of a kernel, as one text for each. Unref the array. */
static GPtrArray *list_parameters(const GArray *tokens, const char *kernel)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 1; i + 1 < tokens->len; i++) {
        struct cltape_source_token before = CLTAPE_TOKEN(tokens, i - 1);
        if (!cltape_token_is(CLTAPE_TOKEN(tokens, i), kernel) ||
            !cltape_token_is(CLTAPE_TOKEN(tokens, i + 1), "(") ||
            !(cltape_token_is(before, "void") || cltape_token_is(before, ")")))
            continue;
        GString *list = g_string_new(NULL);
        for (guint at = i + 2, end = cltape_tokens_skip_brackets(tokens, i + 1) - 1; at < end;
             at++) {
            struct cltape_source_token token = CLTAPE_TOKEN(tokens, at);
            bool is_joined = !list->len || *token.text == ',' || list->str[list->len - 1] == '*';
            g_string_append_printf(list, "%s%.*s", is_joined ? "" : " ", (int)token.size,
                                   token.text);
        }
        g_ptr_array_add(lists, g_string_free(list, false));
    }
    return lists;
}

static bool mentions(const GArray *tokens, const char *name)
{
    for (guint i = 0; i < tokens->len; i++)
        if (cltape_token_is(CLTAPE_TOKEN(tokens, i), name))
            return true;
    return false;
}

/* Which of several declarations is compiled is not known, so any of today's that fits will do. */
static char *compare_kernel(const char *kernel, const GPtrArray *before, const GPtrArray *now)
{
    for (guint i = 0; i < before->len && now->len; i++) {
        bool fits = false;
        for (guint j = 0; j < now->len && !fits; j++)
            fits = g_str_equal(before->pdata[i], now->pdata[j]) ||
                   fit(before->pdata[i], now->pdata[j]);
        if (!fits)
            return g_strdup_printf(
                "the parameters of the kernel %s have changed in --sources, from (%s) to (%s); "
                "record the program again",
                kernel, (const char *)before->pdata[i], (const char *)now->pdata[0]);
    }
    return NULL;
}

char *cltape_signatures_compare(const struct cltape_matcher *matcher,
                                const struct cltape_recorded_text *program, GString *stubs)
{
    g_autofree char *old_code = all_code(matcher, program, false),
                    *new_code = all_code(matcher, program, true);
    g_autoptr(GArray) old_tokens = cltape_tokens_split(old_code),
                      new_tokens = cltape_tokens_split(new_code);
    char *obstacle = NULL;
    for (const char *const *kernel = cltape_program_kernels(program->program); *kernel && !obstacle;
         kernel++) {
        g_autoptr(GPtrArray) before = list_parameters(old_tokens, *kernel),
                             now = list_parameters(new_tokens, *kernel);
        bool is_gone = before->len && !mentions(new_tokens, *kernel);
        if (cltape_prescan_launches(matcher->prescan, *kernel))
            obstacle =
                is_gone
                    ? g_strdup_printf(
                          "the kernel %s is gone from --sources; record the program again", *kernel)
                    : compare_kernel(*kernel, before, now);
        else if (is_gone)
            g_string_append_printf(stubs, "\nkernel void %s(void) {}\n", *kernel);
    }
    return obstacle;
}
