#include "cli/cli.h"

#include <stdio.h>

/* Text from a trace must not steer the terminal, so control characters are spelled out. */
static void write_harmless(FILE *stream, const char *format, va_list arguments) CLTAPE_PRINTF(2, 0);

static void write_harmless(FILE *stream, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    const char *unwritten = text;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_iscntrl(character) || character == '\n' || character == '\t')
            continue;
        fprintf(stream, "%.*s\\x%02x", (int)(at - unwritten), unwritten, character);
        unwritten = g_utf8_next_char(at);
    }
    fputs(unwritten, stream);
}

void cltape_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("cltape: ", stderr);
    write_harmless(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

int cltape_refuse(const struct cltape_error *error)
{
    cltape_say("%s", error->message);
    return CLTAPE_EXIT_BAD_INPUT;
}

void cltape_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_harmless(stdout, format, arguments);
    va_end(arguments);
}

char *cltape_size_text(uint64_t bytes)
{
    /* GLib's no-break space would trip those who search the output. */
    g_autofree char *text = g_format_size(bytes);
    return g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
}

void cltape_print_json(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(document);
}

json_t *cltape_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *cltape_json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

json_t *cltape_json_texts(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, cltape_json_text(texts->pdata[i]));
    return list;
}
