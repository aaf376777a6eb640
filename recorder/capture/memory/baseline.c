#include "recorder/capture/memory/baseline.h"

#include "format/base/hash.h"
#include "recorder/capture/core/emit.h"
#include "recorder/capture/memory/contents.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK = CLTAPE_BASELINE_BLOCK,
    WORD = 8,                   /* keeps pointers and doubles whole */
    MOST_CONTESTED_WORDS = 512, /* a replay needs to miss only one to know */
    MOST_COPIED = 256 << 20,
    SHARES_OF_MEMORY_LIMIT = 512, /* the copies may take 1/512 of a memory limit */
};

static uint64_t copied;

static uint64_t size_of(const struct cltape_baseline *baseline)
{
    return baseline->end - baseline->begin;
}

bool cltape_baseline_init(struct cltape_baseline *baseline, uint64_t begin, uint64_t end)
{
    *baseline = (struct cltape_baseline){.begin = begin, .end = end};
    uint64_t size = size_of(baseline);
    if (copied + size <= cltape_min(MOST_COPIED, cltape_os_memory_limit() / SHARES_OF_MEMORY_LIMIT))
        baseline->copy = malloc(size);
    if (baseline->copy)
        copied += size;
    else if (!(baseline->hashes = calloc(size / BLOCK + 1, sizeof *baseline->hashes)))
        return false;
    cltape_baseline_update(baseline, begin, end);
    return true;
}

void cltape_baseline_release(struct cltape_baseline *baseline)
{
    copied -= baseline->copy ? size_of(baseline) : 0;
    free(baseline->copy);
    free(baseline->hashes);
    *baseline = (struct cltape_baseline){0};
}

static uint64_t block_size(const struct cltape_baseline *baseline, uint64_t block)
{
    return cltape_min(BLOCK, size_of(baseline) - block * BLOCK);
}

static uint64_t hash_block(const struct cltape_baseline *baseline, uint64_t block)
{
    return cltape_hash(cltape_pointer(baseline->begin + block * BLOCK), block_size(baseline, block))
        .low;
}

void cltape_baseline_update(struct cltape_baseline *baseline, uint64_t begin, uint64_t end)
{
    uint64_t offset = begin - baseline->begin;
    if (baseline->copy) {
        memcpy(baseline->copy + offset, cltape_pointer(begin), end - begin);
        return;
    }
    for (uint64_t block = offset / BLOCK; block * BLOCK < end - baseline->begin; block++)
        baseline->hashes[block] = hash_block(baseline, block);
}

void cltape_baseline_compare(const struct cltape_baseline *baseline, uint64_t begin, uint64_t end,
                             struct cltape_buffer *spans)
{
    if (baseline->copy) {
        cltape_spans_add_changes(spans, baseline->copy, baseline->begin, begin, end, WORD);
        return;
    }
    size_t count = CLTAPE_SPAN_COUNT(spans);
    const struct cltape_span *last = count ? &CLTAPE_SPANS(spans)[count - 1] : NULL;
    uint64_t offset = cltape_max(begin - baseline->begin, last ? last->offset + last->size : 0);
    for (; offset < end - baseline->begin; offset += BLOCK - offset % BLOCK)
        if (baseline->hashes[offset / BLOCK] != hash_block(baseline, offset / BLOCK))
            cltape_spans_add(spans, offset - offset % BLOCK, block_size(baseline, offset / BLOCK));
}

struct contested_word {
    struct cltape_span span; /* in the baseline */
    uint8_t bytes[WORD];
};

static bool has_room(const struct cltape_buffer *words)
{
    return CLTAPE_ITEM_COUNT(words, struct contested_word) < MOST_CONTESTED_WORDS;
}

static void find_in_block(struct cltape_buffer *words, const struct cltape_baseline *baseline,
                          uint64_t begin, uint64_t end)
{
    for (uint64_t at = begin, size; at < end && has_room(words); at += size) {
        size = cltape_min(WORD - at % WORD, end - at);
        struct contested_word word = {.span = {at - baseline->begin, size}};
        memcpy(word.bytes, cltape_pointer(at), size);
        if (memcmp(word.bytes, baseline->copy + word.span.offset, size) != 0)
            cltape_buffer_append(words, &word, sizeof word);
    }
}

void cltape_baseline_find_contested(struct cltape_buffer *words,
                                    const struct cltape_baseline *baseline, uint64_t begin,
                                    uint64_t end)
{
    for (uint64_t at = begin, size; at < end && has_room(words); at += size) {
        size = cltape_min(BLOCK - at % BLOCK, end - at);
        if (memcmp(baseline->copy + (at - baseline->begin), cltape_pointer(at), size) != 0)
            find_in_block(words, baseline, at, at + size);
    }
}

void cltape_baseline_send_contested(struct cltape_buffer *words,
                                    const struct cltape_baseline *baseline, cltape_id object)
{
    struct cltape_buffer spans = {0}, after = {0};
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(words, struct contested_word); i++) {
        const struct contested_word *word = &CLTAPE_ITEMS(words, struct contested_word)[i];
        uint64_t address = baseline->begin + word->span.offset;
        if (cltape_can_read(address, word->span.size) &&
            memcmp(word->bytes, cltape_pointer(address), word->span.size) == 0 &&
            memcmp(word->bytes, baseline->copy + word->span.offset, word->span.size) != 0) {
            cltape_spans_add(&spans, word->span.offset, word->span.size);
            cltape_buffer_append(&after, word->bytes, word->span.size);
        }
    }
    if (spans.size && !spans.failed && !after.failed) {
        uint64_t size = size_of(baseline);
        struct cltape_contents all = {.object = object,
                                      .layout = cltape_layout_linear(baseline->begin, size)};
        struct cltape_layout copy = cltape_layout_linear((uintptr_t)baseline->copy, size);
        struct cltape_arena arena = {0};
        struct cltape_value before = cltape_contents_gather(&arena, &copy, &spans);
        cltape_contents_emit(CLTAPE_RECORD_CONTESTED, &all, &spans,
                             cltape_bytes(after.data, after.size), &before);
        cltape_arena_finish(&arena);
    }
    cltape_buffer_release(&spans);
    cltape_buffer_release(&after);
    cltape_buffer_release(words);
}
