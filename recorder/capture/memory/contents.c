#include "recorder/capture/memory/contents.h"

#include "format/base/hash.h"
#include "recorder/capture/core/emit.h"
#include "recorder/channel/bulk.h"

#include <string.h>

void cltape_spans_add(struct cltape_buffer *spans, uint64_t offset, uint64_t size)
{
    size_t count = CLTAPE_SPAN_COUNT(spans);
    struct cltape_span *last = count ? &CLTAPE_SPANS(spans)[count - 1] : NULL;
    if (last && last->offset + last->size == offset)
        last->size += size;
    else if (size)
        cltape_buffer_append(spans, &(struct cltape_span){offset, size}, sizeof *last);
}

uint64_t cltape_spans_size(const struct cltape_buffer *spans)
{
    uint64_t size = 0;
    for (size_t i = 0; i < CLTAPE_SPAN_COUNT(spans); i++)
        size += CLTAPE_SPANS(spans)[i].size;
    return size;
}

void cltape_spans_add_changes(struct cltape_buffer *spans, const uint8_t *copy, uint64_t start,
                              uint64_t begin, uint64_t end, uint64_t grain)
{
    for (uint64_t at = begin, page_end; at < end; at = page_end) {
        page_end = cltape_min(at - at % CLTAPE_OS_PAGE_SIZE + CLTAPE_OS_PAGE_SIZE, end);
        if (memcmp(copy + (at - start), cltape_pointer(at), page_end - at) == 0)
            continue;
        for (uint64_t size; at < page_end; at += size) {
            size = cltape_min(grain - (at & (grain - 1)), page_end - at);
            if (memcmp(copy + (at - start), cltape_pointer(at), size) != 0)
                cltape_spans_add(spans, at - start, size);
        }
    }
}

bool cltape_runs_next(struct cltape_runs *runs, uint64_t most)
{
    if (runs->span == CLTAPE_SPAN_COUNT(runs->spans))
        return false;
    const struct cltape_span *span = &CLTAPE_SPANS(runs->spans)[runs->span];
    runs->address = cltape_layout_locate(runs->layout, span->offset + runs->taken, &runs->size);
    runs->size = cltape_min(cltape_min(runs->size, most), span->size - runs->taken);
    runs->taken = runs->taken + runs->size < span->size ? runs->taken + runs->size : 0;
    runs->span += !runs->taken;
    return true;
}

/* Returns the next `size` bytes: in place if they are contiguous, or else copied to `scratch`. */
static const uint8_t *take(struct cltape_runs *runs, uint64_t size, uint8_t *scratch)
{
    for (uint64_t done = 0; done < size && cltape_runs_next(runs, size - done);
         done += runs->size) {
        if (runs->size == size)
            return cltape_pointer(runs->address);
        memcpy(scratch + done, cltape_pointer(runs->address), runs->size);
    }
    return scratch;
}

/* With `hashes`, the value has the hash of each chunk in the place of the bytes. */
static struct cltape_value gather(struct cltape_arena *arena, const struct cltape_layout *layout,
                                  const struct cltape_buffer *spans, bool hashes)
{
    uint64_t size = cltape_spans_size(spans);
    size_t count = cltape_chunk_count(size);
    uint8_t *scratch = cltape_arena_alloc(arena, cltape_min(size, CLTAPE_CHUNK_SIZE) + 1, 1);
    uint64_t *chunks = cltape_arena_alloc(arena, count + 1, sizeof *chunks);
    struct cltape_runs runs = {.layout = layout, .spans = spans};
    if (!scratch || !chunks || spans->failed) {
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
        return cltape_null;
    }
    if (size <= CLTAPE_LONGEST_INLINE_BYTES && !hashes)
        return cltape_bytes(memmove(scratch, take(&runs, size, scratch), size), size);
    struct cltape_runs first = runs;
    bool is_one_run = !hashes && cltape_runs_next(&first, size) && first.size == size;
    if (is_one_run)
        cltape_bulk_send(cltape_pointer(first.address), size, chunks);
    for (size_t i = 0; i < count && !is_one_run; i++) {
        uint64_t piece = cltape_min(size - i * CLTAPE_CHUNK_SIZE, CLTAPE_CHUNK_SIZE);
        const uint8_t *bytes = take(&runs, piece, scratch);
        if (hashes)
            chunks[i] = cltape_hash(bytes, piece).low;
        else
            cltape_bulk_send(bytes, piece, &chunks[i]);
    }
    if (hashes)
        return cltape_bytes(chunks, count * sizeof *chunks);
    return (struct cltape_value){
        .type = CLTAPE_VALUE_DATA, .number = size, .count = count, .chunks = chunks};
}

struct cltape_value cltape_contents_gather(struct cltape_arena *arena,
                                           const struct cltape_layout *layout,
                                           const struct cltape_buffer *spans)
{
    return gather(arena, layout, spans, false);
}

void cltape_contents_emit(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans, struct cltape_value data,
                          const struct cltape_value *before)
{
    struct cltape_arena arena = {0};
    struct cltape_value fields[] = {
        [CLTAPE_CONTENT_TICKET] = cltape_number(contents->ticket),
        [CLTAPE_CONTENT_OBJECT] = cltape_handle(contents->object),
        [CLTAPE_CONTENT_FLAGS] = cltape_number(contents->flags),
        [CLTAPE_CONTENT_LAYOUT] =
            cltape_numbers_pack(&arena, &contents->layout, CLTAPE_LAYOUT_FIELD_COUNT),
        [CLTAPE_CONTENT_SPANS] =
            cltape_numbers_pack(&arena, spans->data, 2 * CLTAPE_SPAN_COUNT(spans)),
        [CLTAPE_CONTENT_DATA] = data,
        [CLTAPE_CONTENT_BEFORE] = before ? *before : cltape_null,
    };
    if (!arena.failed)
        cltape_emit_record(cltape_thread_self(), type, fields,
                           before ? CLTAPE_COUNT_OF(fields) : CLTAPE_CONTENT_BEFORE);
    cltape_arena_finish(&arena);
}

void cltape_contents_send_copy(enum cltape_record_type type, const struct cltape_contents *contents,
                               const struct cltape_buffer *spans, const struct cltape_layout *copy)
{
    struct cltape_arena arena = {0};
    cltape_contents_emit(type, contents, spans,
                         gather(&arena, copy, spans, contents->flags & CLTAPE_CONTENT_HASHED),
                         NULL);
    cltape_arena_finish(&arena);
}

void cltape_contents_send(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans)
{
    cltape_contents_send_copy(type, contents, spans, &contents->layout);
}

bool cltape_contents_copy_safely(uint8_t *to, uint64_t address, size_t size)
{
    if (cltape_os_copy_safely(to, address, size))
        return true;
    struct cltape_layout part = cltape_layout_linear(address, size);
    return cltape_can_read_layout(&part) && memcpy(to, cltape_pointer(address), size);
}
