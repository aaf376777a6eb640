/* Picks the first errors out of a build log, and finds the lines that they are about. */
#include "analysis/causes/causes.h"
#include "replayer/outline/source.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_ERRORS = 3,
    LONGEST_LINE = 240
};

#define FILE_AND_LINE "(?<file>.+?):(?<line>\\d+)(?::\\d+)?"

static const char error_pattern[] =
    /* PoCL */
    "^error: " FILE_AND_LINE "(?: <Spelling=.*?>)?: (?<message>.*)|"
    /* Clang's own, which Mesa, Intel, NVIDIA and AMD pass on */
    "^" FILE_AND_LINE ": (?:fatal )?error: (?<message>.*)|"
    /* EDG, in AMD's older drivers */
    "^\"(?<file>.+?)\", line (?<line>\\d+): (?:catastrophic )?error: (?<message>.*)|"
    /* Linkers and assemblers, which know no line */
    "^(?<message>(?:\\S+ )?(?i:error|fatal)\\s*:.*|Cannot find symbol.*)";

/* What drivers call the program's own source, which has no name. */
static const char own_source_pattern[] =
    "^(\\d+|<(kernel|source|program source|stdin)>|input\\.cl|"
    ".*/(tempfile[^/]*\\.cl|program\\.cl|CompileSource|OCL[^/]*\\.cl))$";

struct error {
    char *file, *line, *message; /* the first two are empty if it has no place */
    const char *echo;            /* its source line, if the log shows it */
};

static void put_line(GString *out, const char *indent, const char *line)
{
    g_autofree char *text = g_strstrip(g_utf8_make_valid(line, -1));
    g_autofree char *shown = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_LINE));
    g_string_append_printf(out, "%s%s%s", indent, shown, strcmp(shown, text) ? "..." : "");
}

static bool is_named(const struct cltape_build *build, const struct cltape_source_file *source,
                     const char *file)
{
    if (source->is_header) { /* which drivers write into a folder of their own */
        g_autofree char *tail = g_strconcat("/", source->path, NULL);
        return strcmp(file, source->path) == 0 || g_str_has_suffix(file, tail);
    }
    g_autofree char *path = g_canonicalize_filename(file, build->directory);
    return strcmp(path, source->path) == 0;
}

static void put_error(GString *out, const struct cltape_build *build, const struct error *error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    uint64_t number = g_ascii_strtoull(error->line, NULL, 10);
    const char *file = error->file;
    for (unsigned i = 0; number && i < build->files->len; i++) {
        const struct cltape_source_file *source = build->files->pdata[i];
        bool is_that_file = is_named(build, source, error->file);
        file = is_that_file ? source->path : file;
        cltape_source_find_lines(source->text, is_that_file, error->file, number, lines);
    }
    bool is_own =
        file == error->file && g_regex_match_simple(own_source_pattern, file, G_REGEX_RAW, 0);
    if (number && build->source)
        cltape_source_find_lines(build->source, is_own, error->file, number, lines);

    if (is_own)
        g_string_append_printf(out, "line %" PRIu64 ": ", number);
    else if (*file)
        g_string_append_printf(out, "%s:%" PRIu64 ": ", file, number);
    put_line(out, "", error->message);
    const char *source_line = error->echo ? error->echo : lines->len == 1 ? lines->pdata[0] : "";
    if (source_line[strspn(source_line, " \t\r")])
        put_line(out, "\n    ", source_line);
}

/* Clang may follow an error with its line and a caret; from version 17, behind line numbers. */
static const char *echo_in(char **lines)
{
    if (!lines[0] || !lines[1] ||
        !g_regex_match_simple("^[ |]*[ \t~]*\\^[ ~]*\r?$", lines[1], G_REGEX_RAW, 0))
        return NULL;
    const char *margin = strchr(lines[1], '|') ? strchr(lines[0], '|') : NULL;
    return margin ? margin + 1 : lines[0];
}

static char *group(const GMatchInfo *match, const char *name)
{
    char *text = g_match_info_fetch_named(match, name);
    return text ? text : g_strdup("");
}

/* Gives how many there are. */
static size_t put_errors(GString *out, const struct cltape_build *build, char **lines)
{
    g_autoptr(GRegex) regex = g_regex_new(error_pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    size_t count = 0;
    for (; *lines; lines++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, *lines, 0, &match) || ++count > MOST_ERRORS)
            continue;
        g_autofree char *file = group(match, "file"), *line = group(match, "line");
        g_autofree char *message = group(match, "message");
        g_string_append(out, count > 1 ? "\n" : "");
        put_error(out, build, &(struct error){file, line, message, echo_in(lines + 1)});
    }
    return count;
}

/* For a log in no known style. */
static size_t put_first_lines(GString *out, char **lines)
{
    size_t count = 0;
    for (; *lines; lines++)
        if (*g_strstrip(*lines) && ++count <= MOST_ERRORS)
            put_line(out, count > 1 ? "\n" : "", *lines);
    return count;
}

void cltape_put_build_cause(GString *out, const struct cltape_build *build)
{
    const struct cltape_build_result *failure = cltape_build_failure(build);
    g_auto(GStrv) lines = g_strsplit(failure ? failure->log : "", "\n", 0);
    size_t count = put_errors(out, build, lines);
    if (!count)
        count = put_first_lines(out, lines);
    if (!count)
        g_string_append(out, "the build failed, and the driver gave no log");
    else if (count > MOST_ERRORS)
        g_string_append_printf(out,
                               "\nand %zu more; the query 'SELECT log FROM builds WHERE call = "
                               "%" PRIu64 "' shows all",
                               count - MOST_ERRORS, build->call);
}
