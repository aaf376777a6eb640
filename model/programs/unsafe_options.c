#include "model/programs/unsafe_options.h"

#include "format/call/build_options.h"

#include <string.h>

/* Some compilers take an option out of another's value, after a comma or "=". */
#define START "(?:^|\\s)(?:-(?![DIU])\\S*?[,=])?"

#define BY_NAME                                                                               \
    "@|--?(?:load|(?:add-|f|fpass-)?plugin|wrapper|specs|config|fuse-ld|ld-path|gcc-|ccc-|B|" \
    "W[al],|X(?:linker|assembler)|for-linker|o(?!p)|M[DFJ]|MMD|dependency-|serialize-diag)"

/* Any other option that names a path or a library. Intel's -s only names the source for a debugger.
 */
#define BY_PATH                                                                                  \
    "-(?![DIU]|i(?:nclude|system|quote|dirafter|macros)|s\\s)-?[A-Za-z]\\S*?(?:\\s+(?!-)\\S*?)?" \
    "(?:/|\\.(?:so|dll)\\b)"

/* Drivers split words in different ways, so this does not trust the parser. It searches the whole
 * text, with every quote and backslash taken out. */
bool cltape_options_are_unsafe(const char *options)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    for (const char *at = options; *at; at++)
        if (!strchr("\"'\\", *at))
            g_string_append_c(bare, *at);
    /* A text that is too hard to search gives an error, and counts as unsafe. */
    g_autoptr(GRegex) unsafe =
        g_regex_new(START "(?:" BY_NAME "|" BY_PATH ")", G_REGEX_RAW, 0, NULL);
    g_autoptr(GError) failure = NULL;
    return g_regex_match_full(unsafe, bare->str, -1, 0, 0, NULL, &failure) || failure;
}

char *cltape_unsafe_options_remove(GString *options)
{
    if (!cltape_options_are_unsafe(options->str))
        return NULL;
    g_autoptr(GString) kept = g_string_new(NULL);
    GString *removed = g_string_new(NULL);
    const char *cursor = options->str;
    for (struct cltape_build_option option; cltape_build_option_next(&cursor, false, &option);) {
        g_autofree char *text = g_strndup(option.begin, (size_t)(option.end - option.begin));
        GString *to = cltape_options_are_unsafe(text) ? removed : kept;
        g_string_append_printf(to, "%s%s", to->len ? " " : "", text);
    }
    /* The options that are left may join into an unsafe one, and then none is kept. */
    if (cltape_options_are_unsafe(kept->str)) {
        g_string_assign(removed, options->str);
        g_string_truncate(kept, 0);
    }
    g_string_assign(options, kept->str);
    return g_string_free(removed, false);
}
