#include "replayer/compare/errors.h"

#include "replayer/compare/tolerance.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BIT(name) (1U << CLTAPE_TELLTALE_##name)

/* One element with such a telltale is enough; the others need them all. */
static const unsigned shown_by_one = BIT(NEW_NANS) | BIT(NEW_INFINITIES);

struct cltape_sample cltape_field_sample(const struct cltape_piece *piece,
                                         const struct cltape_field *field)
{
    struct cltape_sample sample = {.element = field->element,
                                   .offset = piece->offset + field->index};
    size_t width = cltape_elements[field->element].width;
    uint64_t expected = cltape_load(piece->expected + field->index, width),
             actual = cltape_load(piece->actual + field->index, width);
    memcpy(sample.expected, &expected, sizeof expected);
    memcpy(sample.actual, &actual, sizeof actual);
    return sample;
}

double cltape_sample_error(const struct cltape_sample *sample)
{
    enum cltape_element element = sample->element;
    double distance = cltape_element_distance(element, sample->expected, sample->actual);
    if (cltape_elements[element].type_class != CLTAPE_REAL || distance == 0 || isinf(distance))
        return distance;
    return distance / fmax(fabs(cltape_element_value(element, sample->expected)),
                           fabs(cltape_element_value(element, sample->actual)));
}

static unsigned telltales_of(const struct cltape_sample *sample, bool is_rounded)
{
    enum cltape_element element = sample->element;
    const uint8_t *expected = sample->expected, *actual = sample->actual;
    const struct cltape_element_type *type = &cltape_elements[element];
    double wanted = cltape_element_value(element, expected),
           found = cltape_element_value(element, actual);
    uint64_t bits = cltape_load(actual, type->width),
             flipped = bits ^ cltape_load(expected, type->width);
    uint8_t poison[sizeof bits];
    memset(poison, CLTAPE_POISON, sizeof poison);
    unsigned telltales = bits ? 0 : BIT(ZEROES);
    telltales |= bits == cltape_load(poison, type->width) ? BIT(NOT_DELIVERED) : 0;
    telltales |= isnan(found) && !isnan(wanted) ? BIT(NEW_NANS) : 0;
    telltales |= isinf(found) && !isinf(wanted) ? BIT(NEW_INFINITIES) : 0;
    telltales |= found == -wanted && found != 0 ? BIT(WRONG_SIGN) : 0;
    telltales |= flipped & (flipped - 1) ? 0 : BIT(ONE_BIT);
    if (type->type_class && type->type_class != CLTAPE_REAL &&
        cltape_element_steps(element, expected, actual) == 1)
        telltales |= BIT(OFF_BY_ONE);
    if (is_rounded && cltape_is_within_few_ulp(element, expected, actual, false))
        telltales |= BIT(ROUNDING);
    return telltales;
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

void cltape_errors_add(struct cltape_errors *errors, const struct cltape_piece *piece,
                       const struct cltape_field *field)
{
    struct cltape_element_stats *stats = &errors->difference.stats;
    struct cltape_sample sample = cltape_field_sample(piece, field);
    double error = cltape_sample_error(&sample);
    if (stats->wrong < CLTAPE_MOST_SAMPLES)
        stats->first[stats->wrong] = sample;
    if (!stats->wrong++)
        note_first(&errors->difference, piece, field->index);
    if (stats->wrong == 1 || error > stats->worst_error) {
        stats->worst_error = error;
        stats->worst = sample;
    }
    unsigned telltales = telltales_of(&sample, piece->writer->freedoms & CLTAPE_FREE_ROUNDING);
    errors->seen |= telltales;
    errors->missed |= ~telltales;
}

struct cltape_outcome cltape_errors_finish(const struct cltape_errors *errors, uint64_t elements,
                                           bool is_all_zero)
{
    if (!errors->difference.stats.wrong)
        return (struct cltape_outcome){.verdict = CLTAPE_VERDICT_MATCH};
    struct cltape_outcome outcome = {CLTAPE_VERDICT_MISMATCH, .difference = errors->difference};
    struct cltape_element_stats *stats = &outcome.difference.stats;
    stats->elements = elements;
    /* A telltale is left out where another says more. */
    stats->telltales =
        is_all_zero ? BIT(ALL_ZERO) : errors->seen & (shown_by_one | ~errors->missed);
    if (stats->telltales & (BIT(OFF_BY_ONE) | BIT(ROUNDING) | BIT(WRONG_SIGN) | BIT(ZEROES)))
        stats->telltales &= ~BIT(ONE_BIT);
    return outcome;
}
