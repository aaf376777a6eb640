#include "common/patterns.h"

#include "common/text.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define VERSION "([0-9]+(?:\\.[0-9]+)*)"
#define BOUND "\\s*(<=|>=|<|>|==?|)\\s*" VERSION "\\s*"
#define LIMIT "\\s*(<=|>=|<|>)\\s*" VERSION "\\s*"
#define SPAN "^\\s*" VERSION "\\s*(?:-|\\.\\.)\\s*" VERSION "\\s*$"

static bool matches(const char *pattern, const char *text, enum cltape_scope scope)
{
    bool has_start = *pattern == '^', has_end = g_str_has_suffix(pattern, "$");
    g_autofree char *core =
        g_ascii_strdown(pattern + has_start, (gssize)strlen(pattern) - has_start - has_end);
    g_autofree char *glob = g_strconcat(has_start || scope == CLTAPE_WHOLE ? "" : "*", core,
                                        has_end || scope == CLTAPE_WHOLE ? "" : "*", NULL);
    g_autofree char *plain = cltape_text_plain(text);
    g_autofree char *lower = g_ascii_strdown(plain, -1);
    return g_pattern_match_simple(glob, g_strstrip(lower));
}

bool cltape_patterns_match(char *const *alternatives, const char *const *texts,
                           enum cltape_scope scope)
{
    bool is_negated = **alternatives == '!';
    for (; *alternatives; alternatives++)
        for (const char *const *text = texts; *text; text++)
            if (matches(*alternatives + strspn(*alternatives, "! "), *text, scope))
                return !is_negated;
    return is_negated;
}

/* Returns a range with "1-2" rewritten as ">=1,<=2". Free it. */
static char *as_bounds(const char *range)
{
    if (!strchr(range, '-') && !strstr(range, ".."))
        return g_strdup(range);
    g_autoptr(GRegex) span = g_regex_new(SPAN, 0, 0, NULL);
    return g_regex_replace(span, range, -1, 0, ">=\\1,<=\\2", 0, NULL);
}

/* Only limits can be joined: "3,1" and "3.1, 3.2" would otherwise ask for two versions at once. */
bool cltape_range_is_valid(const char *range)
{
    g_autofree char *bounds = as_bounds(range);
    return g_regex_match_simple("^(" BOUND "|" LIMIT "(,?" LIMIT ")+)$", bounds, 0, 0);
}

/* Compares only as many parts as the bound has, so that 3.1.2 counts as 3.1. */
static int compare(const char *version, const char *bound)
{
    for (char *rest; *bound; bound = rest + (*rest == '.')) {
        uint64_t own = g_ascii_strtoull(version, &rest, 10);
        version = *rest == '.' ? rest + 1 : "";
        uint64_t wanted = g_ascii_strtoull(bound, &rest, 10);
        if (own != wanted)
            return own < wanted ? -1 : 1;
    }
    return 0;
}

bool cltape_range_contains(const char *range, const char *text)
{
    const char *version = text + strcspn(text, "0123456789");
    g_autofree char *bounds = as_bounds(range);
    g_autoptr(GRegex) regex = g_regex_new(BOUND, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, bounds, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *relation = g_match_info_fetch(match, 1);
        g_autofree char *bound = g_match_info_fetch(match, 2);
        if (!strchr(*relation ? relation : "=", "<=>"[compare(version, bound) + 1]))
            return false;
    }
    return *version;
}

/* The least version in a range is 0, one of its bounds, or the next after one. */
bool cltape_range_is_empty(const char *range)
{
    g_autofree char *bounds = as_bounds(range);
    g_auto(GStrv) versions = g_regex_split_simple("[^0-9.]+", bounds, 0, 0);
    for (char **version = versions; *version; version++) {
        const char *dot = strrchr(*version, '.'), *last = dot ? dot + 1 : *version;
        g_autofree char *next = g_strdup_printf("%.*s%" G_GUINT64_FORMAT, (int)(last - *version),
                                                *version, g_ascii_strtoull(last, NULL, 10) + 1);
        if (cltape_range_contains(range, *version) || cltape_range_contains(range, next))
            return false;
    }
    return !cltape_range_contains(range, "0");
}
