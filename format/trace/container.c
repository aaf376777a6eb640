#include "format/trace/container.h"

#include "format/base/hash.h"
#include "format/trace/filter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    FIXED_HEADER_SIZE = 28,
    SEALED_SYNOPSIS_SIZE = sizeof(struct cltape_synopsis) + 4,
};

_Static_assert(FIXED_HEADER_SIZE + SEALED_SYNOPSIS_SIZE == CLTAPE_LONGEST_BLOCK_HEADER, "");

static const uint8_t magic[8] = {0x89, 'C', 'L', 'T', 'A', 'P', 'E', '\n'};

/* Headers and synopses end in a checksum of the rest. */
static void seal(uint8_t *header, size_t size)
{
    cltape_store(header + size - 4, 4, cltape_hash(header, size - 4).low);
}

static bool is_sealed(const uint8_t *header, size_t size)
{
    return cltape_load(header + size - 4, 4) == (uint32_t)cltape_hash(header, size - 4).low;
}

void cltape_file_header_put(uint8_t header[CLTAPE_FILE_HEADER_SIZE], uint32_t version)
{
    memcpy(header, magic, sizeof magic);
    cltape_store(header + 8, 4, version);
    seal(header, CLTAPE_FILE_HEADER_SIZE);
}

static size_t header_size_of(const struct cltape_block *block)
{
    return block->type == CLTAPE_BLOCK_CHUNKS ? FIXED_HEADER_SIZE : CLTAPE_LONGEST_BLOCK_HEADER;
}

size_t cltape_block_header_put(uint8_t header[CLTAPE_LONGEST_BLOCK_HEADER],
                               const struct cltape_block *block)
{
    cltape_store(header, 2, block->type);
    cltape_store(header + 2, 2, block->filter);
    cltape_store(header + 4, 4, block->payload_size);
    cltape_store(header + 8, 4, block->raw_size);
    cltape_store(header + 12, 4, block->count);
    cltape_store(header + 16, 8, block->checksum);
    seal(header, FIXED_HEADER_SIZE);
    memcpy(header + FIXED_HEADER_SIZE, &block->synopsis, sizeof block->synopsis);
    seal(header + FIXED_HEADER_SIZE, SEALED_SYNOPSIS_SIZE);
    return header_size_of(block);
}

static struct cltape_block block_header_get(const uint8_t *header)
{
    return (struct cltape_block){
        .type = (uint16_t)cltape_load(header, 2),
        .filter = (uint16_t)cltape_load(header + 2, 2),
        .payload_size = (uint32_t)cltape_load(header + 4, 4),
        .raw_size = (uint32_t)cltape_load(header + 8, 4),
        .count = (uint32_t)cltape_load(header + 12, 4),
        .checksum = cltape_load(header + 16, 8),
    };
}

bool cltape_container_damaged(const struct cltape_container *container, uint64_t offset,
                              const char *symptom, struct cltape_error *error)
{
    return CLTAPE_FAIL(error,
                       "%s is damaged at offset %" PRIu64 ": %s; get a fresh copy, or record again",
                       container->path, offset, symptom);
}

static bool cannot_read(const struct cltape_container *container, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot read %s: %s", container->path,
                       errno ? strerror(errno) : "it changed while it was being read");
}

static bool read_at(struct cltape_container *container, uint64_t offset, void *to, size_t size,
                    struct cltape_error *error)
{
    errno = 0;
    if (fseeko(container->file, (off_t)offset, SEEK_SET) == 0 &&
        fread(to, 1, size, container->file) == size)
        return true;
    return cannot_read(container, error);
}

static bool read_file_header(struct cltape_container *container, struct cltape_error *error)
{
    uint8_t header[CLTAPE_FILE_HEADER_SIZE] = {0};
    errno = 0;
    size_t size = fread(header, 1, sizeof header, container->file);
    if (ferror(container->file) || fseeko(container->file, 0, SEEK_END) != 0)
        return cannot_read(container, error);
    container->size = (uint64_t)ftello(container->file);
    if (size == 0 || memcmp(header, magic, cltape_min(size, sizeof magic)) != 0)
        return CLTAPE_FAIL(error, "%s is not a cltape trace%s; 'cltape record' makes one",
                           container->path, size ? "" : " (it is empty)");
    if (size < sizeof header)
        return cltape_container_damaged(container, size, "it ends inside its header", error);
    container->version = (uint32_t)cltape_load(header + 8, 4);
    if (container->version > CLTAPE_FORMAT_VERSION)
        return CLTAPE_FAIL(error,
                           "%s has format version %" PRIu32 ", newer than this cltape reads (%d); "
                           "update cltape",
                           container->path, container->version, CLTAPE_FORMAT_VERSION);
    return is_sealed(header, sizeof header) ||
           cltape_container_damaged(container, 0, "the header's checksum is wrong", error);
}

static bool is_plausible(const struct cltape_block *block)
{
    return block->type >= CLTAPE_BLOCK_RECORDS && block->type <= CLTAPE_BLOCK_LAST_RECORDS &&
           block->raw_size <= CLTAPE_LARGEST_BLOCK && block->raw_size >= CLTAPE_SIZE_WIDTH &&
           block->payload_size <= ZSTD_COMPRESSBOUND(CLTAPE_LARGEST_BLOCK) &&
           block->count <= block->raw_size / CLTAPE_SIZE_WIDTH &&
           cltape_filter_is_valid(block->filter) &&
           cltape_block_data_size(block) % CLTAPE_CHUNK_ALIGNMENT == 0;
}

/* `block->type` stays 0 if the file ends before the block does. */
static bool read_block_header(struct cltape_container *container, uint64_t offset,
                              struct cltape_block *block, struct cltape_error *error)
{
    uint8_t header[CLTAPE_LONGEST_BLOCK_HEADER];
    uint64_t left = container->size - offset;
    *block = (struct cltape_block){0};
    if (left < FIXED_HEADER_SIZE)
        return true;
    if (!read_at(container, offset, header, cltape_min(left, sizeof header), error))
        return false;
    struct cltape_block found = block_header_get(header);
    if (!is_sealed(header, FIXED_HEADER_SIZE) || !is_plausible(&found))
        return cltape_container_damaged(container, offset, "a block's header is wrong", error);
    if (header_size_of(&found) + found.payload_size > left)
        return true;
    if (found.type != CLTAPE_BLOCK_CHUNKS) {
        if (!is_sealed(header + FIXED_HEADER_SIZE, SEALED_SYNOPSIS_SIZE))
            return cltape_container_damaged(container, offset, "a block's synopsis is wrong",
                                            error);
        memcpy(&found.synopsis, header + FIXED_HEADER_SIZE, sizeof found.synopsis);
    }
    *block = found;
    block->offset = offset;
    return true;
}

static bool list_blocks(struct cltape_container *container, struct cltape_error *error)
{
    uint64_t offset = CLTAPE_FILE_HEADER_SIZE, chunks = 0;
    while (!container->complete) {
        struct cltape_block block;
        if (!read_block_header(container, offset, &block, error))
            return false;
        if (!block.type)
            break;
        block.first_chunk = chunks;
        bool has_chunks = block.type == CLTAPE_BLOCK_CHUNKS;
        cltape_buffer_append(has_chunks ? &container->chunk_blocks : &container->record_blocks,
                             &block, sizeof block);
        chunks += has_chunks ? block.count : 0;
        offset += header_size_of(&block) + block.payload_size;
        uint64_t mixed[] = {container->fingerprint, block.checksum, block.type, block.filter};
        container->fingerprint = cltape_hash(mixed, sizeof mixed).low;
        container->complete = block.type == CLTAPE_BLOCK_LAST_RECORDS;
    }
    if (container->complete && offset != container->size)
        return cltape_container_damaged(container, offset, "bytes follow its last block", error);
    if (container->chunk_blocks.failed || container->record_blocks.failed)
        return CLTAPE_FAIL(error, "out of memory while opening %s", container->path);
    return true;
}

bool cltape_container_init(struct cltape_container *container, const char *path,
                           struct cltape_error *error)
{
    *container = (struct cltape_container){.path = strdup(path), .decompressor = ZSTD_createDCtx()};
    if (!container->path || !container->decompressor)
        return CLTAPE_FAIL(error, "out of memory while opening %s", path);
    container->file = fopen(path, "rbe");
    if (!container->file)
        return CLTAPE_FAIL(error, "cannot open %s: %s; check the trace's path", path,
                           strerror(errno));

    /* Blocks are read whole, and a forked worker must not inherit half-used buffers. */
    setvbuf(container->file, NULL, _IONBF, 0);
    return read_file_header(container, error) && list_blocks(container, error);
}

void cltape_container_release(struct cltape_container *container)
{
    if (container->file)
        fclose(container->file);
    ZSTD_freeDCtx(container->decompressor);
    cltape_buffer_release(&container->record_blocks);
    cltape_buffer_release(&container->chunk_blocks);
    cltape_buffer_release(&container->payload);
    cltape_buffer_release(&container->filtered);
    free(container->path);
}

static bool unpack(struct cltape_container *container, const struct cltape_block *block,
                   struct cltape_buffer *raw, struct cltape_error *error)
{
    raw->size = 0;
    uint8_t *to =
        cltape_buffer_reserve(block->filter ? &container->filtered : raw, block->raw_size);
    if (!to || !cltape_buffer_reserve(raw, block->raw_size))
        return CLTAPE_FAIL(error, "out of memory while reading %s", container->path);
    if (ZSTD_decompressDCtx(container->decompressor, to, block->raw_size, container->payload.data,
                            block->payload_size) != block->raw_size)
        return cltape_container_damaged(container, block->offset, "a block does not decompress",
                                        error);
    if (block->filter) {
        size_t size = cltape_block_data_size(block);
        cltape_filter_undo(block->filter, to, raw->data, size);
        memcpy(raw->data + size, to + size, block->raw_size - size);
    }
    raw->size = block->raw_size;
    return true;
}

bool cltape_container_load(struct cltape_container *container, const struct cltape_block *block,
                           struct cltape_buffer *raw, struct cltape_error *error)
{
    uint8_t *payload = cltape_buffer_reserve(&container->payload, block->payload_size);
    if (!payload)
        return CLTAPE_FAIL(error, "out of memory while reading %s", container->path);
    if (!read_at(container, block->offset + header_size_of(block), payload, block->payload_size,
                 error))
        return false;
    if (cltape_hash(payload, block->payload_size).low != block->checksum)
        return cltape_container_damaged(container, block->offset, "a block's checksum is wrong",
                                        error);
    return !raw || unpack(container, block, raw, error);
}
