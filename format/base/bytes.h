/* Little-endian integers and variable-length integers (LEB128). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they lie");

enum {
    CLTAPE_VARINT_MAX = 10
};

static inline uint64_t cltape_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t cltape_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Reads an integer of `width` bytes, at most 8, from any address. */
static inline uint64_t cltape_load(const void *from, size_t width)
{
    uint64_t number = 0;
    uint32_t word;
    if (width == sizeof number)
        memcpy(&number, from, sizeof number);
    else if (width == sizeof word)
        number = *(uint32_t *)memcpy(&word, from, sizeof word);
    else
        for (size_t i = 0; i < width; i++)
            number |= (uint64_t)((const uint8_t *)from)[i] << (8 * i);
    return number;
}

static inline void cltape_store(void *to, size_t width, uint64_t number)
{
    for (size_t i = 0; i < width; i++)
        ((uint8_t *)to)[i] = (uint8_t)(number >> (8 * i));
}

/* Maps small negative numbers to small unsigned ones. */
static inline uint64_t cltape_zigzag(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t cltape_unzigzag(uint64_t number)
{
    return (number >> 1) ^ (0 - (number & 1));
}

/* Writes at most CLTAPE_VARINT_MAX bytes, and returns the position after them. */
static inline uint8_t *cltape_varint_put(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

/* Bytes that are read from the front. */
struct cltape_cursor {
    const uint8_t *at;
    const uint8_t *end;
};

static inline size_t cltape_cursor_left(const struct cltape_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Returns false, and leaves the cursor, if the bytes end before the number does. */
static inline bool cltape_varint_get(struct cltape_cursor *cursor, uint64_t *number)
{
    uint64_t sum = 0;
    const uint8_t *at = cursor->at;
    for (unsigned shift = 0; shift < 64 && at < cursor->end; shift += 7) {
        uint8_t byte = *at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            cursor->at = at;
            *number = sum;
            return true;
        }
    }
    return false;
}
