#include "recorder/capture/core/emit.h"

#include "recorder/channel/bulk.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct cltape_value cltape_emit_chunks(void *arena, const void *bytes, size_t size)
{
    size_t count = cltape_chunk_count(size);
    uint64_t *chunks = cltape_arena_alloc(arena, count, sizeof *chunks);
    if (!chunks) {
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
        return cltape_null;
    }
    cltape_bulk_send(bytes, size, chunks);
    return (struct cltape_value){
        .type = CLTAPE_VALUE_DATA, .number = size, .count = count, .chunks = chunks};
}

/* Whether a reader would refuse the record. Only a long one, or one with chunks, needs weighing. */
static bool is_too_large(enum cltape_record_type type, const struct cltape_value *fields,
                         size_t encoded_size, bool has_chunks)
{
    uint64_t numbers = encoded_size * sizeof(uint64_t); /* of the chunks, at most */
    return (has_chunks || encoded_size > CLTAPE_LARGEST_RECORD / CLTAPE_VALUE_WEIGHT) &&
           cltape_value_weight(fields, !cltape_record_has_content(type)) + numbers >
               CLTAPE_LARGEST_RECORD;
}

void cltape_emit_record(struct cltape_thread *thread, enum cltape_record_type type,
                        struct cltape_value *fields, size_t count)
{
    struct cltape_arena arena = {0};
    struct cltape_value list = cltape_list_of(fields, count);
    thread->encoded.size = 0;
    cltape_value_encode(&(struct cltape_encoder){&thread->encoded, cltape_emit_chunks, &arena},
                        &list);
    if (thread->encoded.failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    if (is_too_large(type, &list, thread->encoded.size, arena.page))
        cltape_sender_give_up(CLTAPE_RECORD_TOO_LARGE);
    cltape_sender_send(thread->producer, type, thread->encoded.data, thread->encoded.size);
    if (arena.page)
        cltape_arena_release(&arena);
}

void cltape_emit_note(enum cltape_note_kind kind, const char *format, ...)
{
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    CLTAPE_EMIT(NOTE, cltape_number(kind), cltape_text(text));
}

void cltape_emit_memory(struct cltape_arena *arena, const struct cltape_memory *memory)
{
    struct cltape_value fields = cltape_numbers_pack(arena, memory, CLTAPE_MEMORY_FIELD_COUNT);
    if (arena->failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    cltape_emit_record(cltape_thread_self(), CLTAPE_RECORD_MEMORY, fields.items, fields.count);
}

void *cltape_alloc_or_give_up(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    return memory;
}

void cltape_arena_finish(struct cltape_arena *arena)
{
    if (arena->failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    cltape_arena_release(arena);
}
