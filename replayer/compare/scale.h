/* The typical size of an output's numbers.
 *
 * When large numbers cancel, the small result still carries their rounding error. So an element is
 * also judged by the size of the others, but only if some of those show rounding too. */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/compare/tolerance.h"

enum {
    CLTAPE_SCALE_MEMBERS = 16, /* the members of a structure or vector each have their own size */
    CLTAPE_SCALE_EXPONENTS = 256,
};

/* Zero it, add every piece of the output, and then finish it. */
struct cltape_scale {
    uint64_t elements;
    bool has_nonzero_bytes; /* among the actual ones */
    bool shows_rounding;    /* some number differs, but within the tolerance */
    double typical[CLTAPE_SCALE_MEMBERS];
    uint64_t exponents[CLTAPE_SCALE_MEMBERS][CLTAPE_SCALE_EXPONENTS]; /* how many have each */
};

void cltape_scale_add(struct cltape_scale *scale, const struct cltape_piece *piece,
                      const struct cltape_tolerance *tolerance);
void cltape_scale_finish(struct cltape_scale *scale);

/* Returns the typical size of a field's member, as cltape_tolerance_allows takes it: the upper
 * quartile of the recorded numbers, or 0 if the output shows no rounding. */
static inline double cltape_scale_typical(const struct cltape_scale *scale,
                                          const struct cltape_field *field)
{
    return scale->typical[field->member % CLTAPE_SCALE_MEMBERS];
}
