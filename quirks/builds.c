#include "quirks/builds.h"

#include "format/call/build_options.h"
#include "quirks/folders.h"

#include <string.h>

GPtrArray *cltape_options_split(const char *options)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    for (struct cltape_build_option option; cltape_build_option_next(&options, false, &option);)
        g_ptr_array_add(list, g_strndup(option.begin, (size_t)(option.end - option.begin)));
    return list;
}

bool cltape_options_edit(GString *options, cltape_option_editor editor, const void *context)
{
    g_autoptr(GPtrArray) list = cltape_options_split(options->str);
    g_autoptr(GString) edited = g_string_new(NULL);
    bool has_changed = false;
    for (guint i = 0; i < list->len; i++) {
        const char *option = list->pdata[i];
        g_autofree char *other = editor(context, option);
        has_changed |= other != NULL;
        g_string_append_printf(edited, "%s%s", edited->len ? " " : "", other ? other : option);
    }
    if (has_changed)
        g_string_assign(options, edited->str);
    return has_changed;
}

void cltape_request_set_options(struct cltape_request *request, const GString *options)
{
    CLTAPE_WORD(request, options) =
        (uintptr_t)cltape_arena_copy(request->arena, options->str, options->len);
}

static char *unquote_folder(const void *scratch, const char *text)
{
    struct cltape_build_option option;
    if (!cltape_build_option_next(&text, false, &option) ||
        !cltape_build_option_is_quoted_folder(&option))
        return NULL;
    g_autofree char *folder = g_malloc0((size_t)(option.value_end - option.value.at) + 1);
    cltape_build_option_value(&option, folder, NULL);
    if (!strpbrk(folder, " \t"))
        return g_strconcat("-I", folder, option.value_end, NULL);
    g_autofree char *other = cltape_folder_without_spaces(folder, scratch);
    return other ? g_strconcat("-I", other, option.value_end, NULL) : NULL;
}

static char *remove_or_replace(const void *rule, const char *option)
{
    g_autofree char *name = g_strndup(option, strcspn(option, " \t\n"));
    CLTAPE_FOR_EACH_SETTING (setting, rule, remove_options)
        for (char **pattern = setting->texts; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return g_strdup("");
    CLTAPE_FOR_EACH_SETTING (setting, rule, replace_options)
        if (g_pattern_match_simple(setting->texts[0], option))
            return g_strdup(setting->texts[1]);
    return NULL;
}

bool cltape_rule_edit_options(const struct cltape_rule *rule, bool is_link, GString *options)
{
    bool has_changed = cltape_options_edit(options, remove_or_replace, rule);
    CLTAPE_FOR_EACH_SETTING (setting, rule, add_options) {
        if (is_link)
            break;
        g_autofree char *added = g_strjoinv(" ", setting->texts);
        g_string_append_printf(options, " %s", added);
        has_changed = true;
    }
    return has_changed;
}

bool cltape_rule_edit_source(const struct cltape_rule *rule, GString *source)
{
    g_autoptr(GString) prologue = g_string_new(NULL);
    bool has_changed =
        rule->keys & (CLTAPE_KEY_BIT(prepend_source) | CLTAPE_KEY_BIT(append_source));
    CLTAPE_FOR_EACH_SETTING (setting, rule, replace_source)
        has_changed |= g_string_replace(source, setting->texts[0], setting->texts[1], 0) > 0;
    CLTAPE_FOR_EACH_SETTING (setting, rule, append_source)
        g_string_append_printf(source, "\n%s\n", setting->texts[0]);
    CLTAPE_FOR_EACH_SETTING (setting, rule, prepend_source)
        g_string_append_printf(prologue, "%s\n", setting->texts[0]);
    if (prologue->len)
        g_string_prepend(source, g_string_append(prologue, "#line 1\n")->str);
    return has_changed;
}

static bool covers_program(const struct cltape_rule *rule, const struct cltape_request *request)
{
    if (!request->program)
        return false;
    struct cltape_host_program program = request->host->ops->describe_program(request->program);
    return program.is_editable && cltape_rule_covers(rule, program.kernels);
}

void cltape_builds_edit_options(struct cltape_request *request)
{
    bool is_link = request->function->id == CLTAPE_ID_clLinkProgram;
    CLTAPE_FOR_EACH_RULE (rule, cltape_request_quirks(request), CLTAPE_OPTION_KEYS) {
        if (!covers_program(rule, request))
            continue;
        g_autoptr(GString) options = g_string_new(CLTAPE_POINTER(request, options));
        bool has_changed = !cltape_rule_is_applied(rule, request->host->applied_edits) &&
                           cltape_rule_edit_options(rule, is_link, options);
        if (rule->keys & CLTAPE_KEY_BIT(unquote_includes))
            has_changed |= cltape_options_edit(options, unquote_folder, request->host->scratch);
        if (!has_changed)
            continue;
        cltape_request_set_options(request, options);
        cltape_request_report(request, CLTAPE_NOTICE_EDIT, rule, "build options are changed");
    }
}

void cltape_builds_edit_source(struct cltape_request *request)
{
    const struct cltape_quirks *quirks = cltape_request_quirks(request);
    g_autoptr(GString) source =
        quirks->keys & CLTAPE_SOURCE_KEYS ? cltape_request_source(request) : NULL;
    if (!source)
        return;
    CLTAPE_FOR_EACH_RULE (rule, quirks, CLTAPE_SOURCE_KEYS)
        if (covers_program(rule, request) &&
            !cltape_rule_is_applied(rule, request->host->applied_edits) &&
            cltape_rule_edit_source(rule, source))
            cltape_request_report(request, CLTAPE_NOTICE_EDIT, rule, "the source of %s is patched",
                                  request->host->ops->describe_program(request->program).name.text);
    char **patched = cltape_arena_zeroed(request->arena, 1, sizeof *patched);
    *patched = cltape_arena_copy(request->arena, source->str, source->len);
    CLTAPE_WORD(request, count) = 1;
    CLTAPE_WORD(request, strings) = (uintptr_t)patched;
    CLTAPE_WORD(request, lengths) = 0;
}
