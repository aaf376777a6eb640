#include "format/trace/records.h"

#include "format/trace/check.h"

bool cltape_records_load(struct cltape_records *records, struct cltape_container *container,
                         size_t index, struct cltape_error *error)
{
    const struct cltape_block *block = CLTAPE_BLOCKS(&container->record_blocks) + index;
    records->block = block;
    records->items = (struct cltape_cursor){0};
    records->time_ns = index ? block[-1].synopsis.totals.time_ns : 0;
    if (!cltape_container_load(container, block, &records->raw, error))
        return false;
    size_t size = records->raw.size - CLTAPE_SIZE_WIDTH;
    const uint8_t *end = records->raw.data + size;
    uint64_t times_size = cltape_load(end, CLTAPE_SIZE_WIDTH);
    if (times_size > size)
        return cltape_container_damaged(container, block->offset,
                                        "a block's times are longer than the block", error);
    records->items = (struct cltape_cursor){records->raw.data, end - times_size};
    records->times = (struct cltape_cursor){end - times_size, end};
    return true;
}

static bool load_data(struct cltape_arena *arena, struct cltape_container *container,
                      struct cltape_chunk_cache *chunks, struct cltape_value *value,
                      struct cltape_error *error)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        if (value->items[i].type >= CLTAPE_VALUE_LIST &&
            !load_data(arena, container, chunks, &value->items[i], error))
            return false;
    if (value->type != CLTAPE_VALUE_DATA)
        return true;
    uint8_t *bytes = cltape_arena_alloc(arena, value->number + 1, 1);
    if (!bytes)
        return CLTAPE_FAIL(error, "out of memory while reading %s", container->path);
    bytes[value->number] = '\0';
    if (!cltape_chunk_cache_copy(chunks, container, value, 0, bytes, value->number, error))
        return false;
    *value = cltape_bytes(bytes, value->number);
    return true;
}

static bool decode(struct cltape_records *records, struct cltape_record *record, bool *has_data)
{
    uint64_t type, elapsed;
    if (!cltape_varint_get(&records->items, &type) || type == 0 ||
        type >= CLTAPE_RECORD_TYPE_COUNT || !cltape_varint_get(&records->items, &record->thread) ||
        !cltape_varint_get(&records->times, &elapsed))
        return false;
    record->type = (enum cltape_record_type)type;
    record->time_ns = records->time_ns += elapsed;
    record->call = NULL;
    cltape_arena_reset(&records->arena);
    struct cltape_decoder decoder = {records->items, &records->arena, false};
    if (!cltape_decoder_next(&decoder, &record->fields))
        return false;
    records->encoded = (struct cltape_cursor){records->items.at, decoder.input.at};
    records->items.at = decoder.input.at;
    *has_data = decoder.has_data;
    return true;
}

bool cltape_records_next(struct cltape_records *records, struct cltape_container *container,
                         struct cltape_chunk_cache *chunks, struct cltape_record *record,
                         struct cltape_error *error)
{
    uint64_t offset = records->block->offset;
    bool has_data;
    if (!decode(records, record, &has_data)) {
        cltape_container_damaged(container, offset, "a record is malformed", error);
        return false;
    }
    if (has_data && !cltape_record_has_content(record->type) &&
        !load_data(&records->arena, container, chunks, &record->fields, error))
        return false;
    return cltape_check_fields(record->type, &record->fields) ||
           cltape_container_damaged(container, offset, "a record has the wrong fields", error);
}

void cltape_records_release(struct cltape_records *records)
{
    cltape_buffer_release(&records->raw);
    cltape_arena_release(&records->arena);
}
