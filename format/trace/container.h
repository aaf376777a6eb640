/* The file header and the blocks of a trace, as docs/format.md describes them. */
#pragma once

#include "format/base/buffer.h"
#include "format/base/bytes.h"
#include "format/base/error.h"
#include "format/call/limits.h"

#include <stdio.h>

enum {
    CLTAPE_FORMAT_VERSION = 2,
    CLTAPE_FILE_HEADER_SIZE = 16,
    CLTAPE_LONGEST_BLOCK_HEADER = 128,
    CLTAPE_SIZE_WIDTH = 4, /* of the sizes at the end of a block */
    CLTAPE_CHUNK_ALIGNMENT = 8,
};

enum cltape_block_type {
    CLTAPE_BLOCK_RECORDS = 1,
    CLTAPE_BLOCK_CHUNKS,
    CLTAPE_BLOCK_LAST_RECORDS
};

/* Counts from the start of a trace up to some record. */
struct cltape_totals {
    uint64_t calls, time_ns, threads;
    uint64_t failed; /* without probes */
    uint64_t probes, launches, memory_objects;
    uint64_t input_bytes, output_bytes;
};

/* The part of a block's header that lets a reader skip the block's records. */
struct cltape_synopsis {
    struct cltape_totals totals;            /* at its end */
    uint64_t is_notable;                    /* 1 if `info` must read the records themselves */
    uint64_t lowest_kernel, highest_kernel; /* the ids in its KERNEL records; 0 without any */
};

struct cltape_block {
    uint16_t type, filter;
    uint32_t payload_size;
    uint32_t raw_size;
    uint32_t count;
    uint64_t checksum;
    uint64_t offset;      /* of its header in the file */
    uint64_t first_chunk; /* how many chunks come before it */
    struct cltape_synopsis synopsis;
};

/* Returns the room that a block's chunks take, which is 0 for a block of records. */
static inline size_t cltape_block_data_size(const struct cltape_block *block)
{
    return block->type == CLTAPE_BLOCK_CHUNKS ? block->raw_size - block->count * CLTAPE_SIZE_WIDTH
                                              : 0;
}

static inline size_t cltape_chunk_room(size_t size)
{
    return size + -size % CLTAPE_CHUNK_ALIGNMENT;
}

void cltape_file_header_put(uint8_t header[CLTAPE_FILE_HEADER_SIZE], uint32_t version);

/* Whether a file that starts with these bytes is a trace, if perhaps a damaged one. */
bool cltape_starts_like_trace(const uint8_t *bytes, size_t size);

/* Writes a block's header and returns its size. */
size_t cltape_block_header_put(uint8_t header[CLTAPE_LONGEST_BLOCK_HEADER],
                               const struct cltape_block *block);

/* Returns the smallest payload that the limits allow for a block of this size and count. */
uint32_t cltape_block_least_payload(const struct cltape_block *block);

#define CLTAPE_NO_DAMAGE UINT64_MAX

/* The part of a damaged file that is to be read. */
struct cltape_readable_part {
    uint64_t end;
    bool ignores_header;
    uint64_t damage; /* set to the offset of any damage within it, or CLTAPE_NO_DAMAGE */
};

/* A trace opened for reading, with the headers of all its whole blocks. */
struct cltape_container {
    char *path;
    FILE *file;
    uint32_t version;
    struct cltape_readable_part *part; /* NULL to read the whole file */
    uint64_t size, end;                /* of the file, and of the part that is read */
    uint64_t blank_tail;               /* where only zeroes remain, or else the end */
    uint64_t records_offset;           /* of the block of records that was loaded last */
    uint64_t fingerprint;
    bool complete;
    unsigned cores;                                   /* that may load blocks ahead; 0 at first */
    struct cltape_buffer record_blocks, chunk_blocks; /* of struct cltape_block */
    struct cltape_buffer payload, filtered;
    struct ZSTD_DCtx_s *decompressor;
};

/* Opens a trace and reads its blocks' headers. Release the container even if this fails. */
bool cltape_container_init(struct cltape_container *container, const char *path,
                           struct cltape_readable_part *part, struct cltape_error *error);

/* Does the same with a file that the caller has just opened, and takes it over. If `file` is NULL,
 * errno says why. */
bool cltape_container_init_file(struct cltape_container *container, FILE *file, const char *path,
                                struct cltape_readable_part *part, struct cltape_error *error);
void cltape_container_release(struct cltape_container *container);

/* Checks a block's payload and, unless `raw` is NULL, unpacks it there. */
bool cltape_container_load(struct cltape_container *container, const struct cltape_block *block,
                           struct cltape_buffer *raw, struct cltape_error *error);

/* Sets the error for damage at an offset, and returns false. */
bool cltape_container_damaged(const struct cltape_container *container, uint64_t offset,
                              const char *symptom, struct cltape_error *error);

/* Sets the error for a trace that is beyond a limit, and returns false. */
bool cltape_container_exceeds(const struct cltape_container *container, uint64_t offset,
                              const char *excess, int limit, struct cltape_error *error);

/* These treat `record_blocks` or `chunk_blocks` as an array. */
#define CLTAPE_BLOCKS(buffer) CLTAPE_ITEMS(buffer, const struct cltape_block)
#define CLTAPE_BLOCK_COUNT(buffer) CLTAPE_ITEM_COUNT(buffer, struct cltape_block)
