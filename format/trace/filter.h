/* Filters make arrays of numbers compressible: each element is replaced by its difference from a
 * prediction, and then all first bytes are put together, all second bytes, and so on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A filter is one byte; 0 is none. The width is 1 << `width_log`. The prediction is zero (order 0),
 * the element `distance` before (1), or goes on in a straight line from there (2). */
#define CLTAPE_FILTER(width_log, distance, order) ((width_log) | ((distance)-1) << 2 | (order) << 4)

bool cltape_filter_is_valid(unsigned filter);

/* `size` is a multiple of 8, and the two places are aligned to 8 and do not overlap. */
void cltape_filter_apply(unsigned filter, const void *from, void *to, size_t size);
void cltape_filter_undo(unsigned filter, const void *from, void *to, size_t size);

/* Roughly, the bits that the differences in a small sample need. The sample is as above. */
uint64_t cltape_filter_estimate(unsigned filter, const void *sample, size_t size);
