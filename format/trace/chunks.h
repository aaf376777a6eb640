/* Reads chunks by number, and keeps the most recently used blocks in memory. */
#pragma once

#include "format/call/value.h"
#include "format/trace/read_ahead.h"

enum {
    CLTAPE_CACHED_BLOCKS = 96,
    CLTAPE_CACHED_BYTES = 100 << 20,
};

/* A zeroed cache is empty. */
struct cltape_chunk_cache {
    struct cltape_cached_block {
        const struct cltape_block *block;
        uint64_t last_use;
        struct cltape_buffer raw;
        struct cltape_buffer chunks; /* of struct cltape_cursor */
    } blocks[CLTAPE_CACHED_BLOCKS];
    uint64_t uses;
    uint64_t unpacked; /* the total size of all blocks that it has decompressed */
    size_t latest;
    struct cltape_read_ahead *ahead; /* or NULL */
};

/* Finds a chunk, whose bytes stay valid until the cache is next used. */
bool cltape_chunk_cache_find(struct cltape_chunk_cache *cache, struct cltape_container *container,
                             uint64_t number, struct cltape_cursor *chunk,
                             struct cltape_error *error);

/* Copies a range that lies within a DATA value. */
bool cltape_chunk_cache_copy(struct cltape_chunk_cache *cache, struct cltape_container *container,
                             const struct cltape_value *data, uint64_t offset, uint8_t *to,
                             size_t size, struct cltape_error *error);
void cltape_chunk_cache_release(struct cltape_chunk_cache *cache);
