/* Turns a block's contents into its payload. Each thread needs its own; a zeroed one is ready. */
#pragma once

#include "format/trace/container.h"

enum cltape_effort {
    CLTAPE_EFFORT_HURRIED,
    CLTAPE_EFFORT_BRISK,
    CLTAPE_EFFORT_EASY,
    CLTAPE_EFFORT_UTMOST, /* a few megabytes a second */
};

struct cltape_compressor {
    struct ZSTD_CCtx_s *zstd;
    struct cltape_buffer filtered, trial;
};

/* Needs the block's type and count, and fills in its filter, sizes and checksum. False if memory
 * ran out. */
bool cltape_compressor_run(struct cltape_compressor *compressor, enum cltape_effort effort,
                           const struct cltape_buffer *raw, struct cltape_block *block,
                           struct cltape_buffer *payload);
void cltape_compressor_release(struct cltape_compressor *compressor);
