#include "format/trace/container.h"

#include "format/base/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

static const uint8_t magic[8] = {0x89, 'C', 'L', 'T', 'A', 'P', 'E', '\n'};

/* Both headers end in a checksum of the rest. */
static void seal(uint8_t *header, size_t size)
{
    cltape_store(header + size - 4, 4, XXH3_64bits(header, size - 4));
}

static bool is_sealed(const uint8_t *header, size_t size)
{
    return cltape_load(header + size - 4, 4) == (uint32_t)XXH3_64bits(header, size - 4);
}

void cltape_file_header_put(uint8_t header[CLTAPE_FILE_HEADER_SIZE], uint32_t version)
{
    memcpy(header, magic, sizeof magic);
    cltape_store(header + 8, 4, version);
    seal(header, CLTAPE_FILE_HEADER_SIZE);
}

void cltape_block_header_put(uint8_t header[CLTAPE_BLOCK_HEADER_SIZE],
                             const struct cltape_block *block)
{
    cltape_store(header, 4, block->type);
    cltape_store(header + 4, 4, block->payload_size);
    cltape_store(header + 8, 4, block->raw_size);
    cltape_store(header + 12, 4, block->count);
    cltape_store(header + 16, 8, block->checksum);
    seal(header, CLTAPE_BLOCK_HEADER_SIZE);
}

static struct cltape_block block_header_get(const uint8_t *header)
{
    return (struct cltape_block){
        .type = (uint32_t)cltape_load(header, 4),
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
           block->count <= block->raw_size / CLTAPE_SIZE_WIDTH;
}

static bool list_blocks(struct cltape_container *container, struct cltape_error *error)
{
    uint64_t offset = CLTAPE_FILE_HEADER_SIZE, chunks = 0;
    while (!container->complete && container->size - offset >= CLTAPE_BLOCK_HEADER_SIZE) {
        uint8_t header[CLTAPE_BLOCK_HEADER_SIZE];
        if (!read_at(container, offset, header, sizeof header, error))
            return false;
        struct cltape_block block = block_header_get(header);
        if (!is_sealed(header, sizeof header) || !is_plausible(&block))
            return cltape_container_damaged(container, offset, "a block's header is wrong", error);
        if (block.payload_size > container->size - offset - sizeof header)
            break;
        block.offset = offset;
        block.first_chunk = chunks;
        bool has_chunks = block.type == CLTAPE_BLOCK_CHUNKS;
        cltape_buffer_append(has_chunks ? &container->chunk_blocks : &container->record_blocks,
                             &block, sizeof block);
        chunks += has_chunks ? block.count : 0;
        offset += sizeof header + block.payload_size;
        container->fingerprint =
            XXH3_64bits_withSeed(header, sizeof header, container->fingerprint);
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
    free(container->path);
}

bool cltape_container_load(struct cltape_container *container, const struct cltape_block *block,
                           struct cltape_buffer *raw, struct cltape_error *error)
{
    if (raw)
        raw->size = 0;
    uint8_t *payload = cltape_buffer_reserve(&container->payload, block->payload_size);
    if (!payload || (raw && !cltape_buffer_reserve(raw, block->raw_size)))
        return CLTAPE_FAIL(error, "out of memory while reading %s", container->path);
    if (!read_at(container, block->offset + CLTAPE_BLOCK_HEADER_SIZE, payload, block->payload_size,
                 error))
        return false;
    if (XXH3_64bits(payload, block->payload_size) != block->checksum)
        return cltape_container_damaged(container, block->offset, "a block's checksum is wrong",
                                        error);
    if (!raw)
        return true;
    if (ZSTD_decompressDCtx(container->decompressor, raw->data, block->raw_size, payload,
                            block->payload_size) != block->raw_size)
        return cltape_container_damaged(container, block->offset, "a block does not decompress",
                                        error);
    raw->size = block->raw_size;
    return true;
}
