#include "replayer/compare/wrong_elements.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BIT(name) (1U << CLTAPE_TELLTALE_##name)

/* One element with such a telltale is enough; the others need them all. */
static const unsigned shown_by_one = BIT(NEW_NANS) | BIT(NEW_INFINITIES);

static const struct cltape_tolerance usual;

/* Returns the absolute difference of real numbers, and that in steps of any others. */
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

/* Returns the relative error of real numbers, and that in steps of any others. */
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

static void note_first(struct cltape_difference *difference, const struct cltape_piece *piece,
                       size_t index)
{
    while (piece->expected[index] == piece->actual[index])
        index++;
    difference->object = piece->object;
    difference->is_data = true;
    difference->offset = piece->offset + index;
    difference->expected_byte = piece->expected[index];
    difference->actual_byte = piece->actual[index];
    g_strlcpy(difference->kernel, piece->writer->kernel, sizeof difference->kernel);
    g_snprintf(difference->message, sizeof difference->message,
               "%s differs at offset %" PRIu64 ": expected 0x%02x, got 0x%02x",
               piece->object ? cltape_object_label(piece->object).text : "the copy",
               difference->offset, difference->expected_byte, difference->actual_byte);
}

void cltape_wrong_elements_add(struct cltape_wrong_elements *wrong,
                               const struct cltape_piece *piece, const struct cltape_field *field,
                               double typical)
{
    const uint8_t *expected = piece->expected + field->index,
                  *actual = piece->actual + field->index;
    struct cltape_element_stats *stats = &wrong->difference.stats;
    double error = error_of(field->element, expected, actual, typical);
    wrong->largest_difference =
        fmax(wrong->largest_difference, difference_of(field->element, expected, actual));
    struct cltape_sample sample = {.element = field->element,
                                   .offset = piece->offset + field->index};
    memcpy(sample.expected, expected, cltape_elements[field->element].width);
    memcpy(sample.actual, actual, cltape_elements[field->element].width);
    if (stats->wrong < CLTAPE_MOST_SAMPLES)
        stats->first[stats->wrong] = sample;
    if (!stats->wrong++)
        note_first(&wrong->difference, piece, field->index);
    if (stats->wrong == 1 || error > stats->worst_error) {
        stats->worst_error = error;
        stats->worst = sample;
    }

    unsigned telltales = telltales_of(field->element, expected, actual, typical);
    wrong->seen |= telltales;
    wrong->missed |= ~telltales;
}

void cltape_wrong_elements_finish(struct cltape_wrong_elements *wrong,
                                  const struct cltape_scale *scale)
{
    struct cltape_element_stats *stats = &wrong->difference.stats;
    stats->elements = scale->elements;
    stats->telltales = wrong->seen & (shown_by_one | ~wrong->missed);
    /* A telltale is left out where another says more. */
    if (!scale->has_nonzero_bytes)
        stats->telltales = BIT(ALL_ZERO);
    if (stats->telltales & (BIT(OFF_BY_ONE) | BIT(ROUNDING) | BIT(WRONG_SIGN) | BIT(ZEROES)))
        stats->telltales &= ~BIT(ONE_BIT);
    if (stats->telltales & BIT(ROUNDING))
        stats->telltales &= ~BIT(AMPLIFIED);
}
