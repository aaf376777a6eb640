/* A first look at a whole output that differs: how large its numbers are, and whether it shows
 * rounding. */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/compare/tolerance.h"

enum {
    CLTAPE_SCALE_LANES = 16, /* the members of a structure or vector each have their own size */
    CLTAPE_SCALE_EXPONENTS = 256,
};

/* Zero it, add every piece, and then finish it. */
struct cltape_scale {
    uint64_t elements;
    bool has_nonzero_bytes, shows_rounding;
    double typical[CLTAPE_SCALE_LANES]; /* as cltape_tolerance_allows takes it */

    uint64_t exponents[CLTAPE_SCALE_LANES][CLTAPE_SCALE_EXPONENTS];
};

void cltape_scale_add(struct cltape_scale *scale, const struct cltape_piece *piece,
                      const struct cltape_tolerance *tolerance);
void cltape_scale_finish(struct cltape_scale *scale);

static inline double cltape_scale_typical(const struct cltape_scale *scale,
                                          const struct cltape_field *field)
{
    return scale->typical[field->rank % CLTAPE_SCALE_LANES];
}
