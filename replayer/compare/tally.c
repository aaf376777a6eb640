#include "replayer/compare/tally.h"

#include <math.h>
#include <string.h>

#define BIT(name) (1U << CLTAPE_TELLTALE_##name)

/* One element with such a telltale is enough; the others need them all. */
static const unsigned contagious = BIT(NEW_NANS) | BIT(NEW_INFINITIES);

static const struct cltape_tolerance usual;

/* In steps, unless they are real numbers. */
static double difference_of(enum cltape_element element, const uint8_t *expected,
                            const uint8_t *actual)
{
    if (cltape_elements[element].type_class != CLTAPE_REAL)
        return (double)cltape_element_steps(element, expected, actual);
    return fabs(cltape_element_value(element, expected) - cltape_element_value(element, actual));
}

static unsigned telltales_of(enum cltape_element element, const uint8_t *expected,
                             const uint8_t *actual, double typical)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    double wanted = cltape_element_value(element, expected),
           found = cltape_element_value(element, actual);
    uint64_t bits = cltape_load(actual, type->width),
             flipped = bits ^ cltape_load(expected, type->width);
    bool is_real = type->type_class == CLTAPE_REAL;
    uint8_t poison[sizeof bits];
    memset(poison, CLTAPE_POISON, sizeof poison);
    unsigned telltales = bits ? 0 : BIT(ZEROES);
    telltales |= bits == cltape_load(poison, type->width) ? BIT(NOT_DELIVERED) : 0;
    telltales |= isnan(found) && !isnan(wanted) ? BIT(NEW_NANS) : 0;
    telltales |= isinf(found) && !isinf(wanted) ? BIT(NEW_INFINITIES) : 0;
    telltales |= found == -wanted && found != 0 ? BIT(WRONG_SIGN) : 0;
    telltales |= flipped & (flipped - 1) ? 0 : BIT(ONE_BIT);
    telltales |=
        type->type_class && !is_real && cltape_element_steps(element, expected, actual) == 1
            ? BIT(OFF_BY_ONE)
            : 0;
    telltales |= type->type_class >= CLTAPE_REAL &&
                         cltape_tolerance_allows(&usual, element, expected, actual, 0)
                     ? BIT(ROUNDING)
                     : 0;
    telltales |= type->type_class >= CLTAPE_REAL && difference_of(element, expected, actual) <=
                                                        cltape_usual_tolerance(element) * typical
                     ? BIT(AMPLIFIED)
                     : 0;
    return telltales;
}

/* Relative for real numbers, and in steps for the others. */
static double error_of(enum cltape_element element, const uint8_t *expected, const uint8_t *actual,
                       double typical)
{
    if (cltape_elements[element].type_class != CLTAPE_REAL)
        return (double)cltape_element_steps(element, expected, actual);
    double wanted = cltape_element_value(element, expected),
           found = cltape_element_value(element, actual);
    double error = fabs(wanted - found) / fmax(fmax(fabs(wanted), fabs(found)), typical);
    return isnan(error) && wanted != found && !(isnan(wanted) && isnan(found)) ? INFINITY
                                                                               : fmax(error, 0);
}

static bool looks_rounded_as(enum cltape_element element, const struct cltape_piece *piece,
                             size_t index, double typical)
{
    size_t width = cltape_elements[element].width, within = (piece->offset + index) % width;
    if (within > index || index - within + width > piece->size)
        return true;
    const uint8_t *expected = piece->expected + index - within,
                  *actual = piece->actual + index - within;
    /* Small integers would pass for subnormal numbers. Near 0, a float may be all rounding. */
    double wanted = cltape_element_value(element, expected),
           found = cltape_element_value(element, actual);
    bool is_small = fabs(wanted) < 1e-30 && fabs(found) < 1e-30 && fabs(wanted) != fabs(found);
    return !is_small && (fabs(wanted - found) <= cltape_usual_tolerance(element) * typical ||
                         cltape_tolerance_allows(&usual, element, expected, actual,
                                                 element == CLTAPE_HALF ? 0 : 1));
}

static void note_first(struct cltape_difference *details, const struct cltape_piece *piece,
                       size_t index)
{
    while (piece->expected[index] == piece->actual[index])
        index++;
    details->object = piece->object;
    details->is_data = true;
    details->offset = piece->offset + index;
    details->expected_byte = piece->expected[index];
    details->actual_byte = piece->actual[index];
    g_strlcpy(details->kernel, piece->writer->kernel, sizeof details->kernel);
}

static void weigh_other_types(struct cltape_tally *tally, const struct cltape_piece *piece,
                              const struct cltape_field *field)
{
    tally->other_types |= piece->writer->other_types;
    for (enum cltape_element real = CLTAPE_HALF; real <= CLTAPE_DOUBLE; real++)
        if (!(tally->unlike_rounding >> real & 1) &&
            (field->element == real || !cltape_piece_may_hold(piece, real) ||
             !looks_rounded_as(real, piece, field->index, tally->guessed_typical[real])))
            tally->unlike_rounding |= 1U << real;
}

void cltape_tally_add(struct cltape_tally *tally, const struct cltape_piece *piece,
                      const struct cltape_field *field, double typical)
{
    const uint8_t *expected = piece->expected + field->index,
                  *actual = piece->actual + field->index;
    struct cltape_element_stats *stats = &tally->details.stats;
    double error = error_of(field->element, expected, actual, typical);
    tally->largest_difference =
        fmax(tally->largest_difference, difference_of(field->element, expected, actual));
    struct cltape_sample sample = {.element = field->element,
                                   .offset = piece->offset + field->index};
    memcpy(sample.expected, expected, cltape_elements[field->element].width);
    memcpy(sample.actual, actual, cltape_elements[field->element].width);
    if (stats->wrong < CLTAPE_MOST_SAMPLES)
        stats->first[stats->wrong] = sample;
    if (!stats->wrong++)
        note_first(&tally->details, piece, field->index);
    if (stats->wrong == 1 || error > stats->worst_error) {
        stats->worst_error = error;
        stats->worst = sample;
    }

    unsigned telltales = telltales_of(field->element, expected, actual, typical);
    tally->seen |= telltales;
    tally->missed |= ~telltales;
    weigh_other_types(tally, piece, field);
}

void cltape_tally_finish(struct cltape_tally *tally, const struct cltape_scale *scale)
{
    struct cltape_element_stats *stats = &tally->details.stats;
    stats->elements = scale->elements;
    stats->telltales = tally->seen & (contagious | ~tally->missed);
    if (!scale->has_nonzero_bytes)
        stats->telltales = BIT(ALL_ZERO);
    if (stats->telltales & (BIT(OFF_BY_ONE) | BIT(ROUNDING) | BIT(WRONG_SIGN) | BIT(ZEROES)))
        stats->telltales &= ~BIT(ONE_BIT);
    if (stats->telltales & BIT(ROUNDING))
        stats->telltales &= ~BIT(AMPLIFIED);
}

bool cltape_tally_looks_rounded(const struct cltape_tally *tally, enum cltape_element real)
{
    return !(tally->unlike_rounding >> real & 1);
}
