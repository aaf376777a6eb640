#include "recorder/collector/layer_list.h"

#include "recorder/os/os.h"

#include <string.h>

static void append(struct cltape_buffer *list, const char *layer, size_t length)
{
    cltape_buffer_append(list, CLTAPE_LIST_SEPARATOR, list->size && length);
    cltape_buffer_append(list, layer, length);
}

static bool is_quirks_layer(const char *layer, size_t length)
{
    const size_t name_length = strlen(CLTAPE_QUIRKS_FILE);
    return length >= name_length &&
           memcmp(layer + length - name_length, CLTAPE_QUIRKS_FILE, name_length) == 0;
}

char *cltape_layer_list_add(const char *list, const char *layer)
{
    struct cltape_buffer added = {0};
    const char *quirks = "";
    for (const char *at = list ? list : ""; *at; at += *at != '\0') {
        size_t length = strcspn(at, CLTAPE_LIST_SEPARATOR);
        if (is_quirks_layer(at, length))
            quirks = at;
        else
            append(&added, at, length);
        at += length;
    }
    append(&added, layer, strlen(layer));
    if (!is_quirks_layer(layer, strlen(layer)))
        append(&added, quirks, strcspn(quirks, CLTAPE_LIST_SEPARATOR));
    cltape_buffer_append(&added, "", 1);
    if (added.failed)
        cltape_buffer_release(&added);
    return (char *)added.data;
}
