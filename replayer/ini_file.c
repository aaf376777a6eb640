#include "replayer/ini_file.h"

#include "replayer/text_file.h"

#include <glib.h>
#include <ini.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 20
};

struct parse {
    const struct cltape_ini_handlers *handlers;
    void *context;
    char *const *lines;
    int line, heading_line, bad_line;
    struct cltape_error cause;
};

static bool end_section(struct parse *parse)
{
    if (parse->heading_line && !parse->handlers->end(parse->context, &parse->cause))
        parse->bad_line = parse->heading_line;
    return !parse->bad_line;
}

/* inih says nothing of a heading until a key follows, and shortens long ones. */
static bool begin_section(struct parse *parse, const char *heading)
{
    g_autofree char *name = g_strstrip(g_strndup(heading + 1, strcspn(heading + 1, "]")));
    const char *rest = strchr(heading, ']') + 1;
    rest += strspn(rest, " \t");
    bool is_alone = !*rest || *rest == ';' || *rest == '#';
    if (end_section(parse) &&
        !(is_alone ? parse->handlers->begin(parse->context, name, parse->line, &parse->cause)
                   : CLTAPE_FAIL(&parse->cause,
                                 "'%s' follows the heading; give it a line of its own", rest)))
        parse->bad_line = parse->line;
    parse->heading_line = parse->line;
    return !parse->bad_line;
}

static char *next_line(char *room, int size, void *data)
{
    struct parse *parse = data;
    if (!parse->lines[parse->line])
        return NULL;
    g_strlcpy(room, parse->lines[parse->line++], (size_t)size);
    return *g_strstrip(room) == '[' && strchr(room, ']') && !begin_section(parse, room) ? NULL
                                                                                        : room;
}

static int take_value(void *data, G_GNUC_UNUSED const char *section, const char *key,
                      const char *value)
{
    struct parse *parse = data;
    if (!parse->heading_line)
        return CLTAPE_FAIL(&parse->cause,
                           "'%s' comes before any heading; begin with one such as [%s]", key,
                           parse->handlers->heading);
    return parse->handlers->take(parse->context, key, value, parse->line, &parse->cause);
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
    g_autofree char *ended = g_strconcat(text, "\n", NULL);
    return g_regex_split_simple("\r\n|\r|\n", ended, 0, 0);
}

bool cltape_ini_parse(char *const *lines, const char *path,
                      const struct cltape_ini_handlers *handlers, void *context,
                      struct cltape_error *error)
{
    /* Settings of Debian's build. */
    ini_allow_inline_comments = ini_use_stack = false;
    ini_stop_on_first_error = true;
    ini_initial_alloc = ini_max_line = LARGEST_FILE + 2;
    struct parse parse = {handlers, context, .lines = lines};
    if (ini_parse_stream(next_line, &parse, take_value, &parse) != 0)
        parse.bad_line = parse.line;
    if (!parse.bad_line && end_section(&parse))
        return true;
    if (!parse.cause.message[0])
        cltape_error_set(&parse.cause, "expected [%s], key = value, or a comment after ; or #",
                         handlers->heading);
    return CLTAPE_FAIL(error, "%s:%d: %s", path, parse.bad_line, parse.cause.message);
}
