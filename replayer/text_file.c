#include "replayer/text_file.h"

#include <glib.h>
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
