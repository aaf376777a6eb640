#include "replayer/sandbox/unsafe_options.h"

#include "replayer/adapt/compilation.h"

/* Some compilers take an option out of another's value, after a comma or "=". */
#define START "(?:^|\\s)(?:-(?![DIU])\\S*?[,=])?"

#define BY_NAME                                                                               \
    "@|--?(?:load|(?:add-|f|fpass-)?plugin|wrapper|specs|config|fuse-ld|ld-path|gcc-|ccc-|B|" \
    "W[al],|X(?:linker|assembler)|for-linker|o(?!p)|M[DFJ]|MMD|dependency-|serialize-diag)"

/* Any other that names a path or a library. Intel's -s only names the source for a debugger. */
#define BY_PATH                                                                                  \
    "-(?![DIU]|i(?:nclude|system|quote|dirafter|macros)|s\\s)-?[A-Za-z]\\S*?(?:\\s+(?!-)\\S*?)?" \
    "(?:/|\\.(?:so|dll)\\b)"

bool cltape_options_are_unsafe(const char *options)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    for (const char *at = options; *at; at++)
        if (!strchr("\"'\\", *at))
            g_string_append_c(bare, *at);
    /* A text that is too hard to search gives an error, and counts as a hazard. */
    g_autoptr(GRegex) hazard =
        g_regex_new(START "(?:" BY_NAME "|" BY_PATH ")", G_REGEX_RAW, 0, NULL);
    g_autoptr(GError) failure = NULL;
    return g_regex_match_full(hazard, bare->str, -1, 0, 0, NULL, &failure) || failure;
}

char *cltape_unsafe_options_remove(GString *options)
{
    if (!cltape_options_are_unsafe(options->str))
        return NULL;
    g_autoptr(GPtrArray) words = cltape_compilation_split_options(options->str);
    g_autoptr(GString) kept = g_string_new(NULL);
    GString *removed = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        GString *to = cltape_options_are_unsafe(words->pdata[i]) ? removed : kept;
        g_string_append_printf(to, "%s%s", to->len ? " " : "", (char *)words->pdata[i]);
    }
    /* What is left may have closed up into another. */
    if (cltape_options_are_unsafe(kept->str)) {
        g_string_assign(removed, options->str);
        g_string_truncate(kept, 0);
    }
    g_string_assign(options, kept->str);
    return g_string_free(removed, false);
}
