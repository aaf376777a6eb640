/* Turns a block's contents into its payload. Each thread needs its own compressor, and a zeroed one
 * is ready for use. */
#pragma once

#include "format/trace/container.h"

enum cltape_effort {
    CLTAPE_EFFORT_FASTEST,
    CLTAPE_EFFORT_FAST,
    CLTAPE_EFFORT_NORMAL,
    CLTAPE_EFFORT_SMALLEST, /* a few megabytes a second */
};

struct cltape_compressor {
    struct ZSTD_CCtx_s *zstd;
    struct cltape_buffer filtered, compressed_sample;
};

/* Compresses a block whose type and count are set, and fills in its filter, sizes and checksum.
 * Returns false if memory ran out. */
bool cltape_compressor_run(struct cltape_compressor *compressor, enum cltape_effort effort,
                           const struct cltape_buffer *raw, struct cltape_block *block,
                           struct cltape_buffer *payload);
void cltape_compressor_release(struct cltape_compressor *compressor);
