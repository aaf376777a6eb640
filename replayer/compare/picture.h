/* Turns an image's pixels, of any OpenCL format, into a PNG file with 8 bits a channel. */
#pragma once

#include "format/call/layout.h"

#include <glib.h>

struct cltape_picture {
    const struct cltape_memory *image; /* gives the format */
    uint64_t width, height;            /* slices and layers lie one below the other */
    const uint8_t *pixels;             /* packed */
};

/* Returns RGBA pixels; free them. Real numbers are shown from 0 to 1, and integers from 0 to the
 * greatest in the picture. */
uint8_t *cltape_picture_decode(const struct cltape_picture *picture);

/* Returns the width in pixels of the part of an image that a layout covers. The layout of a whole
 * object is one long row, so the image's own width is the limit. */
static inline uint64_t cltape_picture_width(const struct cltape_memory *image,
                                            const struct cltape_layout *layout)
{
    return MIN(layout->row_size / image->element_size, image->extent[0]);
}

/* These return a PNG file, or NULL if the picture is too large. The second prefers speed to size.
 */
GBytes *cltape_png_encode(const uint8_t *rgba, uint64_t width, uint64_t height);
GBytes *cltape_picture_encode(const struct cltape_picture *picture);
