#include "replayer/compare/scale.h"

#include <glib.h>
#include <math.h>

enum {
    BIAS = CLTAPE_SCALE_EXPONENTS / 2
};

void cltape_scale_add(struct cltape_scale *scale, const struct cltape_piece *piece,
                      const struct cltape_tolerance *tolerance)
{
    for (size_t i = 0; i < piece->size && !scale->has_nonzero_bytes; i++)
        scale->has_nonzero_bytes = piece->actual[i];
    for (struct cltape_field field = {0}; cltape_piece_next_field(piece, &field);) {
        scale->elements += field.element != CLTAPE_PADDING;
        enum cltape_type_class type_class = cltape_elements[field.element].type_class;
        if (type_class != CLTAPE_REAL && type_class != CLTAPE_NORMALISED)
            continue;
        const uint8_t *expected = piece->expected + field.index,
                      *actual = piece->actual + field.index;
        double value = cltape_element_value(field.element, expected);
        double size =
            type_class == CLTAPE_REAL ? value : cltape_element_full_scale(field.element) + 1;
        if (!isnormal(size))
            continue;
        scale->exponents[field.member % CLTAPE_SCALE_MEMBERS]
                        [CLAMP(ilogb(size) + BIAS, 0, 2 * BIAS - 1)]++;
        if (!scale->shows_rounding && value != cltape_element_value(field.element, actual))
            scale->shows_rounding =
                cltape_tolerance_allows(tolerance, field.element, expected, actual, 0);
    }
}

/* Returns the upper quartile of the numbers that are not 0, rounded down to a power of two. */
static double upper_quartile(const uint64_t *exponents)
{
    uint64_t count = 0, below = 0;
    for (int i = 0; i < CLTAPE_SCALE_EXPONENTS; i++)
        count += exponents[i];
    int exponent = 0;
    while ((below += exponents[exponent]) < count - count / 4)
        exponent++;
    return exponent ? ldexp(1, exponent - BIAS) : 0;
}

void cltape_scale_finish(struct cltape_scale *scale)
{
    for (size_t member = 0; scale->shows_rounding && member < CLTAPE_SCALE_MEMBERS; member++)
        scale->typical[member] = upper_quartile(scale->exponents[member]);
}
