#include "format/trace/reader.h"

#include "format/trace/check.h"
#include "format/trace/chunks.h"
#include "format/trace/open_calls.h"
#include "format/trace/signature.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FUNCTIONS = 4096
};

struct cltape_reader {
    struct cltape_container container;
    struct cltape_chunk_cache chunks;
    struct cltape_trace_facts facts;

    const struct cltape_block *block; /* the one that records come from now */
    size_t blocks_read;
    struct cltape_buffer raw;
    struct cltape_cursor records, times;
    uint64_t time_ns;

    struct cltape_arena record_arena, signature_arena;
    const struct cltape_function *functions[MOST_FUNCTIONS];
    struct cltape_open_calls calls;
};

struct cltape_reader *cltape_reader_open(const char *path, struct cltape_error *error)
{
    struct cltape_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        cltape_error_set(error, "out of memory while opening %s", path);
        return NULL;
    }
    const struct cltape_container *container = &reader->container;
    if (!cltape_container_init(&reader->container, path, error)) {
        cltape_reader_close(reader);
        return NULL;
    }
    reader->facts = (struct cltape_trace_facts){
        .version = container->version,
        .file_size = container->size,
        .fingerprint = container->fingerprint,
        .complete = container->complete,
    };
    const struct cltape_block *blocks = CLTAPE_ITEMS(&container->chunk_blocks, struct cltape_block);
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&container->chunk_blocks, struct cltape_block); i++)
        reader->facts.data_size += blocks[i].raw_size - blocks[i].count * CLTAPE_SIZE_WIDTH;
    return reader;
}

void cltape_reader_close(struct cltape_reader *reader)
{
    if (!reader)
        return;
    cltape_open_calls_release(&reader->calls);
    cltape_arena_release(&reader->record_arena);
    cltape_arena_release(&reader->signature_arena);
    cltape_buffer_release(&reader->raw);
    cltape_chunk_cache_release(&reader->chunks);
    cltape_container_release(&reader->container);
    free(reader);
}

const struct cltape_trace_facts *cltape_reader_facts(const struct cltape_reader *reader)
{
    return &reader->facts;
}

static bool damaged(const struct cltape_reader *reader, const char *symptom,
                    struct cltape_error *error)
{
    return cltape_container_damaged(&reader->container, reader->block->offset, symptom, error);
}

bool cltape_reader_copy(struct cltape_reader *reader, const struct cltape_value *data,
                        uint64_t offset, void *to, size_t size, struct cltape_error *error)
{
    bool is_chunked = data->type == CLTAPE_VALUE_DATA;
    uint64_t total = is_chunked ? data->number : data->type == CLTAPE_VALUE_BYTES ? data->count : 0;
    if (offset > total || size > total - offset)
        return damaged(reader, "a record has less data than it needs", error);
    if (is_chunked)
        return cltape_chunk_cache_copy(&reader->chunks, &reader->container, data, offset, to, size,
                                       error);
    if (size)
        memcpy(to, data->bytes + offset, size);
    return true;
}

static bool verify_blocks(struct cltape_container *container, const struct cltape_buffer *blocks,
                          struct cltape_error *error)
{
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(blocks, struct cltape_block); i++)
        if (!cltape_container_load(container, &CLTAPE_ITEMS(blocks, struct cltape_block)[i], NULL,
                                   error))
            return false;
    return true;
}

bool cltape_reader_verify(struct cltape_reader *reader, struct cltape_error *error)
{
    struct cltape_container *container = &reader->container;
    return verify_blocks(container, &container->record_blocks, error) &&
           verify_blocks(container, &container->chunk_blocks, error);
}

static bool load_next_block(struct cltape_reader *reader, struct cltape_error *error)
{
    reader->block =
        CLTAPE_ITEMS(&reader->container.record_blocks, struct cltape_block) + reader->blocks_read++;
    if (!cltape_container_load(&reader->container, reader->block, &reader->raw, error))
        return false;
    size_t size = reader->raw.size - CLTAPE_SIZE_WIDTH;
    const uint8_t *end = reader->raw.data + size;
    uint64_t times_size = cltape_load(end, CLTAPE_SIZE_WIDTH);
    if (times_size > size)
        return damaged(reader, "a block's times are longer than the block", error);
    reader->records = (struct cltape_cursor){reader->raw.data, end - times_size};
    reader->times = (struct cltape_cursor){end - times_size, end};
    return true;
}

static bool load_data(struct cltape_reader *reader, struct cltape_value *value,
                      struct cltape_error *error)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        if (value->items[i].type >= CLTAPE_VALUE_LIST &&
            !load_data(reader, &value->items[i], error))
            return false;
    if (value->type != CLTAPE_VALUE_DATA)
        return true;
    char *bytes = cltape_arena_alloc(&reader->record_arena, value->number + 1, 1);
    if (!bytes)
        return CLTAPE_FAIL(error, "out of memory while reading %s", reader->container.path);
    bytes[value->number] = '\0';
    if (!cltape_reader_copy(reader, value, 0, bytes, value->number, error))
        return false;
    *value = cltape_bytes(bytes, value->number);
    return true;
}

static bool decode_record(struct cltape_reader *reader, struct cltape_record *record,
                          struct cltape_error *error)
{
    uint64_t type, elapsed;
    cltape_arena_reset(&reader->record_arena);
    if (!cltape_varint_get(&reader->records, &type) || type == 0 ||
        type >= CLTAPE_RECORD_TYPE_COUNT || !cltape_varint_get(&reader->records, &record->thread) ||
        !cltape_varint_get(&reader->times, &elapsed) ||
        !cltape_value_decode(&reader->records, &reader->record_arena, &record->fields))
        return damaged(reader, "a record is malformed", error);
    record->type = (enum cltape_record_type)type;
    record->time_ns = reader->time_ns += elapsed;
    if (!cltape_record_has_content(record->type) && !load_data(reader, &record->fields, error))
        return false;
    return cltape_check_fields(record->type, &record->fields) ||
           damaged(reader, "a record has the wrong fields", error);
}

static bool learn_signature(struct cltape_reader *reader, const struct cltape_record *record)
{
    uint64_t number = CLTAPE_FIELD(record, SIGNATURE_NUMBER)->number;
    if (number >= MOST_FUNCTIONS || reader->functions[number])
        return false;
    reader->functions[number] = cltape_signature_unpack(&reader->signature_arena, &record->fields);
    return reader->functions[number] != NULL;
}

static bool attach_call(struct cltape_reader *reader, struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_ENTER) {
        uint64_t number = CLTAPE_FIELD(record, ENTER_FUNCTION)->number;
        if (number >= MOST_FUNCTIONS || !reader->functions[number])
            return false;
        record->call = cltape_open_calls_enter(&reader->calls, reader->functions[number], record,
                                               &reader->record_arena);
        return record->call != NULL;
    }
    if (record->type == CLTAPE_RECORD_LEAVE) {
        record->call = cltape_open_calls_leave(&reader->calls, record);
        return record->call != NULL;
    }
    const struct cltape_open_call *open = cltape_open_calls_find(&reader->calls, record->thread);
    record->call = open ? &open->call : NULL;
    return record->type != CLTAPE_RECORD_SIGNATURE || learn_signature(reader, record);
}

static enum cltape_read_result next_unfinished(struct cltape_reader *reader,
                                               struct cltape_record *record)
{
    const struct cltape_call *call = cltape_open_calls_abandon(&reader->calls);
    if (!call)
        return CLTAPE_READ_DONE;
    *record = (struct cltape_record){.type = CLTAPE_RECORD_LEAVE,
                                     .thread = call->thread,
                                     .time_ns = reader->time_ns,
                                     .call = call};
    return CLTAPE_READ_RECORD;
}

enum cltape_read_result cltape_reader_next(struct cltape_reader *reader,
                                           struct cltape_record *record, struct cltape_error *error)
{
    size_t block_count = CLTAPE_ITEM_COUNT(&reader->container.record_blocks, struct cltape_block);
    do {
        while (reader->records.at == reader->records.end) {
            if (reader->blocks_read == block_count)
                return next_unfinished(reader, record);
            if (!load_next_block(reader, error))
                return CLTAPE_READ_FAILED;
        }
        if (!decode_record(reader, record, error))
            return CLTAPE_READ_FAILED;
        if (!attach_call(reader, record)) {
            damaged(reader, "a call does not fit its function", error);
            return CLTAPE_READ_FAILED;
        }
    } while (record->type == CLTAPE_RECORD_SIGNATURE);
    return CLTAPE_READ_RECORD;
}
