#include "common/kernel_declarations.h"

#include <glib.h>

#define ATTRIBUTES \
    "(?:__attribute__\\s*+(?<parentheses>\\((?:[^()]++|(?&parentheses))*+\\))\\s*+)*+"

/* Comments and macro definitions match too, so that the search passes over them. */
static const char kernel_pattern[] = "/\\*(?s:.*?)\\*/|//.*+|#\\s*+define(?:\\\\\\r?\\n|.)*+|"
                                     "\\b(?:__)?kernel\\s++" ATTRIBUTES "void\\s++" ATTRIBUTES
                                     "(?<name>\\w++)\\s*+\\((?![^()]*+\\)\\s*+\\()";

void cltape_source_visit_kernels(const char *source, cltape_kernel_visitor *visit, void *context)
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
