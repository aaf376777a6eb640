/* A contiguous part of an input or output, with one writer. */
#pragma once

#include "format/call/value.h"

enum {
    CLTAPE_PIECE_SIZE = CLTAPE_CHUNK_SIZE /* at most */
};

struct cltape_piece {
    uint64_t address; /* in the recorded process */
    cltape_id object;
    uint64_t offset; /* in the object */
    size_t size;
    const uint8_t *expected;
    uint8_t *actual;
    const char *writer; /* as in writers.h */
};

/* The index at which the first aligned word of this width begins; it may be past the end. */
static inline size_t cltape_piece_first_word(const struct cltape_piece *piece, size_t width)
{
    return (width - piece->address % width) % width;
}
