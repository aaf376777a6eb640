#include "recorder/capture/memory/contents.h"

#include "format/base/hash.h"
#include "recorder/capture/core/call.h"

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

/* Reads spans one after another. */
struct span_reader {
    const struct cltape_layout *layout;
    const struct cltape_span *span;
    uint64_t taken; /* of this span */
};

/* Takes up to `*size` bytes, as far as they are contiguous, and sets `*size` to their number. */
static const uint8_t *take_run(struct span_reader *reader, uint64_t *size)
{
    if (reader->taken == reader->span->size)
        *reader = (struct span_reader){reader->layout, reader->span + 1, 0};
    uint64_t run,
        address = cltape_layout_locate(reader->layout, reader->span->offset + reader->taken, &run);
    *size = cltape_min(*size, cltape_min(run, reader->span->size - reader->taken));
    reader->taken += *size;
    return cltape_pointer(address);
}

/* Returns the next `size` bytes: in place if they are contiguous, or else copied to `scratch`. */
static const uint8_t *take(struct span_reader *reader, uint64_t size, uint8_t *scratch)
{
    for (uint64_t done = 0, run; done < size; done += run) {
        run = size - done;
        const uint8_t *bytes = take_run(reader, &run);
        if (run == size)
            return bytes;
        memcpy(scratch + done, bytes, run);
    }
    return scratch;
}

struct cltape_value cltape_contents_gather(struct cltape_arena *arena,
                                           const struct cltape_layout *layout,
                                           const struct cltape_buffer *spans)
{
    uint64_t size = cltape_spans_size(spans);
    size_t count = cltape_chunk_count(size);
    uint8_t *scratch = cltape_arena_alloc(arena, cltape_min(size, CLTAPE_CHUNK_SIZE) + 1, 1);
    uint64_t *chunks = cltape_arena_alloc(arena, count + 1, sizeof *chunks);
    struct span_reader reader = {layout, CLTAPE_SPANS(spans), 0};
    if (!scratch || !chunks || spans->failed) {
        cltape_sender_give_up();
        return cltape_null;
    }
    if (size <= CLTAPE_LONGEST_INLINE_BYTES)
        return cltape_bytes(memmove(scratch, take(&reader, size, scratch), size), size);
    for (size_t i = 0; i < count; i++) {
        uint64_t piece = cltape_min(size - i * CLTAPE_CHUNK_SIZE, CLTAPE_CHUNK_SIZE);
        chunks[i] = cltape_sender_send_chunk(take(&reader, piece, scratch), piece);
    }
    return (struct cltape_value){
        .type = CLTAPE_VALUE_DATA, .number = size, .count = count, .chunks = chunks};
}

static struct cltape_value hash_chunks(struct cltape_arena *arena,
                                       const struct cltape_layout *layout,
                                       const struct cltape_buffer *spans)
{
    uint64_t size = cltape_spans_size(spans), count = cltape_chunk_count(size);
    uint8_t *scratch = cltape_arena_alloc(arena, CLTAPE_CHUNK_SIZE, 1);
    uint64_t *hashes = cltape_arena_alloc(arena, count, sizeof *hashes);
    struct span_reader reader = {layout, CLTAPE_SPANS(spans), 0};
    if (!scratch || !hashes || spans->failed) {
        cltape_sender_give_up();
        return cltape_null;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t piece = cltape_min(size - i * CLTAPE_CHUNK_SIZE, CLTAPE_CHUNK_SIZE);
        hashes[i] = cltape_hash(take(&reader, piece, scratch), piece).low;
    }
    return cltape_bytes(hashes, count * sizeof *hashes);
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
        cltape_emit_record(type, fields, before ? CLTAPE_COUNT_OF(fields) : CLTAPE_CONTENT_BEFORE);
    cltape_arena_finish(&arena);
}

void cltape_contents_send_copy(enum cltape_record_type type, const struct cltape_contents *contents,
                               const struct cltape_buffer *spans, const struct cltape_layout *copy)
{
    struct cltape_arena arena = {0};
    struct cltape_value data = contents->flags & CLTAPE_CONTENT_HASHED
                                   ? hash_chunks(&arena, copy, spans)
                                   : cltape_contents_gather(&arena, copy, spans);
    cltape_contents_emit(type, contents, spans, data, NULL);
    cltape_arena_finish(&arena);
}

void cltape_contents_send(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans)
{
    cltape_contents_send_copy(type, contents, spans, &contents->layout);
}
