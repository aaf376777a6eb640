#include "replayer/result/deep.h"

#include <string.h>

GBytes *cltape_deep_mask(GBytes *const *versions, size_t count)
{
    size_t size;
    const uint8_t *first = g_bytes_get_data(versions[0], &size);
    g_autofree uint8_t *mask = g_malloc0(size + 1);
    for (size_t i = 1; i < count; i++) {
        bool fits = versions[i] && g_bytes_get_size(versions[i]) == size;
        const uint8_t *other = fits ? g_bytes_get_data(versions[i], NULL) : NULL;
        for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
            size_t width = MIN(sizeof(uint32_t), size - at);
            if (!other || memcmp(first + at, other + at, width) != 0)
                memset(mask + at, 1, width);
        }
    }
    return memchr(mask, 1, size) ? g_bytes_new_take(g_steal_pointer(&mask), size) : NULL;
}
