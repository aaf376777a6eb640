/* An image's pixels as a PNG file with 8 bits a channel. */
#pragma once

#include "format/base/error.h"
#include "format/call/layout.h"

struct cltape_picture {
    const struct cltape_memory *image; /* gives the format */
    uint64_t width, height;            /* slices and layers lie one below the other */
    const uint8_t *pixels;             /* packed */
};

/* Real numbers are shown from 0 to 1, and integers from 0 to the greatest that there is. */
bool cltape_picture_save(const struct cltape_picture *picture, const char *path,
                         struct cltape_error *error);
