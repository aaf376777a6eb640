#include "common/escape.h"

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
