#include "format/trace/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    FEWEST_BLOCKS = 16,
    MOST_THREADS = 12,
    SLOTS_PER_THREAD = 4,
};

struct loaded_block {
    size_t index;
    bool is_busy, is_valid;
    struct cltape_buffer raw;
};

/* The blocks from `wanted` to before `next` are being loaded, or wait in their slots. */
struct cltape_read_ahead {
    const struct cltape_block *blocks;
    size_t count, wanted, next;
    FILE *file;
    bool unpacks, has_ended;
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_block;
    size_t thread_count, slot_count;
    pthread_t threads[MOST_THREADS];
    struct loaded_block slots[MOST_THREADS * SLOTS_PER_THREAD];
};

/* Returns NULL at the end. The caller has the lock. */
static struct loaded_block *claim_slot(struct cltape_read_ahead *ahead)
{
    while (!ahead->has_ended && ahead->next < ahead->count) {
        struct loaded_block *slot = &ahead->slots[ahead->next % ahead->slot_count];
        if (ahead->next < ahead->wanted + ahead->slot_count && !slot->is_busy) {
            slot->index = ahead->next++;
            slot->is_busy = true;
            /* There may be room for more than this one. */
            pthread_cond_signal(&ahead->has_room);
            return slot;
        }
        pthread_cond_wait(&ahead->has_room, &ahead->lock);
    }
    return NULL;
}

/* The reader meets any damage again by itself, and words the error. */
static void *load_blocks(void *data)
{
    struct cltape_read_ahead *ahead = data;
    char name[] = "";
    struct cltape_container own = {
        .path = name, .file = ahead->file, .decompressor = ZSTD_createDCtx()};
    struct cltape_error ignored;
    pthread_mutex_lock(&ahead->lock);
    for (struct loaded_block *slot; (slot = claim_slot(ahead));) {
        pthread_mutex_unlock(&ahead->lock);
        const struct cltape_block *block = &ahead->blocks[slot->index];
        bool is_valid =
            own.decompressor && block->raw_size <= CLTAPE_LARGEST_CHUNK_BLOCK &&
            cltape_container_load(&own, block, ahead->unpacks ? &slot->raw : NULL, &ignored);
        pthread_mutex_lock(&ahead->lock);
        slot->is_valid = is_valid;
        slot->is_busy = false;
        pthread_cond_signal(&ahead->has_block);
    }
    pthread_mutex_unlock(&ahead->lock);
    ZSTD_freeDCtx(own.decompressor);
    cltape_buffer_release(&own.payload);
    cltape_buffer_release(&own.filtered);
    return NULL;
}

struct cltape_read_ahead *cltape_read_ahead_create(const struct cltape_container *container,
                                                   const struct cltape_buffer *blocks, bool unpacks)
{
    size_t threads = cltape_min(container->cores, MOST_THREADS);
    struct cltape_read_ahead *ahead =
        threads > 1 && CLTAPE_BLOCK_COUNT(blocks) >= FEWEST_BLOCKS ? malloc(sizeof *ahead) : NULL;
    if (!ahead)
        return NULL;
    *ahead = (struct cltape_read_ahead){CLTAPE_BLOCKS(blocks), CLTAPE_BLOCK_COUNT(blocks),
                                        .file = container->file, .unpacks = unpacks,
                                        .slot_count = threads * SLOTS_PER_THREAD};
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->has_room, NULL);
    pthread_cond_init(&ahead->has_block, NULL);
    while (ahead->thread_count < threads &&
           pthread_create(&ahead->threads[ahead->thread_count], NULL, load_blocks, ahead) == 0)
        ahead->thread_count++;
    if (ahead->thread_count)
        return ahead;
    cltape_read_ahead_destroy(ahead);
    return NULL;
}

void cltape_read_ahead_destroy(struct cltape_read_ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->has_ended = true;
    pthread_cond_broadcast(&ahead->has_room);
    pthread_mutex_unlock(&ahead->lock);
    for (size_t i = 0; i < ahead->thread_count; i++)
        pthread_join(ahead->threads[i], NULL);
    for (size_t i = 0; i < ahead->slot_count; i++)
        cltape_buffer_release(&ahead->slots[i].raw);
    pthread_cond_destroy(&ahead->has_block);
    pthread_cond_destroy(&ahead->has_room);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}

/* Blocks that the reader has passed over are given up. One that no thread has begun is left to it.
 */
static bool take(struct cltape_read_ahead *ahead, size_t index, struct cltape_buffer *raw)
{
    struct loaded_block *slot = &ahead->slots[index % ahead->slot_count];
    pthread_mutex_lock(&ahead->lock);
    bool is_claimed = index >= ahead->wanted && index < ahead->next;
    while (is_claimed && slot->is_busy)
        pthread_cond_wait(&ahead->has_block, &ahead->lock);
    bool is_taken = is_claimed && slot->is_valid;
    if (is_taken && raw) {
        struct cltape_buffer spare = *raw;
        *raw = slot->raw;
        slot->raw = spare;
    }
    if (index >= ahead->wanted) {
        ahead->wanted = index + 1;
        ahead->next = cltape_max(ahead->next, ahead->wanted);
        pthread_cond_signal(&ahead->has_room);
    }
    pthread_mutex_unlock(&ahead->lock);
    return is_taken;
}

bool cltape_read_ahead_load(struct cltape_read_ahead *ahead, struct cltape_container *container,
                            const struct cltape_block *block, struct cltape_buffer *raw,
                            struct cltape_error *error)
{
    return (ahead && take(ahead, (size_t)(block - ahead->blocks), raw)) ||
           cltape_container_load(container, block, raw, error);
}
