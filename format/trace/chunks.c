#include "format/trace/chunks.h"

#include <stdlib.h>
#include <string.h>

static int compare_chunk_to_block(const void *key, const void *item)
{
    uint64_t chunk = *(const uint64_t *)key;
    const struct cltape_block *block = item;
    return chunk < block->first_chunk ? -1 : chunk - block->first_chunk >= block->count;
}

static bool list_chunks(struct cltape_cached_block *cached, const struct cltape_block *block)
{
    const uint8_t *data = cached->raw.data;
    size_t table = cltape_block_data_size(block), start = 0;
    cached->chunks.size = 0;
    for (size_t i = 0; i < block->count; i++) {
        size_t size = cltape_load(data + table + i * CLTAPE_SIZE_WIDTH, CLTAPE_SIZE_WIDTH);
        if (!size || size > table - start || size > CLTAPE_CHUNK_SIZE)
            return false;
        struct cltape_cursor chunk = {data + start, data + start + size};
        cltape_buffer_append(&cached->chunks, &chunk, sizeof chunk);
        start += cltape_chunk_room(size);
    }
    return start == table && !cached->chunks.failed;
}

static void empty(struct cltape_cached_block *slot)
{
    cltape_buffer_release(&slot->raw);
    cltape_buffer_release(&slot->chunks);
    *slot = (struct cltape_cached_block){0};
}

/* Returns the block's slot if it has one. Otherwise returns an empty slot if the budget allows, or
 * else the least recently used. */
static struct cltape_cached_block *slot_for(struct cltape_chunk_cache *cache,
                                            const struct cltape_block *block)
{
    struct cltape_cached_block *oldest = NULL, *unused = NULL;
    size_t bytes = block->raw_size;
    for (struct cltape_cached_block *slot = cache->blocks;
         slot < cache->blocks + CLTAPE_CACHED_BLOCKS; slot++) {
        if (slot->block == block)
            return slot;
        bytes += slot->raw.size;
        if (!slot->last_use)
            unused = slot;
        else if (!oldest || slot->last_use < oldest->last_use)
            oldest = slot;
    }
    if (!oldest || (unused && bytes <= CLTAPE_CACHED_BYTES))
        return unused;
    if (bytes - oldest->raw.size <= CLTAPE_CACHED_BYTES &&
        oldest->raw.size <= 2 * (size_t)block->raw_size)
        return oldest;
    empty(oldest);
    return slot_for(cache, block);
}

static struct cltape_cached_block *fetch(struct cltape_chunk_cache *cache,
                                         struct cltape_container *container,
                                         const struct cltape_block *block,
                                         struct cltape_error *error)
{
    struct cltape_cached_block *slot = &cache->blocks[cache->latest];
    slot = slot->block == block ? slot : slot_for(cache, block);
    cache->latest = (size_t)(slot - cache->blocks);
    slot->last_use = ++cache->uses;
    if (slot->block == block)
        return slot;
    slot->block = NULL;
    cache->unpacked += block->raw_size;
    if (cache->uses == 1)
        cache->ahead = cltape_read_ahead_create(container, &container->chunk_blocks, true);
    if (!cltape_read_ahead_load(cache->ahead, container, block, &slot->raw, error))
        return NULL;
    if (!list_chunks(slot, block)) {
        cltape_container_damaged(container, block->offset, "its chunks do not add up", error);
        return NULL;
    }
    slot->block = block;
    return slot;
}

bool cltape_chunk_cache_find(struct cltape_chunk_cache *cache, struct cltape_container *container,
                             uint64_t number, struct cltape_cursor *chunk,
                             struct cltape_error *error)
{
    size_t block_count = CLTAPE_BLOCK_COUNT(&container->chunk_blocks);
    const struct cltape_block *block = NULL;
    if (block_count)
        block = bsearch(&number, container->chunk_blocks.data, block_count, sizeof *block,
                        compare_chunk_to_block);
    if (!block) {
        cltape_container_damaged(container, container->records_offset, "a chunk is missing", error);
        return false;
    }
    const struct cltape_cached_block *cached = fetch(cache, container, block, error);
    if (cached)
        *chunk = CLTAPE_ITEMS(&cached->chunks, struct cltape_cursor)[number - block->first_chunk];
    return cached;
}

bool cltape_chunk_cache_copy(struct cltape_chunk_cache *cache, struct cltape_container *container,
                             const struct cltape_value *data, uint64_t offset, uint8_t *to,
                             size_t size, struct cltape_error *error)
{
    while (size) {
        uint64_t index = offset / CLTAPE_CHUNK_SIZE, skipped = offset % CLTAPE_CHUNK_SIZE;
        uint64_t chunk_size = cltape_min(CLTAPE_CHUNK_SIZE, data->number - (offset - skipped));
        struct cltape_cursor chunk;
        if (!cltape_chunk_cache_find(cache, container, data->chunks[index], &chunk, error))
            return false;
        if (cltape_cursor_left(&chunk) != chunk_size)
            return cltape_container_damaged(container, container->records_offset,
                                            "a chunk has the wrong size", error);
        size_t taken = cltape_min(size, chunk_size - skipped);
        memcpy(to, chunk.at + skipped, taken);
        to += taken;
        offset += taken;
        size -= taken;
    }
    return true;
}

void cltape_chunk_cache_release(struct cltape_chunk_cache *cache)
{
    cltape_read_ahead_destroy(cache->ahead);
    for (size_t i = 0; i < CLTAPE_CACHED_BLOCKS; i++)
        empty(&cache->blocks[i]);
}
