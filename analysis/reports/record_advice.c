#include "analysis/reports/record_advice.h"

#include "analysis/reports/summary.h"
#include "common/text.h"

/* A command prompt has no way to quote a quote or a percent sign, so a question mark stands for
 * each. */
static char *windows_word(const char *text)
{
    if (g_regex_match_simple("^[\\w./\\\\=+:@-]+$", text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return g_strdup(text);
    g_autofree char *safe = g_strdelimit(g_strdup(text), "\"%$`", '?');
    return g_strdup_printf("\"%s%s\"", safe, g_str_has_suffix(safe, "\\") ? "\\" : "");
}

char *cltape_deep_record_command(const char *trace, const char *kernel, struct cltape_error *error)
{
    g_autoptr(cltape_summary) summary = cltape_summary_create(trace, error);
    if (!summary)
        return NULL;
    bool is_windows = summary->system && g_str_has_prefix(summary->system, "Windows");
    char *(*quote)(const char *) = is_windows ? windows_word : cltape_shell_word;
    g_autofree char *option = g_strconcat("--deep", *kernel ? "=" : "", kernel, NULL);
    g_autofree char *deep = quote(option);
    GString *command = g_string_new(NULL);
    g_string_printf(command, "cltape record %s%s -o deep.cltape --", deep,
                    summary->portable_to ? " --portable" : " --from-source");
    for (guint i = 0; i < summary->command->len; i++) {
        g_autofree char *word = quote(summary->command->pdata[i]);
        g_string_append_printf(command, " %s", word);
    }
    return g_string_free(command, false);
}
