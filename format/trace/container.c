#include "format/trace/container.h"

#include "format/base/files.h"
#include "format/base/hash.h"
#include "format/trace/filter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    SAMPLE_SIZE = 512, /* enough of a file's start to recognise other formats */
    FIXED_HEADER_SIZE = 28,
    STORED_SYNOPSIS_SIZE = sizeof(struct cltape_synopsis) + 4,
};

_Static_assert(FIXED_HEADER_SIZE + STORED_SYNOPSIS_SIZE == CLTAPE_LONGEST_BLOCK_HEADER, "");

static const uint8_t magic[8] = {0x89, 'C', 'L', 'T', 'A', 'P', 'E', '\n'};

/* Headers and synopses end in a checksum of the rest. */
static void put_checksum(uint8_t *header, size_t size)
{
    cltape_store(header + size - 4, 4, cltape_hash(header, size - 4).low);
}

static bool has_right_checksum(const uint8_t *header, size_t size)
{
    return cltape_load(header + size - 4, 4) == (uint32_t)cltape_hash(header, size - 4).low;
}

void cltape_file_header_put(uint8_t header[CLTAPE_FILE_HEADER_SIZE], uint32_t version)
{
    memcpy(header, magic, sizeof magic);
    cltape_store(header + 8, 4, version);
    put_checksum(header, CLTAPE_FILE_HEADER_SIZE);
}

bool cltape_starts_like_trace(const uint8_t *bytes, size_t size)
{
    if (memcmp(bytes, magic, cltape_min(size, sizeof magic)) == 0)
        return true;
    const uint8_t *block = bytes + CLTAPE_FILE_HEADER_SIZE;
    return size >= CLTAPE_FILE_HEADER_SIZE + CLTAPE_LONGEST_BLOCK_HEADER &&
           (has_right_checksum(block, FIXED_HEADER_SIZE) ||
            has_right_checksum(block + FIXED_HEADER_SIZE, STORED_SYNOPSIS_SIZE));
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
    put_checksum(header, FIXED_HEADER_SIZE);
    memcpy(header + FIXED_HEADER_SIZE, &block->synopsis, sizeof block->synopsis);
    put_checksum(header + FIXED_HEADER_SIZE, STORED_SYNOPSIS_SIZE);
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

uint32_t cltape_block_least_payload(const struct cltape_block *block)
{
    if (block->type == CLTAPE_BLOCK_CHUNKS)
        return block->raw_size / CLTAPE_CHUNK_EXPANSION;
    return (uint32_t)cltape_max(block->raw_size / CLTAPE_RECORD_EXPANSION,
                                block->count / CLTAPE_MOST_RECORDS_PER_BYTE);
}

bool cltape_container_damaged(const struct cltape_container *container, uint64_t offset,
                              const char *symptom, struct cltape_error *error)
{
    if (container->part)
        container->part->damage = offset;
    return CLTAPE_FAIL(error,
                       "%s is damaged at offset %" PRIu64 ": %s; get a fresh copy, or let 'cltape "
                       "repack' salvage what is good",
                       container->path, offset, symptom);
}

bool cltape_container_exceeds(const struct cltape_container *container, uint64_t offset,
                              const char *excess, int limit, struct cltape_error *error)
{
    if (container->part)
        container->part->damage = offset;
    return CLTAPE_FAIL(error,
                       "%s is refused at offset %" PRIu64 ": %s is above the limit of %d; 'cltape "
                       "repack' salvages what comes before",
                       container->path, offset, excess, limit);
}

static bool cannot_read(const struct cltape_container *container, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot read %s: %s", container->path,
                       errno ? strerror(errno) : "it changed while it was being read");
}

static bool read_at(struct cltape_container *container, uint64_t offset, void *to, size_t size,
                    struct cltape_error *error)
{
    return cltape_file_read_at(container->file, offset, to, size) || cannot_read(container, error);
}

#define MARK(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define PACKED(what, command) ": it is " what "; unpack it first, with '" command "'"
#define WEB_PAGE ": it is a web page; download the attachment itself"
#define AS_TEXT " any more: it was copied as text, which changed it; send it again as a binary file"

/* Files that people mistake for a trace, known by their first bytes. */
static const struct {
    size_t offset;
    const char *mark;
    size_t size;
    const char *advice;
} other_formats[] = {
    {MARK(0, "PK\3\4"), PACKED("a zip archive", "unzip")},
    {MARK(0, "\x1f\x8b"), PACKED("compressed with gzip", "gunzip' or 'tar xf")},
    {MARK(0, "\3757zXZ"), PACKED("compressed with xz", "unxz' or 'tar xf")},
    {MARK(0, "\x28\xb5\x2f\xfd"), PACKED("compressed with zstd", "unzstd' or 'tar xf")},
    {MARK(0, "BZh"), PACKED("compressed with bzip2", "bunzip2' or 'tar xf")},
    {MARK(0, "7z\xbc\xaf"), PACKED("a 7-Zip archive", "7z x")},
    {MARK(0, "Rar!"), PACKED("a RAR archive", "unrar x")},
    {MARK(257, "ustar"), PACKED("a tar archive", "tar xf")},
    {MARK(0, "version https://git-lfs"), ": it is a Git LFS pointer; run 'git lfs pull'"},
    {MARK(0, "SQLite format 3"), ": it is a database; 'query' and 'errors' read your own, by a "
                                 "name that does not end in .cltape"},
    {MARK(0, "<!DOCTYPE"), WEB_PAGE},
    {MARK(0, "<!doctype"), WEB_PAGE},
    {MARK(0, "<html"), WEB_PAGE},
    {MARK(0, "\211CLTAPE\r"), AS_TEXT},
    {MARK(0, "\302\211CLTAPE"), AS_TEXT},
    {MARK(0, "\357\277\275CLTAPE"), AS_TEXT},
};

/* Returns the end of the message "FILE is not a cltape trace": what the file is, and what to do. */
static const char *advice_for(const uint8_t *start, size_t size)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(other_formats); i++)
        if (size >= other_formats[i].offset + other_formats[i].size &&
            memcmp(start + other_formats[i].offset, other_formats[i].mark, other_formats[i].size) ==
                0)
            return other_formats[i].advice;
    return size ? "; 'cltape record' makes one" : ": it is empty; 'cltape record' makes one";
}

/* A header with one wrong byte in its magic number is still known by its checksum. */
static bool check_file_header(struct cltape_container *container, const uint8_t *start, size_t size,
                              struct cltape_error *error)
{
    uint8_t mended[CLTAPE_FILE_HEADER_SIZE];
    memcpy(mended, start, sizeof mended);
    memcpy(mended, magic, sizeof magic);
    size_t agreed = 0;
    while (agreed < cltape_min(size, sizeof magic) && start[agreed] == magic[agreed])
        agreed++;
    bool is_intact = size >= sizeof mended && has_right_checksum(mended, sizeof mended);
    if (!size || (agreed < cltape_min(size, sizeof magic) && !is_intact))
        return CLTAPE_FAIL(error, "%s is not a cltape trace%s", container->path,
                           advice_for(start, size));
    container->version = CLTAPE_FORMAT_VERSION;
    if (size < sizeof mended || (container->part && container->part->ignores_header))
        return true;
    container->version = (uint32_t)cltape_load(start + sizeof magic, 4);
    bool is_newer = container->version > CLTAPE_FORMAT_VERSION;
    if (agreed < sizeof magic || !is_intact)
        return cltape_container_damaged(
            container, agreed,
            is_newer ? "its header names a newer format version, but fails its checksum"
                     : "its header is wrong",
            error);
    return !is_newer ||
           CLTAPE_FAIL(error,
                       "%s has format version %" PRIu32 ", newer than this cltape reads (%d); "
                       "update cltape",
                       container->path, container->version, CLTAPE_FORMAT_VERSION);
}

static bool read_file_header(struct cltape_container *container, struct cltape_error *error)
{
    uint8_t start[SAMPLE_SIZE] = {0};
    errno = 0;
    size_t size = fread(start, 1, sizeof start, container->file);
    if (ferror(container->file) || fseeko(container->file, 0, SEEK_END) != 0)
        return errno == ESPIPE ? CLTAPE_FAIL(error, "%s is a pipe; save the trace to a file first",
                                             container->path)
                               : cannot_read(container, error);
    container->size = (uint64_t)ftello(container->file);
    container->end =
        container->part ? cltape_min(container->size, container->part->end) : container->size;
    return check_file_header(container, start, size, error);
}

static bool is_well_formed(const struct cltape_block *block)
{
    return block->type >= CLTAPE_BLOCK_RECORDS && block->type <= CLTAPE_BLOCK_LAST_RECORDS &&
           block->raw_size >= CLTAPE_SIZE_WIDTH &&
           block->count <= block->raw_size / CLTAPE_SIZE_WIDTH &&
           (block->count || block->type != CLTAPE_BLOCK_CHUNKS) &&
           cltape_filter_is_valid(block->filter) &&
           cltape_block_data_size(block) % CLTAPE_CHUNK_ALIGNMENT == 0;
}

static bool is_within_limits(const struct cltape_container *container,
                             const struct cltape_block *block, struct cltape_error *error)
{
    bool has_chunks = block->type == CLTAPE_BLOCK_CHUNKS;
    uint32_t largest = has_chunks ? CLTAPE_LARGEST_CHUNK_BLOCK : CLTAPE_LARGEST_BLOCK;
    uint32_t expansion = has_chunks ? CLTAPE_CHUNK_EXPANSION : CLTAPE_RECORD_EXPANSION;
    if (block->raw_size > largest || block->payload_size > ZSTD_COMPRESSBOUND(largest))
        return cltape_container_exceeds(container, block->offset, "a block's size in bytes",
                                        (int)largest, error);
    if (block->raw_size / expansion > block->payload_size)
        return cltape_container_exceeds(container, block->offset, "a block's expansion factor",
                                        (int)expansion, error);
    return block->payload_size >= cltape_block_least_payload(block) ||
           cltape_container_exceeds(container, block->offset, "the count of records for each byte",
                                    CLTAPE_MOST_RECORDS_PER_BYTE, error);
}

/* Returns where the file's final run of zeroes begins. A crash of the machine or a stopped download
 * can leave zeroes in the place of unwritten data, and no block ends in more than a few. */
static uint64_t find_blank_tail(struct cltape_container *container)
{
    static const uint8_t zeroes[16384];
    uint8_t bytes[sizeof zeroes];
    struct cltape_error ignored;
    uint64_t end = container->end;
    for (size_t size = FIXED_HEADER_SIZE; end > CLTAPE_FILE_HEADER_SIZE;
         end -= size, size = sizeof bytes) {
        size = cltape_min(size, end - CLTAPE_FILE_HEADER_SIZE);
        if (!read_at(container, end - size, bytes, size, &ignored))
            break;
        if (memcmp(bytes, zeroes, size) != 0) {
            for (; !bytes[size - 1]; size--)
                end--;
            break;
        }
    }
    return container->end - end >= FIXED_HEADER_SIZE ? end : container->end;
}

static uint64_t end_of(const struct cltape_block *block)
{
    return block->offset + header_size_of(block) + block->payload_size;
}

static bool has_right_payload(struct cltape_container *container, const struct cltape_block *block)
{
    struct cltape_readable_part *part = container->part;
    struct cltape_error ignored;
    container->part = NULL;
    bool is_right = cltape_container_load(container, block, NULL, &ignored);
    container->part = part;
    return is_right;
}

/* Reads the header at an offset. `block->type` stays 0 if the file was cut short within this
 * block. */
static bool read_block_header(struct cltape_container *container, uint64_t offset,
                              struct cltape_block *block, struct cltape_error *error)
{
    uint8_t header[CLTAPE_LONGEST_BLOCK_HEADER];
    *block = (struct cltape_block){0};
    if (offset + FIXED_HEADER_SIZE > container->end)
        return true;
    if (!read_at(container, offset, header, cltape_min(container->end - offset, sizeof header),
                 error))
        return false;
    struct cltape_block found = block_header_get(header);
    found.offset = offset;
    if (!has_right_checksum(header, FIXED_HEADER_SIZE) || !is_well_formed(&found))
        return offset + FIXED_HEADER_SIZE > container->blank_tail ||
               cltape_container_damaged(container, offset, "a block's header is wrong", error);
    if (!is_within_limits(container, &found, error))
        return false;
    if (end_of(&found) > container->end ||
        (end_of(&found) > container->blank_tail && !has_right_payload(container, &found)))
        return true;
    if (found.type != CLTAPE_BLOCK_CHUNKS) {
        if (!has_right_checksum(header + FIXED_HEADER_SIZE, STORED_SYNOPSIS_SIZE))
            return cltape_container_damaged(container, offset, "a block's synopsis is wrong",
                                            error);
        memcpy(&found.synopsis, header + FIXED_HEADER_SIZE, sizeof found.synopsis);
    }
    *block = found;
    return true;
}

static bool list_blocks(struct cltape_container *container, struct cltape_error *error)
{
    uint64_t offset = CLTAPE_FILE_HEADER_SIZE, chunks = 0;
    container->blank_tail = find_blank_tail(container);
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
        offset = end_of(&block);
        uint64_t mixed[] = {container->fingerprint, block.checksum, block.type, block.filter};
        container->fingerprint = cltape_hash(mixed, sizeof mixed).low;
        container->complete = block.type == CLTAPE_BLOCK_LAST_RECORDS;
    }
    if (container->complete && offset < container->blank_tail)
        return cltape_container_damaged(container, offset, "bytes follow its last block", error);
    if (container->chunk_blocks.failed || container->record_blocks.failed)
        return CLTAPE_FAIL(error, "out of memory while opening %s", container->path);
    return true;
}

bool cltape_container_init(struct cltape_container *container, const char *path,
                           struct cltape_readable_part *part, struct cltape_error *error)
{
    return cltape_container_init_file(container, cltape_file_open(path), path, part, error);
}

bool cltape_container_init_file(struct cltape_container *container, FILE *file, const char *path,
                                struct cltape_readable_part *part, struct cltape_error *error)
{
    int failure = errno;
    *container = (struct cltape_container){
        .file = file, .path = strdup(path), .part = part, .decompressor = ZSTD_createDCtx()};
    if (part)
        part->damage = CLTAPE_NO_DAMAGE;
    if (!container->path || !container->decompressor)
        return CLTAPE_FAIL(error, "out of memory while opening %s", path);
    if (!file)
        return CLTAPE_FAIL(error, "cannot open %s: %s; check the trace's path", path,
                           strerror(failure));
    setvbuf(file, NULL, _IONBF, 0); /* blocks are read whole */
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
    if (cltape_hash(payload, block->payload_size).low == block->checksum)
        return !raw || unpack(container, block, raw, error);
    char symptom[128];
    snprintf(symptom, sizeof symptom, "the block from there to %" PRIu64 " fails its checksum",
             end_of(block));
    return cltape_container_damaged(container, block->offset, symptom, error);
}
