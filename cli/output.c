/* Prints text, progress and JSON. Text may come from a trace, so its control characters are
 * escaped. */
#include "cli/system.h"

#include "common/text.h"

CLTAPE_PRINTF(2, 0)
static void write_escaped(FILE *stream, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = cltape_escape_controls(raw, -1);
    cltape_system_write(stream, text);
}

gboolean cltape_wants_json;
static bool shows_progress;

static void clear_progress(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}

/* A log gets its first line once the command has taken a while, and then ever fewer. */
static void log_progress(const char *text)
{
    static const int64_t first_seconds = 5, longest_seconds = 60;
    static int64_t start, due;
    int64_t now = g_get_monotonic_time() / G_USEC_PER_SEC;
    if (!start) {
        start = now;
        due = now + first_seconds;
    }
    if (now < due)
        return;
    due = now + MIN(now - start, longest_seconds);
    cltape_say("%s", text);
}

void cltape_show_progress(const char *text)
{
    int columns = cltape_system_columns(stderr);
    if (!columns) {
        log_progress(text);
        return;
    }
    clear_progress();
    /* The cursor goes back, so that what a driver prints begins at the margin. */
    g_autofree char *start = g_strndup(text, (gsize)columns - 1),
                    *line = cltape_escape_controls(start, -1);
    fprintf(stderr, "%s\r", line);
    shows_progress = true;
}

void cltape_say(const char *format, ...)
{
    clear_progress();
    va_list arguments;
    va_start(arguments, format);
    fputs("cltape: ", stderr);
    write_escaped(stderr, format, arguments);
    fputc('\n', stderr);
    fflush(stderr);
    va_end(arguments);
}

int cltape_refuse(const struct cltape_error *error)
{
    return CLTAPE_REFUSE("%s", error->message);
}

void cltape_print(const char *format, ...)
{
    clear_progress();
    va_list arguments;
    va_start(arguments, format);
    write_escaped(stdout, format, arguments);
    va_end(arguments);
}

void cltape_print_in(enum cltape_tone tone, const char *word)
{
    const char *refusal = g_getenv("NO_COLOR");
    clear_progress();
    if (cltape_system_columns(stdout) && !(refusal && *refusal))
        printf("\033[1;3%dm%s\033[m", tone, word);
    else
        fputs(word, stdout);
}

char *cltape_size_text(uint64_t bytes)
{
    /* GLib's no-break space would trip those who search the output. */
    g_autofree char *text = g_format_size(bytes);
    return g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
}

static json_t *added_members;

void cltape_json_add_to_report(const char *key, json_t *value)
{
    added_members = added_members ? added_members : json_object();
    json_object_set_new(added_members, key, value);
}

void cltape_print_json(json_t *document)
{
    json_object_update_new(document, g_steal_pointer(&added_members));
    clear_progress();
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(document);
}

json_t *cltape_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *cltape_json_text_or_null(const char *text)
{
    return cltape_json_text(text && *text ? text : NULL);
}

json_t *cltape_json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

json_t *cltape_json_object(const struct cltape_json_member *members, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

json_t *cltape_json_texts(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, cltape_json_text(texts->pdata[i]));
    return list;
}
