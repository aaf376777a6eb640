/* Finds chunks by number, keeping the blocks last used in memory. */
#pragma once

#include "format/call/value.h"
#include "format/trace/container.h"

enum {
    CLTAPE_CACHED_BLOCKS = 16
};

/* A zeroed cache is empty. */
struct cltape_chunk_cache {
    struct cltape_cached_block {
        const struct cltape_block *block;
        uint64_t last_use;
        struct cltape_buffer raw;
        struct cltape_buffer starts; /* of size_t: each chunk's, then the last one's end */
    } blocks[CLTAPE_CACHED_BLOCKS];
    uint64_t uses;
};

/* Copies a range that lies within a DATA value. */
bool cltape_chunk_cache_copy(struct cltape_chunk_cache *cache, struct cltape_container *container,
                             const struct cltape_value *data, uint64_t offset, uint8_t *to,
                             size_t size, struct cltape_error *error);
void cltape_chunk_cache_release(struct cltape_chunk_cache *cache);
