#include "replayer/sandbox/hazards.h"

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

bool cltape_options_are_hazardous(const char *options)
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

#define WHY "could load a library or write a file"

bool cltape_hazards_remove(struct cltape_engine *engine, GString *options)
{
    if (!cltape_options_are_hazardous(options->str))
        return true;
    g_autoptr(GPtrArray) words = cltape_compilation_split_options(options->str);
    g_string_truncate(options, 0);
    for (guint i = 0; i < words->len; i++) {
        const char *option = words->pdata[i];
        if (!cltape_options_are_hazardous(option))
            g_string_append_printf(options, " %s", option);
        else if (!cltape_adapt(engine, "build option %s is dropped: it " WHY, option))
            return cltape_engine_refuse(
                engine, "the build option %s " WHY "; without --strict, it is dropped", option);
    }
    cltape_engine_doubt(engine, "a build option was dropped that " WHY);
    return !cltape_options_are_hazardous(options->str) ||
           cltape_engine_refuse(engine, "its build options " WHY);
}
