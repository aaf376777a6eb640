#include "model/programs/build_log.h"

#include <string.h>

#define FILE_AND_LINE "(?<file>.+?):(?<line>\\d+)(?::\\d+)?"

static const char error_pattern[] =
    /* PoCL */
    "^error: " FILE_AND_LINE "(?: <Spelling=.*?>)?: (?<message>.*)|"
    /* Clang's own, which Mesa, Intel, NVIDIA and AMD pass on */
    "^" FILE_AND_LINE ": (?:fatal )?error: (?<message>.*)|"
    /* EDG, in AMD's older drivers */
    "^\"(?<file>.+?)\", line (?<line>\\d+): (?:catastrophic )?error: (?<message>.*)|"
    /* Linkers and assemblers, which know no line of the source */
    "^(?<message>(?:\\S.*\\b)?(?i:error|fatal)\\s*:.*|Cannot find symbol.*)";

/* Lines that never tell why a build failed. */
static const char noise_pattern[] =
    "^\\s*$|^(\\S.*?: )?(warning|note|remark)\\s*:|^In file included from |"
    "^\\d+ (warning|error)s? .*generated|"
    /* PoCL */
    "^Error\\(s\\) while linking:\\s*$|^Device .* failed to build the program|"
    "^This build option is not yet supported|"
    /* Intel */
    "^(Compilation|Linking|Device build) (started|done|failed)|^Options used by backend|"
    "^Failed to build device program|"
    /* Mesa */
    "^Error executing LLVM compilation action";

/* What drivers call the program's own source, which has no name. */
static const char own_source_pattern[] =
    "^(\\d+|<(kernel|source|program source|stdin)>|input\\.cl|"
    ".*/(tempfile[^/]*\\.cl|program\\.cl|CompileSource|OCL[^/]*\\.cl))$";

static void destroy_error(void *data)
{
    struct cltape_build_error *error = data;
    g_free(error->file);
    g_free(error->message);
    g_free(error->source_line);
    g_free(error);
}

/* Clang may follow a message with its line and a caret; from version 17, behind line numbers. */
static const char *source_line_in(char **lines)
{
    if (!lines[0] || !lines[1] ||
        !g_regex_match_simple("^[ |]*[ \t~]*\\^[ ~]*\r?$", lines[1], G_REGEX_RAW, 0))
        return NULL;
    const char *margin = strchr(lines[1], '|') ? strchr(lines[0], '|') : NULL;
    return margin ? margin + 1 : lines[0];
}

/* A message that ends in a colon goes on in the indented lines below it, or else in the next. */
static char *complete_message(const char *start, char **following)
{
    g_autofree char *stripped = g_strstrip(g_strdup(start));
    GString *message = g_string_new(stripped);
    for (char **line = following;
         g_str_has_suffix(stripped, ":") && *line && (line == following || g_ascii_isspace(**line));
         line++) {
        g_autofree char *more = g_strstrip(g_strdup(*line));
        if (*more)
            g_string_append_printf(message, "%s%s", line == following ? " " : ", ", more);
    }
    return g_string_free(message, false);
}

static char *group(const GMatchInfo *match, const char *name)
{
    char *text = g_match_info_fetch_named(match, name);
    return text ? text : g_strdup("");
}

static struct cltape_build_error *create_error(const GMatchInfo *match, char **following)
{
    g_autofree char *line = group(match, "line"), *message = group(match, "message");
    struct cltape_build_error *error = g_new(struct cltape_build_error, 1);
    *error = (struct cltape_build_error){
        .file = group(match, "file"),
        .line = g_ascii_strtoull(line, NULL, 10),
        .message = complete_message(message, following),
        .source_line = g_strdup(source_line_in(following)),
    };
    error->is_own_source = g_regex_match_simple(own_source_pattern, error->file, G_REGEX_RAW, 0);
    return error;
}

static void collect(GPtrArray *errors, char **lines, const char *pattern)
{
    g_autoptr(GRegex) wanted = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    g_autoptr(GRegex) noise = g_regex_new(noise_pattern, G_REGEX_RAW, 0, NULL);
    for (; *lines; lines++) {
        g_autoptr(GMatchInfo) match = NULL;
        bool is_noise = !g_str_has_prefix(*lines, "error: ") && !strstr(*lines, ": error: ") &&
                        g_regex_match(noise, *lines, 0, NULL);
        if (!is_noise && g_regex_match(wanted, *lines, 0, &match))
            g_ptr_array_add(errors, create_error(match, lines + 1));
        if (source_line_in(lines + 1))
            lines += 2;
    }
}

GPtrArray *cltape_build_log_errors(const char *log)
{
    GPtrArray *errors = g_ptr_array_new_with_free_func(destroy_error);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    collect(errors, lines, error_pattern);
    if (!errors->len)
        collect(errors, lines, "^(?<message>.*)");
    return errors;
}

char *cltape_build_error_describe(const struct cltape_build_error *error)
{
    if (error->is_own_source)
        return g_strdup_printf("line %" G_GUINT64_FORMAT ": %s", error->line, error->message);
    if (*error->file)
        return g_strdup_printf("%s:%" G_GUINT64_FORMAT ": %s", error->file, error->line,
                               error->message);
    return g_strdup(error->message);
}
