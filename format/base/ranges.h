/* An interval tree. Ranges may overlap, and are embedded in the structures that they describe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLTAPE_CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

struct cltape_range {
    uint64_t begin, end; /* set before inserting; `end` is exclusive */
    uint64_t subtree_end;
    struct cltape_range *children[2];
};

/* A zeroed tree is empty. */
struct cltape_ranges {
    struct cltape_range *root;
};

void cltape_ranges_insert(struct cltape_ranges *ranges, struct cltape_range *range);
void cltape_ranges_remove(struct cltape_ranges *ranges, struct cltape_range *range);

/* Returns the lowest range that overlaps [begin, end) and comes after `previous`, or NULL. Pass
 * NULL to get the first. `previous` may have been removed since it was returned. */
struct cltape_range *cltape_ranges_next(const struct cltape_ranges *ranges, uint64_t begin,
                                        uint64_t end, const struct cltape_range *previous);

static inline struct cltape_range *cltape_ranges_at(const struct cltape_ranges *ranges,
                                                    uint64_t position)
{
    return cltape_ranges_next(ranges, position, position + 1, NULL);
}

#define CLTAPE_FOR_EACH_OVERLAP(range, ranges, begin, end)                                      \
    for (struct cltape_range * (range) = cltape_ranges_next(ranges, begin, end, NULL); (range); \
         (range) = cltape_ranges_next(ranges, begin, end, range))
