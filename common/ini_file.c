#include "common/ini_file.h"

#include "common/text.h"

#include <glib.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 20
};

/* Besides spaces: the byte order mark of a file that was appended, and the zero-width space that
 * comes along from web pages. */
#define BLANKS "[\\s\\x{feff}\\x{200b}]*+"
#define COMMENT "(?:[;#]|//).*"
#define LINE_FORMS                                     \
    "^" BLANKS "(?:" COMMENT "|"                       \
    "\\[(?<name>[^]]*+)\\]" BLANKS "(?:" COMMENT ")?|" \
    "\\[[^]]*+\\]" BLANKS "(?<excess>.+)|"             \
    "(?<key>[^[=:]++)[=:](?<value>.*)|)\\z"

struct parse {
    const struct cltape_ini_handlers *handlers;
    void *context;
    int line, heading_line;
    struct cltape_error cause;
};

static bool is_blank(const char *character)
{
    gunichar code = g_utf8_get_char(character);
    return g_unichar_isspace(code) || g_unichar_type(code) == G_UNICODE_FORMAT;
}

/* NULL if the line has no such part. */
static char *part_of(const GMatchInfo *line, const char *name)
{
    int start, end;
    if (!g_match_info_fetch_named_pos(line, name, &start, &end) || start < 0)
        return NULL;
    const char *first = g_match_info_get_string(line) + start, *last = first + (end - start);
    while (first < last && is_blank(first))
        first = g_utf8_next_char(first);
    while (first < last && is_blank(g_utf8_prev_char(last)))
        last = g_utf8_prev_char(last);
    return g_strndup(first, (size_t)(last - first));
}

/* What a section lacks is reported at its heading. */
static bool end_section(struct parse *parse)
{
    if (!parse->heading_line || parse->handlers->end(parse->context, &parse->cause))
        return true;
    parse->line = parse->heading_line;
    return false;
}

static bool read_line(struct parse *parse, const GRegex *forms, const char *text)
{
    const struct cltape_ini_handlers *handlers = parse->handlers;
    g_autoptr(GMatchInfo) line = NULL;
    if (!g_regex_match(forms, text, 0, &line))
        return CLTAPE_FAIL(&parse->cause, "expected [%s], key = value, or a comment after ; or #",
                           handlers->heading);
    g_autofree char *name = part_of(line, "name"), *excess = part_of(line, "excess");
    g_autofree char *key = part_of(line, "key"), *value = part_of(line, "value");
    if (excess)
        return CLTAPE_FAIL(&parse->cause, "'%s' follows the heading; give it a line of its own",
                           excess);
    if (name) {
        if (!end_section(parse))
            return false;
        parse->heading_line = parse->line;
        return handlers->begin(parse->context, name, parse->line, &parse->cause);
    }
    if (key && !parse->heading_line)
        return CLTAPE_FAIL(&parse->cause,
                           "'%s' comes before any heading; begin with one such as [%s]", key,
                           handlers->heading);
    return !key || handlers->take(parse->context, key, value, parse->line, &parse->cause);
}

char **cltape_ini_lines(const char *path, struct cltape_error *error)
{
    g_autofree char *text = cltape_text_file_read(path, error);
    if (!text)
        return NULL;
    if (strlen(text) >= LARGEST_FILE) {
        cltape_error_set(error, "%s is larger than 1 MiB; split it into several files", path);
        return NULL;
    }
    g_autoptr(GString) ended = g_string_append_c(g_string_new(text), '\n');
    g_string_replace(ended, "\r\n", "\n", 0);
    return g_strsplit_set(ended->str, "\r\n", -1);
}

bool cltape_ini_parse(char *const *lines, const char *path,
                      const struct cltape_ini_handlers *handlers, void *context,
                      struct cltape_error *error)
{
    g_autoptr(GRegex) forms = g_regex_new(LINE_FORMS, G_REGEX_DOTALL, 0, NULL);
    struct parse parse = {.handlers = handlers, .context = context};
    bool is_sound = true;
    while (is_sound && lines[parse.line])
        is_sound = read_line(&parse, forms, lines[parse.line++]);
    return (is_sound && end_section(&parse)) ||
           CLTAPE_FAIL(error, "%s:%d: %s", path, parse.line, parse.cause.message);
}
