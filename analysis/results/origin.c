#include "analysis/results/origin.h"

#include "analysis/results/cases.h"

#include <string.h>

void cltape_origin_add(GString *origin, const char *name, const char *value)
{
    g_autofree char *hash =
        value ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, value, -1) : NULL;
    if (hash)
        g_string_append_printf(origin, "%s=%.16s\n", name, hash);
}

bool cltape_origin_is_sharded(const char *origin)
{
    return strstr(origin, CLTAPE_ORIGIN_SHARDS "=");
}

bool cltape_origin_is_whole(const char *origin)
{
    return *origin && !cltape_origin_is_sharded(origin);
}

static char *find_unshared(const char *origin, const char *other, bool is_strict)
{
    g_auto(GStrv) lines = cltape_split_lines(origin);
    g_auto(GStrv) others = cltape_split_lines(other);
    for (char **line = lines; *line; line++) {
        bool must_agree = is_strict || g_str_has_prefix(*line, CLTAPE_ORIGIN_RUN "=") ||
                          g_str_has_prefix(*line, CLTAPE_ORIGIN_TRACES "=");
        if (must_agree && !g_strv_contains((const char *const *)others, *line))
            return g_strndup(*line, strcspn(*line, "="));
    }
    return NULL;
}

/* The cases in a results file of version 1 have no origin. */
char *cltape_origins_compare(const char *first, const char *second, bool is_strict)
{
    if (!*first != !*second)
        return is_strict ? g_strdup("version of cltape") : NULL;
    char *name = find_unshared(first, second, is_strict);
    return name ? name : find_unshared(second, first, is_strict);
}
