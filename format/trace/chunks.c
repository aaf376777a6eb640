#include "format/trace/chunks.h"

#include <stdlib.h>
#include <string.h>

static int compare_chunk_to_block(const void *key, const void *item)
{
    uint64_t chunk = *(const uint64_t *)key;
    const struct cltape_block *block = item;
    return chunk < block->first_chunk ? -1 : chunk - block->first_chunk >= block->count;
}

static bool list_chunks(struct cltape_cached_block *cached, size_t count)
{
    size_t table = cached->raw.size - count * CLTAPE_SIZE_WIDTH, start = 0;
    cached->starts.size = 0;
    cltape_buffer_append(&cached->starts, &start, sizeof start);
    for (size_t i = 0; i < count; i++) {
        start += cltape_load(cached->raw.data + table + i * CLTAPE_SIZE_WIDTH, CLTAPE_SIZE_WIDTH);
        cltape_buffer_append(&cached->starts, &start, sizeof start);
    }
    return start == table && !cached->starts.failed;
}

static struct cltape_cached_block *fetch(struct cltape_chunk_cache *cache,
                                         struct cltape_container *container,
                                         const struct cltape_block *block,
                                         struct cltape_error *error)
{
    struct cltape_cached_block *slot = &cache->blocks[0];
    for (size_t i = 1; i < CLTAPE_CACHED_BLOCKS && slot->block != block; i++)
        if (cache->blocks[i].block == block || cache->blocks[i].last_use < slot->last_use)
            slot = &cache->blocks[i];
    slot->last_use = ++cache->uses;
    if (slot->block == block)
        return slot;
    slot->block = NULL;
    if (!cltape_container_load(container, block, &slot->raw, error))
        return NULL;
    if (!list_chunks(slot, block->count)) {
        cltape_container_damaged(container, block->offset, "its chunks do not add up", error);
        return NULL;
    }
    slot->block = block;
    return slot;
}

static const uint8_t *find_chunk(struct cltape_chunk_cache *cache,
                                 struct cltape_container *container, uint64_t chunk, uint64_t size,
                                 struct cltape_error *error)
{
    size_t block_count = CLTAPE_ITEM_COUNT(&container->chunk_blocks, struct cltape_block);
    const struct cltape_block *block = NULL;
    if (block_count)
        block = bsearch(&chunk, container->chunk_blocks.data, block_count, sizeof *block,
                        compare_chunk_to_block);
    if (!block) {
        cltape_container_damaged(container, container->size, "a chunk is missing", error);
        return NULL;
    }
    const struct cltape_cached_block *cached = fetch(cache, container, block, error);
    if (!cached)
        return NULL;
    const size_t *start = CLTAPE_ITEMS(&cached->starts, size_t) + (chunk - block->first_chunk);
    if (start[1] - start[0] == size)
        return cached->raw.data + start[0];
    cltape_container_damaged(container, block->offset, "a chunk has the wrong size", error);
    return NULL;
}

bool cltape_chunk_cache_copy(struct cltape_chunk_cache *cache, struct cltape_container *container,
                             const struct cltape_value *data, uint64_t offset, uint8_t *to,
                             size_t size, struct cltape_error *error)
{
    while (size) {
        uint64_t index = offset / CLTAPE_CHUNK_SIZE, skipped = offset % CLTAPE_CHUNK_SIZE;
        uint64_t chunk_size = cltape_min(CLTAPE_CHUNK_SIZE, data->number - (offset - skipped));
        const uint8_t *chunk = find_chunk(cache, container, data->chunks[index], chunk_size, error);
        if (!chunk)
            return false;
        size_t taken = cltape_min(size, chunk_size - skipped);
        memcpy(to, chunk + skipped, taken);
        to += taken;
        offset += taken;
        size -= taken;
    }
    return true;
}

void cltape_chunk_cache_release(struct cltape_chunk_cache *cache)
{
    for (size_t i = 0; i < CLTAPE_CACHED_BLOCKS; i++) {
        cltape_buffer_release(&cache->blocks[i].raw);
        cltape_buffer_release(&cache->blocks[i].starts);
    }
}
