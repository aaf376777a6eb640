/* Where a block of rows and slices lies in linear memory. Widths are in bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct box {
    size_t origin[3];
    size_t row_pitch, slice_pitch;
};

/* Picks a place for `region` within `size` bytes, with gaps between rows and slices. All of its
 * widths are multiples of `unit`. */
struct box box_random(const size_t region[3], size_t size, size_t unit);
size_t box_offset(const struct box *box);
void box_copy(uint8_t *target, const struct box *to, const uint8_t *source, const struct box *from,
              const size_t region[3]);
/* Ends the program unless the two hold the same bytes. */
void box_verify(const uint8_t *actual, const struct box *at, const uint8_t *model,
                const struct box *from, const size_t region[3]);
/* Returns a hash of all bytes verified so far. */
uint64_t box_digest(void);
