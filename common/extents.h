/* Labels on ranges of positions. Neighbours with the same label merge, so memory use follows the
 * number of boundaries. Labels are compared by address. */
#pragma once

#include "format/base/ranges.h"

/* A zeroed one has no labels. */
struct cltape_extents {
    struct cltape_ranges ranges;
};

/* Labels the positions from `begin` up to, not including, `end`. A NULL label erases. */
void cltape_extents_set(struct cltape_extents *extents, uint64_t begin, uint64_t end,
                        const void *label);

/* Returns the label at a position, or NULL, and shortens `*run` to how far that stays so. */
const void *cltape_extents_get(const struct cltape_extents *extents, uint64_t position,
                               uint64_t *run);

void cltape_extents_clear(struct cltape_extents *extents);
