/* A growable run of bytes, also used as an array of any one type.
 *
 * Running out of memory must never end the recorded program, so a failed allocation only sets
 * `failed`, after which appends do nothing. Check it once, when the buffer is complete.
 * A zeroed buffer is empty and ready for use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cltape_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

#define CLTAPE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These treat a buffer as an array of `type`. */
#define CLTAPE_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define CLTAPE_ITEM_COUNT(buffer, type) ((buffer)->size / sizeof(type))

bool cltape_buffer_grow(struct cltape_buffer *buffer, size_t extra);
void cltape_buffer_release(struct cltape_buffer *buffer);

/* Makes room for `extra` more bytes and returns where they go, or NULL. `size` stays as it is. */
static inline uint8_t *cltape_buffer_reserve(struct cltape_buffer *buffer, size_t extra)
{
    bool fits = extra < buffer->capacity - buffer->size && !buffer->failed;
    return fits || cltape_buffer_grow(buffer, extra) ? buffer->data + buffer->size : NULL;
}

static inline void cltape_buffer_append(struct cltape_buffer *buffer, const void *bytes,
                                        size_t size)
{
    uint8_t *end = size ? cltape_buffer_reserve(buffer, size) : NULL;
    if (end) {
        memcpy(end, bytes, size);
        buffer->size += size;
    }
}
