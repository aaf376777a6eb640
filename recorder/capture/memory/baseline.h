/* Remembers what a range of host memory held, so that changes can be found. A baseline is a copy
 * while all copies together stay small, and otherwise a hash of each block. */
#pragma once

#include "format/call/record.h"

/* Hashes locate a change to within a block of this size. A copy locates it to within a word. */
enum {
    CLTAPE_BASELINE_BLOCK = 4096
};

struct cltape_baseline {
    uint64_t begin, end; /* addresses */
    uint8_t *copy;
    uint64_t *hashes; /* if there is no copy */
};

/* Returns false if the recorder's memory ran out. This function and those below read the program's
 * memory, which the caller must have checked. */
bool cltape_baseline_init(struct cltape_baseline *baseline, uint64_t begin, uint64_t end);
void cltape_baseline_release(struct cltape_baseline *baseline);

/* Remembers the current bytes between two addresses inside the baseline. */
void cltape_baseline_update(struct cltape_baseline *baseline, uint64_t begin, uint64_t end);

/* Adds the changes between two addresses to `spans`, as offsets from the baseline's beginning. With
 * hashes, the spans are whole blocks and may reach beyond the addresses. Successive calls must go
 * upwards. */
void cltape_baseline_compare(const struct cltape_baseline *baseline, uint64_t begin, uint64_t end,
                             struct cltape_buffer *spans);

/* Adds the words that differ from the baseline's copy to `words`, up to a limit. Use it while
 * commands can write the memory and the host is not waiting, so that either may have changed them.
 * Successive calls must go upwards. */
void cltape_baseline_find_contested(struct cltape_buffer *words,
                                    const struct cltape_baseline *baseline, uint64_t begin,
                                    uint64_t end);

/* Sends those words as a CONTESTED record, from which a replay can see whether its commands write
 * them, and releases the buffer. Words that have changed again are the commands' and are left
 * out. */
void cltape_baseline_send_contested(struct cltape_buffer *words,
                                    const struct cltape_baseline *baseline, cltape_id object);
