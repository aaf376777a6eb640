/* The file header and the blocks of a trace, as docs/format.md describes them. */
#pragma once

#include "format/base/buffer.h"
#include "format/base/error.h"

#include <stdio.h>

enum {
    CLTAPE_FORMAT_VERSION = 1,
    CLTAPE_FILE_HEADER_SIZE = 16,
    CLTAPE_BLOCK_HEADER_SIZE = 28,
    CLTAPE_LARGEST_BLOCK = 64 << 20,
    CLTAPE_SIZE_WIDTH = 4, /* of the sizes at the end of a block */
};

enum cltape_block_type {
    CLTAPE_BLOCK_RECORDS = 1,
    CLTAPE_BLOCK_CHUNKS,
    CLTAPE_BLOCK_LAST_RECORDS
};

struct cltape_block {
    uint32_t type;
    uint32_t payload_size;
    uint32_t raw_size;
    uint32_t count;
    uint64_t checksum;
    uint64_t offset;      /* of its header in the file */
    uint64_t first_chunk; /* how many chunks come before it */
};

void cltape_file_header_put(uint8_t header[CLTAPE_FILE_HEADER_SIZE], uint32_t version);
void cltape_block_header_put(uint8_t header[CLTAPE_BLOCK_HEADER_SIZE],
                             const struct cltape_block *block);

/* A trace opened for reading, with the headers of all its whole blocks. */
struct cltape_container {
    char *path;
    FILE *file;
    uint32_t version;
    uint64_t size;
    uint64_t fingerprint;
    bool complete;
    struct cltape_buffer record_blocks, chunk_blocks; /* of struct cltape_block */
    struct cltape_buffer payload;
    struct ZSTD_DCtx_s *decompressor;
};

/* Release the container even if this fails. */
bool cltape_container_init(struct cltape_container *container, const char *path,
                           struct cltape_error *error);
void cltape_container_release(struct cltape_container *container);

/* Checks a block's payload and, unless `raw` is NULL, decompresses it there. */
bool cltape_container_load(struct cltape_container *container, const struct cltape_block *block,
                           struct cltape_buffer *raw, struct cltape_error *error);

/* Reports damage, and gives false. */
bool cltape_container_damaged(const struct cltape_container *container, uint64_t offset,
                              const char *symptom, struct cltape_error *error);
