#include "tests/forge/forge.h"

#include "format/base/hash.h"
#include "format/trace/records.h"
#include "format/trace/writer.h"

#include <zstd.h>

static void load_chunks(struct forgery *trace, struct cltape_container *container,
                        struct cltape_chunk_cache *cache)
{
    struct cltape_error ignored;
    struct cltape_cursor chunk;
    while (cltape_chunk_cache_find(cache, container, trace->chunks->len, &chunk, &ignored))
        g_ptr_array_add(trace->chunks, g_bytes_new(chunk.at, cltape_cursor_left(&chunk)));
}

/* Without the reader's checks, so that what is wrong with a record can be built upon. */
static void load_records(struct forgery *trace, struct cltape_records *block)
{
    struct cltape_record record = {.time_ns = block->time_ns};
    for (uint64_t type, elapsed;
         cltape_varint_get(&block->items, &type) && type < CLTAPE_RECORD_TYPE_COUNT &&
         cltape_varint_get(&block->items, &record.thread) &&
         cltape_varint_get(&block->times, &elapsed) &&
         cltape_value_decode(&block->items, &trace->arena, &record.fields);) {
        record.type = (enum cltape_record_type)type;
        record.time_ns += elapsed;
        if (type != CLTAPE_RECORD_RESUME)
            g_array_append_val(trace->records, record);
    }
}

struct forgery *forgery_load(const char *path)
{
    struct forgery *trace = g_new0(struct forgery, 1);
    trace->records = g_array_new(false, false, sizeof(struct cltape_record));
    trace->chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    struct cltape_error ignored;
    struct cltape_container container = {.complete = true};
    struct cltape_chunk_cache cache = {0};
    struct cltape_records block = {0};
    if (path && cltape_container_init(&container, path, NULL, &ignored)) {
        load_chunks(trace, &container, &cache);
        for (size_t i = 0; i < CLTAPE_BLOCK_COUNT(&container.record_blocks); i++)
            if (cltape_records_load(&block, &container, i, &ignored))
                load_records(trace, &block);
    }
    trace->is_complete = container.complete;
    cltape_records_release(&block);
    cltape_chunk_cache_release(&cache);
    cltape_container_release(&container);
    return trace;
}

void forgery_destroy(struct forgery *trace)
{
    g_array_unref(trace->records);
    g_ptr_array_unref(trace->chunks);
    cltape_arena_release(&trace->arena);
    g_free(trace);
}

void forgery_save(const struct forgery *trace, const char *path)
{
    struct cltape_trace_writer *writer =
        cltape_trace_writer_create(fopen(path, "wbe"), &(struct cltape_packing){0});
    for (guint i = 0; i < trace->chunks->len; i++)
        cltape_trace_writer_add_chunk(writer, g_bytes_get_data(trace->chunks->pdata[i], NULL),
                                      g_bytes_get_size(trace->chunks->pdata[i]));
    for (guint i = 0; i < trace->records->len; i++)
        cltape_trace_writer_add(writer, forgery_record(trace, i));
    cltape_trace_writer_close(writer, trace->is_complete);
}

struct cltape_record *forgery_find(const struct forgery *trace, enum cltape_record_type type)
{
    for (guint i = 0; i < trace->records->len; i++)
        if (forgery_record(trace, i)->type == type)
            return forgery_record(trace, i);
    return NULL;
}

struct cltape_value *forgery_find_call(const struct forgery *trace,
                                       enum cltape_function_id function)
{
    for (guint i = 0; i < trace->records->len; i++) {
        const struct cltape_record *record = forgery_record(trace, i);
        if (record->type == CLTAPE_RECORD_ENTER &&
            CLTAPE_FIELD(record, ENTER_FUNCTION)->number == function)
            return record->fields.items;
    }
    return NULL;
}

void forgery_add(struct forgery *trace, enum cltape_record_type type, uint64_t thread,
                 struct cltape_value *fields, size_t count)
{
    struct cltape_value list = cltape_list_of(fields, count);
    struct cltape_record record = {type, thread, .fields = cltape_value_copy(&trace->arena, &list)};
    g_array_append_val(trace->records, record);
}

void forge_block(GByteArray *file, struct cltape_block block, const void *raw, size_t size)
{
    uint8_t header[CLTAPE_LONGEST_BLOCK_HEADER];
    if (!file->len) {
        cltape_file_header_put(header, CLTAPE_FORMAT_VERSION);
        g_byte_array_append(file, header, CLTAPE_FILE_HEADER_SIZE);
    }
    g_autofree uint8_t *payload = g_malloc(ZSTD_compressBound(size));
    block.raw_size = block.raw_size ? block.raw_size : (uint32_t)size;
    block.payload_size = (uint32_t)ZSTD_compress(payload, ZSTD_compressBound(size), raw, size, 1);
    block.checksum = cltape_hash(payload, block.payload_size).low;
    g_byte_array_append(file, header, (guint)cltape_block_header_put(header, &block));
    g_byte_array_append(file, payload, block.payload_size);
}

static void append_trimmed(GByteArray *file, struct cltape_container *container,
                           struct cltape_block block)
{
    enum {
        FRAME_HEADER_SIZE = 8
    };
    struct cltape_error ignored;
    cltape_container_load(container, &block, NULL, &ignored);
    uint8_t *payload = container->payload.data, header[CLTAPE_LONGEST_BLOCK_HEADER];
    size_t packed = ZSTD_findFrameCompressedSize(payload, block.payload_size);
    size_t least = MAX(cltape_block_least_payload(&block), packed + FRAME_HEADER_SIZE + 1);
    if (least < block.payload_size) {
        cltape_store(payload + packed + 4, 4, least - packed - FRAME_HEADER_SIZE);
        block.payload_size = (uint32_t)least;
        block.checksum = cltape_hash(payload, least).low;
    }
    g_byte_array_append(file, header, (guint)cltape_block_header_put(header, &block));
    g_byte_array_append(file, payload, block.payload_size);
}

void forge_least_padding(const char *path)
{
    struct cltape_error ignored;
    struct cltape_container container;
    cltape_container_init(&container, path, NULL, &ignored);
    g_autoptr(GByteArray) file = g_byte_array_set_size(g_byte_array_new(), CLTAPE_FILE_HEADER_SIZE);
    cltape_file_header_put(file->data, CLTAPE_FORMAT_VERSION);
    const struct cltape_buffer *kinds[] = {&container.chunk_blocks, &container.record_blocks};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        for (size_t i = 0; i < CLTAPE_BLOCK_COUNT(kinds[kind]); i++)
            append_trimmed(file, &container, CLTAPE_BLOCKS(kinds[kind])[i]);
    cltape_container_release(&container);
    g_file_set_contents(path, (char *)file->data, file->len, NULL);
}
