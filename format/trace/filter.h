/* Filters make arrays of numbers compressible: each element is replaced by its difference from a
 * prediction, and then all first bytes are put together, all second bytes, and so on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Makes a filter's byte; 0 means no filter. Elements are 1 << `width_log` bytes wide. The
 * prediction is zero (order 0), the element `distance` places before (order 1), or a straight line
 * through the two elements at that distance and twice that (order 2). */
#define CLTAPE_FILTER(width_log, distance, order) ((width_log) | ((distance)-1) << 2 | (order) << 4)

bool cltape_filter_is_valid(unsigned filter);

/* `size` must be a multiple of 8. `from` and `to` must be aligned to 8 and must not overlap. */
void cltape_filter_apply(unsigned filter, const void *from, void *to, size_t size);
void cltape_filter_undo(unsigned filter, const void *from, void *to, size_t size);

/* Estimates the bits that a small sample needs after filtering. It must be aligned as above. */
uint64_t cltape_filter_estimate(unsigned filter, const void *sample, size_t size);
