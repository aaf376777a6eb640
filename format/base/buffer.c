#include "format/base/buffer.h"

#include <stdlib.h>

enum {
    MINIMUM_CAPACITY = 256
};

bool cltape_buffer_grow(struct cltape_buffer *buffer, size_t extra)
{
    if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return false;
    }
    size_t needed = buffer->size + extra;
    size_t capacity = needed + needed / 2 + MINIMUM_CAPACITY;
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void cltape_buffer_release(struct cltape_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct cltape_buffer){0};
}
