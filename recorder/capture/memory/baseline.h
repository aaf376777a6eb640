/* What a stretch of host memory held when last seen, so that changes can be found. It is a copy
 * while all copies together stay small, and otherwise a hash of each block. */
#pragma once

#include "format/base/buffer.h"

#include <stdint.h>

/* A change is found to within this many bytes, or to within a word in a copy. */
enum {
    CLTAPE_BASELINE_BLOCK = 4096
};

struct cltape_baseline {
    uint64_t begin, end; /* addresses */
    uint8_t *copy;
    uint64_t *hashes; /* if there is no copy */
};

/* The memory must be readable for all of these. False if the recorder's own ran out. */
bool cltape_baseline_init(struct cltape_baseline *baseline, uint64_t begin, uint64_t end);
void cltape_baseline_release(struct cltape_baseline *baseline);

/* These take addresses inside it. */
void cltape_baseline_update(struct cltape_baseline *baseline, uint64_t begin, uint64_t end);

/* Adds what has changed to `spans`, as offsets from its beginning. With hashes, those are whole
 * blocks, and may reach beyond the two addresses. Successive calls must go upwards. */
void cltape_baseline_compare(const struct cltape_baseline *baseline, uint64_t begin, uint64_t end,
                             struct cltape_buffer *spans);
