/* A driver does not always get a file as it is. The host may fill in a template, and a rule may
 * have patched the text. */
#include "analysis/sources/matcher.h"
#include "model/programs/tokens.h"
#include "quirks/rules.h"

#include <string.h>

#define PLACEHOLDER "@\\w+@|\\$\\{\\w+\\}|\\$\\w+\\$?|%\\(\\w+\\)[sd]"

/* Returns the recorded line that a line of a template became, or NULL. It is none of the
 * template's own `lines`. Free it. */
static char *find_filled(const GRegex *placeholder, const char *line, const char *recorded,
                         const char *const *lines)
{
    g_auto(GStrv) literals = g_regex_split(placeholder, line, 0);
    g_autoptr(GString) pattern = g_string_new("^");
    size_t known = 0;
    for (char **literal = literals; *literal; literal++) {
        g_autofree char *escaped = g_regex_escape_string(*literal, -1);
        g_string_append_printf(pattern, "%s%s", escaped, literal[1] ? ".*" : "$");
        known += strlen(g_strstrip(*literal));
    }
    g_autoptr(GRegex) filled = g_regex_new(pattern->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!known || !filled || !g_regex_match(filled, recorded, 0, &match))
        return NULL;
    g_autofree char *found = NULL;
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *candidate = g_match_info_fetch(match, 0);
        if (g_strv_contains(lines, candidate))
            continue;
        if (found && !g_str_equal(found, candidate))
            return NULL;
        g_free(found);
        found = g_steal_pointer(&candidate);
    }
    return g_steal_pointer(&found);
}

/* Comments and strings may have such signs too. */
static bool has_placeholder(const GRegex *placeholder, const char *code, const char *recorded)
{
    g_autofree char *copy = g_strdelimit(g_strdup(code), "#", ' ');
    g_autoptr(GArray) tokens = cltape_tokens_split(copy);
    for (guint i = 0; i < tokens->len; i++) {
        const char *at = CLTAPE_TOKEN(tokens, i).text;
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *name =
            strchr("@$%", *at) && g_regex_match(placeholder, at, G_REGEX_MATCH_ANCHORED, &match)
                ? g_match_info_fetch(match, 0)
                : NULL;
        if (name && !strstr(recorded, name))
            return true;
    }
    return false;
}

void cltape_host_edits_repeat(struct cltape_matcher *matcher,
                              const struct cltape_recorded_text *recorded,
                              const struct cltape_tree_file *file, GString *code)
{
    cltape_edits_repeat_patches(matcher->prescan->changes.edits, recorded->text, code);
    g_autoptr(GRegex) placeholder = g_regex_new(PLACEHOLDER, G_REGEX_RAW, 0, NULL);
    if (!has_placeholder(placeholder, code->str, recorded->text))
        return;
    g_auto(GStrv) lines = g_strsplit(code->str, "\n", 0);
    g_string_truncate(code, 0);
    for (char **line = lines; *line; line++) {
        g_autofree char *filled =
            g_regex_match(placeholder, *line, 0, NULL)
                ? find_filled(placeholder, *line, recorded->text, (const char *const *)lines)
                : NULL;
        g_string_append_printf(code, "%s\n", filled ? filled : *line);
    }
    if (!matcher->obstacle && has_placeholder(placeholder, code->str, recorded->text))
        matcher->obstacle =
            g_strdup_printf("%s in --sources is a template, and the trace does not tell how the "
                            "program fills it in today; record the program again",
                            file->path);
}
