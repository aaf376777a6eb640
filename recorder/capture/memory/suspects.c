#include "recorder/capture/memory/suspects.h"

#include "recorder/capture/core/emit.h"
#include "recorder/capture/core/readable.h"
#include "recorder/capture/memory/contents.h"

#include <string.h>

/* A replay needs to miss only one word to know, so a large change is not stored whole. */
enum {
    MOST_CONTESTED_WORDS = 512,
    CONTESTED_WORD = sizeof(uint64_t),
};

struct contested_word {
    struct cltape_span span; /* in the baseline */
    uint8_t bytes[CONTESTED_WORD];
};

static bool has_room(const struct cltape_buffer *words)
{
    return CLTAPE_ITEM_COUNT(words, struct contested_word) < MOST_CONTESTED_WORDS;
}

static void find_in_block(struct cltape_buffer *words, const struct cltape_baseline *baseline,
                          uint64_t begin, uint64_t end)
{
    for (uint64_t at = begin, size; at < end && has_room(words); at += size) {
        size = cltape_min(CONTESTED_WORD - at % CONTESTED_WORD, end - at);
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
        size = cltape_min(CLTAPE_BASELINE_BLOCK - at % CLTAPE_BASELINE_BLOCK, end - at);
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
        uint64_t size = baseline->end - baseline->begin;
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
