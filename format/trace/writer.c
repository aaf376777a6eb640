#include "format/trace/writer.h"

#include "format/trace/container.h"
#include "format/trace/signature.h"

#include <errno.h>
#include <stdlib.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    FULL_BLOCK = 1 << 20,
    CHUNK_LEVEL = 1,
    RECORD_LEVEL = 3
};

/* A block is its items, then a column with a few bytes about each. */
struct open_block {
    struct cltape_buffer items, column;
    uint32_t count;
};

struct cltape_writer {
    FILE *file;
    uint64_t size;
    int failure;
    ZSTD_CCtx *compressor;
    struct cltape_buffer compressed;
    struct open_block records, chunks;
    uint64_t time_ns;
    bool described[CLTAPE_FUNCTION_COUNT];
};

static void fail(struct cltape_writer *writer, int number)
{
    if (!writer->failure)
        writer->failure = number ? number : EIO;
}

static void put(struct cltape_writer *writer, const void *bytes, size_t size)
{
    size_t written = writer->failure ? 0 : fwrite(bytes, 1, size, writer->file);
    writer->size += written;
    if (written != size)
        fail(writer, errno);
}

struct cltape_writer *cltape_writer_create(FILE *file)
{
    struct cltape_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        fclose(file);
        return NULL;
    }
    setvbuf(file, NULL, _IONBF, 0);
    writer->file = file;
    writer->compressor = ZSTD_createCCtx();
    if (!writer->compressor)
        fail(writer, ENOMEM);
    uint8_t header[CLTAPE_FILE_HEADER_SIZE];
    cltape_file_header_put(header, CLTAPE_FORMAT_VERSION);
    put(writer, header, sizeof header);
    return writer;
}

static void put_block(struct cltape_writer *writer, enum cltape_block_type type,
                      struct open_block *open)
{
    struct cltape_buffer *raw = &open->items;
    cltape_buffer_append(raw, open->column.data, open->column.size);
    size_t room = ZSTD_compressBound(raw->size);
    uint8_t *header = cltape_buffer_reserve(&writer->compressed, CLTAPE_BLOCK_HEADER_SIZE + room);
    if (!header || raw->failed || open->column.failed)
        fail(writer, ENOMEM);
    else if (raw->size > CLTAPE_LARGEST_BLOCK)
        fail(writer, EMSGSIZE);
    if (header && !writer->failure) {
        uint8_t *payload = header + CLTAPE_BLOCK_HEADER_SIZE;
        int level = type == CLTAPE_BLOCK_CHUNKS ? CHUNK_LEVEL : RECORD_LEVEL;
        size_t size =
            ZSTD_compressCCtx(writer->compressor, payload, room, raw->data, raw->size, level);
        if (ZSTD_isError(size)) {
            fail(writer, ENOMEM);
            size = 0;
        }
        struct cltape_block block = {
            .type = type,
            .payload_size = (uint32_t)size,
            .raw_size = (uint32_t)raw->size,
            .count = open->count,
            .checksum = XXH3_64bits(payload, size),
        };
        cltape_block_header_put(header, &block);
        put(writer, header, CLTAPE_BLOCK_HEADER_SIZE + size);
    }
    open->items.size = open->column.size = open->count = 0;
}

static void append_size(struct cltape_buffer *buffer, size_t size)
{
    uint8_t bytes[CLTAPE_SIZE_WIDTH];
    cltape_store(bytes, sizeof bytes, size);
    cltape_buffer_append(buffer, bytes, sizeof bytes);
}

static void put_chunks(struct cltape_writer *writer)
{
    if (writer->chunks.count)
        put_block(writer, CLTAPE_BLOCK_CHUNKS, &writer->chunks);
}

/* Chunks go first, so that no prefix of the file names a chunk that it lacks. */
static void put_records(struct cltape_writer *writer, enum cltape_block_type type)
{
    put_chunks(writer);
    append_size(&writer->records.column, writer->records.column.size);
    put_block(writer, type, &writer->records);
}

void cltape_writer_flush(struct cltape_writer *writer)
{
    if (writer->records.count)
        put_records(writer, CLTAPE_BLOCK_RECORDS);
}

void cltape_writer_add_chunk(struct cltape_writer *writer, const void *bytes, size_t size)
{
    cltape_buffer_append(&writer->chunks.items, bytes, size);
    append_size(&writer->chunks.column, size);
    writer->chunks.count++;
    if (writer->chunks.items.size >= FULL_BLOCK)
        put_chunks(writer);
}

static void describe_function(struct cltape_writer *writer, struct cltape_cursor enter)
{
    uint64_t field_count, id;
    struct cltape_value function;
    struct cltape_arena arena = {0};
    enter.at++; /* the list's first byte */
    bool is_valid =
        cltape_varint_get(&enter, &field_count) && cltape_value_decode(&enter, &arena, &function);
    id = is_valid ? function.number : CLTAPE_FUNCTION_COUNT;
    if (id < CLTAPE_FUNCTION_COUNT && !writer->described[id]) {
        writer->described[id] = true;
        struct cltape_record signature = {
            .type = CLTAPE_RECORD_SIGNATURE,
            .fields = cltape_signature_pack(&arena, &cltape_functions[id]),
        };
        if (arena.failed)
            fail(writer, ENOMEM);
        cltape_writer_add(writer, &signature);
    }
    cltape_arena_release(&arena);
}

void cltape_writer_add_encoded(struct cltape_writer *writer, enum cltape_record_type type,
                               uint64_t thread, uint64_t time_ns, const uint8_t *fields,
                               size_t size)
{
    if (type == CLTAPE_RECORD_ENTER && size)
        describe_function(writer, (struct cltape_cursor){fields, fields + size});
    struct open_block *records = &writer->records;
    uint8_t head[2 * CLTAPE_VARINT_MAX];
    uint8_t *end = cltape_varint_put(cltape_varint_put(head, type), thread);
    cltape_buffer_append(&records->items, head, (size_t)(end - head));
    cltape_buffer_append(&records->items, fields, size);

    /* Records that raced each other may arrive a moment out of order. */
    time_ns = cltape_max(time_ns, writer->time_ns);
    end = cltape_varint_put(head, time_ns - writer->time_ns);
    cltape_buffer_append(&records->column, head, (size_t)(end - head));
    writer->time_ns = time_ns;
    records->count++;
    if (records->items.size >= FULL_BLOCK)
        cltape_writer_flush(writer);
}

void cltape_writer_add(struct cltape_writer *writer, const struct cltape_record *record)
{
    struct cltape_buffer encoded = {0};
    cltape_value_encode(&(struct cltape_encoder){.output = &encoded}, &record->fields);
    if (encoded.failed)
        fail(writer, ENOMEM);
    cltape_writer_add_encoded(writer, record->type, record->thread, record->time_ns, encoded.data,
                              encoded.size);
    cltape_buffer_release(&encoded);
}

int cltape_writer_failure(const struct cltape_writer *writer)
{
    return writer->failure;
}

int cltape_writer_close(struct cltape_writer *writer, bool complete, uint64_t *file_size)
{
    put_records(writer, complete ? CLTAPE_BLOCK_LAST_RECORDS : CLTAPE_BLOCK_RECORDS);
    if (fclose(writer->file) != 0)
        fail(writer, errno);
    int failure = writer->failure;
    *file_size = writer->size;
    ZSTD_freeCCtx(writer->compressor);
    cltape_buffer_release(&writer->compressed);
    cltape_buffer_release(&writer->records.items);
    cltape_buffer_release(&writer->records.column);
    cltape_buffer_release(&writer->chunks.items);
    cltape_buffer_release(&writer->chunks.column);
    free(writer);
    return failure;
}
