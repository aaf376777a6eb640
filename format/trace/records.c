#include "format/trace/records.h"

bool cltape_records_load(struct cltape_records *records, struct cltape_container *container,
                         size_t index, struct cltape_error *error)
{
    const struct cltape_block *block = CLTAPE_BLOCKS(&container->record_blocks) + index;
    container->records_offset = block->offset;
    records->block = block;
    records->left = block->count;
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

/* The limit is checked after each chunk, since fetching one may decompress a whole block. */
static bool copy_data(struct cltape_records *records, struct cltape_container *container,
                      struct cltape_chunk_cache *chunks, const struct cltape_value *data,
                      uint8_t *to, struct cltape_error *error)
{
    const struct cltape_block *block = records->block;
    uint64_t allowed =
        CLTAPE_FREE_UNPACKING + (block->offset + block->payload_size) * CLTAPE_UNPACKING_PER_BYTE;
    for (uint64_t at = 0; at < data->number; at += CLTAPE_CHUNK_SIZE) {
        uint64_t size = cltape_min(data->number - at, CLTAPE_CHUNK_SIZE), before = chunks->unpacked;
        if (!cltape_chunk_cache_copy(chunks, container, data, at, to + at, size, error))
            return false;
        records->unpacked += size + chunks->unpacked - before;
        if (records->unpacked > allowed)
            return cltape_container_exceeds(container, block->offset,
                                            "the expansion factor of sources and arguments",
                                            CLTAPE_UNPACKING_PER_BYTE, error);
    }
    return true;
}

static bool load_data(struct cltape_records *records, struct cltape_container *container,
                      struct cltape_chunk_cache *chunks, struct cltape_value *value,
                      struct cltape_error *error)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        if (value->items[i].type >= CLTAPE_VALUE_LIST &&
            !load_data(records, container, chunks, &value->items[i], error))
            return false;
    if (value->type != CLTAPE_VALUE_DATA)
        return true;
    uint8_t *bytes = cltape_arena_alloc(&records->arena, value->number + 1, 1);
    if (!bytes)
        return CLTAPE_FAIL(error, "out of memory while reading %s", container->path);
    bytes[value->number] = '\0';
    if (!copy_data(records, container, chunks, value, bytes, error))
        return false;
    *value = cltape_bytes(bytes, value->number);
    return true;
}

static bool too_large(const struct cltape_records *records,
                      const struct cltape_container *container, struct cltape_error *error)
{
    return cltape_container_exceeds(container, records->block->offset, "a record's size in bytes",
                                    CLTAPE_LARGEST_RECORD, error);
}

static bool unpack(struct cltape_records *records, struct cltape_container *container,
                   struct cltape_chunk_cache *chunks, struct cltape_value *fields,
                   struct cltape_error *error)
{
    records->weight = cltape_value_weight(fields, true);
    return records->weight > CLTAPE_LARGEST_RECORD
               ? too_large(records, container, error)
               : load_data(records, container, chunks, fields, error);
}

static bool decode(struct cltape_records *records, struct cltape_record *record,
                   struct cltape_decoder *decoder)
{
    uint64_t type, elapsed;
    if (!records->left-- || !cltape_varint_get(&records->items, &type) || type == 0 ||
        type >= CLTAPE_RECORD_TYPE_COUNT || !cltape_varint_get(&records->items, &record->thread) ||
        !cltape_varint_get(&records->times, &elapsed))
        return false;
    record->type = (enum cltape_record_type)type;
    record->time_ns = records->time_ns += elapsed;
    record->call = NULL;
    cltape_arena_reset(&records->arena);
    decoder->input = records->items;
    if (!cltape_decoder_next(decoder, &record->fields))
        return false;
    records->encoded = (struct cltape_cursor){records->items.at, decoder->input.at};
    records->items.at = decoder->input.at;
    records->weight = decoder->weight;
    return true;
}

static void explain(const struct cltape_records *records, const struct cltape_container *container,
                    const struct cltape_decoder *decoder, struct cltape_error *error)
{
    uint64_t offset = records->block->offset;
    if (decoder->weight > CLTAPE_LARGEST_RECORD)
        too_large(records, container, error);
    else if (decoder->is_too_deep)
        cltape_container_exceeds(container, offset, "the nesting of lists", CLTAPE_DEEPEST_LIST,
                                 error);
    else if (records->arena.failed)
        cltape_error_set(error, "out of memory while reading %s", container->path);
    else
        cltape_container_damaged(container, offset, "a record is malformed", error);
}

bool cltape_records_next(struct cltape_records *records, struct cltape_container *container,
                         struct cltape_chunk_cache *chunks, struct cltape_record *record,
                         struct cltape_error *error)
{
    struct cltape_decoder decoder = {.arena = &records->arena};
    if (!decode(records, record, &decoder)) {
        explain(records, container, &decoder, error);
        return false;
    }
    if (decoder.has_data && !cltape_record_has_content(record->type) &&
        !unpack(records, container, chunks, &record->fields, error))
        return false;
    return cltape_check_fields(record->type, &record->fields) ||
           cltape_container_damaged(container, records->block->offset,
                                    "a record has the wrong fields", error);
}

void cltape_records_release(struct cltape_records *records)
{
    cltape_buffer_release(&records->raw);
    cltape_arena_release(&records->arena);
}
