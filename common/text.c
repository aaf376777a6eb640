#include "common/text.h"

#include <string.h>

static char *decode(const char *bytes, gssize size)
{
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff"))
        return g_convert(bytes, size, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (memchr(bytes, '\0', (size_t)size))
        return NULL;
    if (g_utf8_validate(bytes, size, NULL))
        return g_strdup(bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0));
    return g_convert(bytes, size, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
}

char *cltape_text_file_read(const char *path, struct cltape_error *error)
{
    g_autofree char *bytes = NULL;
    g_autoptr(GError) failure = NULL;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, &failure)) {
        cltape_error_set(error, "%s; check its name", failure->message);
        return NULL;
    }
    char *text = decode(bytes, (gssize)size);
    if (!text)
        cltape_error_set(error, "%s is not a text file; save it as UTF-8", path);
    return text;
}

char *cltape_text_plain(const char *text)
{
    static const struct {
        gunichar first, last;
        const char *plain;
    } signs[] = {
        {0x00ab, 0x00ab, "\""}, {0x00bb, 0x00bb, "\""}, {0x201c, 0x201f, "\""},
        {0x2018, 0x201b, "'"},  {0x2010, 0x2015, "-"},  {0x2212, 0x2212, "-"},
        {0x2264, 0x2264, "<="}, {0x2265, 0x2265, ">="},
    };
    if (g_str_is_ascii(text))
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    GString *plain = g_string_new(NULL);
    for (const char *at = normal; *at; at = g_utf8_next_char(at)) {
        gunichar code = g_utf8_get_char(at);
        size_t i = 0;
        while (i < G_N_ELEMENTS(signs) && (code < signs[i].first || code > signs[i].last))
            i++;
        if (i < G_N_ELEMENTS(signs))
            g_string_append(plain, signs[i].plain);
        else if (g_unichar_type(code) != G_UNICODE_FORMAT)
            g_string_append_unichar(plain, code);
    }
    return g_string_free(plain, false);
}

int cltape_compare_texts(const void *first, const void *second)
{
    return g_strcmp0(*(char *const *)first, *(char *const *)second);
}

char *cltape_escape_controls(const char *bytes, gssize size)
{
    g_autofree char *text = g_utf8_make_valid(bytes, size);
    GString *escaped = g_string_new(NULL);
    const char *uncopied = text;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_iscntrl(character) || character == '\n' || character == '\t')
            continue;
        g_string_append_printf(escaped, "%.*s\\x%02x", (int)(at - uncopied), uncopied, character);
        uncopied = g_utf8_next_char(at);
    }
    return g_string_free(g_string_append(escaped, uncopied), FALSE);
}

char *cltape_shell_word(const char *text)
{
    return g_regex_match_simple("^[\\w./,=+:@%-]+$", text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)
               ? g_strdup(text)
               : g_shell_quote(text);
}
