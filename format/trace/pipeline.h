/* Compresses blocks on several threads, and writes them in order. */
#pragma once

#include "format/trace/container.h"

struct cltape_packing {
    unsigned cores;      /* with 0, whoever submits a block compresses it */
    bool is_thorough;    /* small files matter, and time does not */
    uint64_t size_limit; /* the file ends with the last block that fits; 0 is no limit */
};

/* What has reached the file. Once a block is left out, so are all later ones. */
struct cltape_written {
    uint64_t size;
    struct cltape_totals totals;
    int failure; /* an errno, or 0 */
    bool reached_limit;
};

struct cltape_pipeline;

/* Writes the file's header. The pipeline owns the file from here on, and closes it if this
 * fails. */
struct cltape_pipeline *cltape_pipeline_create(FILE *file, const struct cltape_packing *packing);

/* Queues a block whose type, count and synopsis are set, and waits if the queue is full. It takes
 * the contents of `raw` and leaves an empty buffer there. */
void cltape_pipeline_submit(struct cltape_pipeline *pipeline, const struct cltape_block *block,
                            struct cltape_buffer *raw);

/* Returns the size of the file so far. */
uint64_t cltape_pipeline_size(const struct cltape_pipeline *pipeline);

/* These wait until all that was submitted is in the file. The second also puts that on the disk. */
void cltape_pipeline_settle(struct cltape_pipeline *pipeline);
void cltape_pipeline_sync(struct cltape_pipeline *pipeline);

/* Whether blocks are being left out, after a failed write or at the size limit. */
bool cltape_pipeline_has_stopped(const struct cltape_pipeline *pipeline);

/* Writes what is left, closes the file and destroys the pipeline. */
struct cltape_written cltape_pipeline_finish(struct cltape_pipeline *pipeline);
