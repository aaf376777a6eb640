#include "replayer/compare/comparison.h"

#include "replayer/compare/errors.h"
#include "replayer/result/measurement.h"

#include <math.h>
#include <string.h>

/* Rounding seldom tips a small integer or a half. An output may have one element in so many off by
 * one, and a single one if it has the least size. More must be measured. */
enum {
    ELEMENTS_PER_TIPPED = 4096,
    LEAST_ELEMENTS_FOR_TIPPED = 256,
};

struct cltape_comparison {
    struct cltape_comparison_rules rules;
    const uint8_t *explanations;
    size_t explained_size;

    /* The first pass finds these. */
    uint64_t elements, tipped_elements;
    bool has_nonzero_bytes; /* among those that are in doubt */

    uint64_t fingerprint;
    struct cltape_errors wrong, unjudged;
    char doubt[CLTAPE_REMARK_SIZE]; /* about the first unjudged element */
    const char *lack;               /* of the facts about some wrong element; or NULL */
    bool has_sure_error;            /* some wrong element has facts, or needs none */
    struct cltape_comparison_result result;
};

struct cltape_comparison *cltape_comparison_create(struct cltape_comparison_rules rules)
{
    struct cltape_comparison *comparison = g_new0(struct cltape_comparison, 1);
    comparison->rules = rules;
    if (rules.explanations)
        comparison->explanations =
            g_bytes_get_data(rules.explanations, &comparison->explained_size);
    return comparison;
}

static size_t width_of(const struct cltape_field *field)
{
    return cltape_elements[field->element].width;
}

static bool differs(const struct cltape_piece *piece, const struct cltape_field *field)
{
    for (size_t i = field->index, end = i + width_of(field); i < end; i++)
        if (piece->expected[i] != piece->actual[i])
            return true;
    return false;
}

static bool next_differing_field(const struct cltape_piece *piece, struct cltape_field *field)
{
    while (cltape_piece_next_field(piece, field)) {
        cltape_piece_skip_equal(piece, field);
        if (differs(piece, field))
            return true;
    }
    return false;
}

/* Returns those of a writer's freedoms that count here. One device rounds alike each time, unless
 * it adds in another order. A given tolerance takes the place of all that is known of rounding. */
static unsigned freedoms_of(const struct cltape_comparison *comparison,
                            const struct cltape_writer *writer)
{
    const unsigned about_rounding = CLTAPE_FREE_ROUNDING | CLTAPE_FREE_PRECISION |
                                    CLTAPE_FREE_UNINSPECTED | CLTAPE_FREE_UNVARIED;
    const struct cltape_tolerance *tolerance = comparison->rules.tolerance;
    if (tolerance->is_exact)
        return writer->freedoms & CLTAPE_FREE_IGNORED;
    bool is_left_to_tolerance = tolerance->is_given && *writer->shape != CLTAPE_UNTYPED;
    bool may_round = writer->freedoms & CLTAPE_REARRANGING ||
                     (comparison->rules.is_other_device && !is_left_to_tolerance);
    return writer->freedoms & (may_round ? ~0U : ~about_rounding);
}

/* A flag or a mask that flips between 0 and 1 is no rounded number. */
static bool is_tipped(const struct cltape_piece *piece, const struct cltape_field *field)
{
    const struct cltape_element_type *type = &cltape_elements[field->element];
    const uint8_t *expected = piece->expected + field->index,
                  *actual = piece->actual + field->index;
    bool is_small_number =
        type->type_class == CLTAPE_INTEGER && type->width <= sizeof(uint16_t) &&
        (cltape_load(expected, type->width) | cltape_load(actual, type->width)) > 1;
    return (is_small_number || type->type_class == CLTAPE_NORMALISED ||
            field->element == CLTAPE_HALF) &&
           cltape_element_steps(field->element, expected, actual) == 1;
}

static bool holds_only_floats(const struct cltape_piece *piece)
{
    const char *shape = piece->writer->shape;
    return !shape[strspn(shape, cltape_shape_of(CLTAPE_FLOAT))];
}

void cltape_comparison_count(struct cltape_comparison *comparison, const struct cltape_piece *piece)
{
    for (size_t i = 0; i < piece->size && !comparison->has_nonzero_bytes; i++)
        comparison->has_nonzero_bytes =
            (comparison->rules.doubts_expected ? piece->expected : piece->actual)[i];
    size_t shape_elements = 0;
    for (const char *member = piece->writer->shape; *member; member++)
        shape_elements += *member != CLTAPE_PADDING;
    /* No float counts as tipped, so all can be passed over like equal ones. */
    struct cltape_piece counted = *piece;
    counted.expected = holds_only_floats(piece) ? piece->actual : piece->expected;
    for (struct cltape_field field = {0}; cltape_piece_next_field(piece, &field);) {
        comparison->elements += cltape_piece_skip_equal(&counted, &field) * shape_elements +
                                (field.element != CLTAPE_PADDING);
        comparison->tipped_elements += differs(piece, &field) && is_tipped(piece, &field);
    }
}

/* No kernel is named for the colour of a fill, which is rounded once for all pixels. */
static bool may_be_tipped(const struct cltape_comparison *comparison,
                          const struct cltape_writer *writer)
{
    return !*writer->kernel ||
           (comparison->elements >= LEAST_ELEMENTS_FOR_TIPPED &&
            comparison->tipped_elements <= MAX(comparison->elements / ELEMENTS_PER_TIPPED, 1));
}

/* Drivers disagree on the bits of the constant NAN, and on the sign of fmax(0, -0). A NaN with any
 * other payload is somebody's data. */
static bool is_same_constant(enum cltape_element element, const uint8_t *expected,
                             const uint8_t *actual)
{
    size_t width = cltape_elements[element].width;
    uint8_t first = expected[0], second = actual[0];
    return cltape_elements[element].type_class == CLTAPE_REAL &&
           cltape_element_distance(element, expected, actual) == 0 &&
           (first == 0 || first == UINT8_MAX) && (second == 0 || second == UINT8_MAX) &&
           (width == sizeof(uint16_t) || (expected[1] == first && actual[1] == second));
}

/* Returns the explanation that holds without any measurement, if there is one. */
static enum cltape_explanation explain_by_limits(const struct cltape_comparison *comparison,
                                                 const struct cltape_piece *piece,
                                                 const struct cltape_field *field)
{
    const struct cltape_comparison_rules *rules = &comparison->rules;
    const uint8_t *expected = piece->expected + field->index,
                  *actual = piece->actual + field->index;
    unsigned freedoms = freedoms_of(comparison, piece->writer);
    if (freedoms & CLTAPE_FREE_IGNORED)
        return CLTAPE_IGNORED;
    if (rules->tolerance->is_exact || (rules->tolerance->untyped != field->element &&
                                       cltape_piece_may_hide_integer(piece, field)))
        return CLTAPE_UNEXPLAINED;
    if (rules->tolerance->is_given)
        return cltape_tolerance_allows(rules->tolerance, field->element, expected, actual)
                   ? CLTAPE_WITHIN_GIVEN_TOLERANCE
                   : CLTAPE_UNEXPLAINED;
    bool is_rounded = freedoms & (CLTAPE_FREE_ROUNDING | CLTAPE_FREE_PRECISION);
    if (is_rounded ? cltape_is_within_few_ulp(field->element, expected, actual, rules->may_flush)
                   : rules->is_other_device && is_same_constant(field->element, expected, actual))
        return CLTAPE_WITHIN_FEW_ULP;
    return is_rounded && may_be_tipped(comparison, piece->writer) && is_tipped(piece, field)
               ? CLTAPE_RARELY_OFF_BY_ONE
               : CLTAPE_UNEXPLAINED;
}

static bool is_measurable(const struct cltape_comparison *comparison,
                          const struct cltape_writer *writer)
{
    const unsigned obstacles = CLTAPE_FREE_UNINSPECTED | CLTAPE_FREE_UNVARIED | CLTAPE_FREE_IGNORED;
    unsigned freedoms = freedoms_of(comparison, writer);
    return freedoms & CLTAPE_MEASURABLE && !(freedoms & obstacles);
}

/* A kernel that stores a whole structure copies whatever was in its private padding. */
static bool is_free_padding(const struct cltape_comparison *comparison,
                            const struct cltape_piece *piece, const struct cltape_field *field)
{
    return field->element == CLTAPE_PADDING && !comparison->rules.tolerance->is_exact &&
           !piece->writer->other_types;
}

static bool is_tolerated(enum cltape_explanation explanation)
{
    return explanation && explanation < CLTAPE_UNDEFINED;
}

static enum cltape_explanation explain_by_measurement(const struct cltape_comparison *comparison,
                                                      const struct cltape_piece *piece,
                                                      const struct cltape_field *field)
{
    if (!is_measurable(comparison, piece->writer))
        return CLTAPE_UNEXPLAINED;
    uint64_t offset = piece->data_offset + field->index;
    if (offset >= comparison->explained_size)
        return comparison->rules.obstacle ? CLTAPE_UNMEASURED : CLTAPE_UNEXPLAINED;
    enum cltape_explanation measured = comparison->explanations[offset];
    unsigned freedoms = piece->writer->freedoms;
    if (measured == CLTAPE_MOVED_BY_ROUNDING && freedoms & CLTAPE_FREE_PRECISION)
        return CLTAPE_MOVED_BY_PRECISION;
    bool is_rearranged = measured == CLTAPE_MOVED_BY_ORDER;
    return is_rearranged && freedoms & CLTAPE_FREE_GROUP_SIZE ? CLTAPE_MOVED_BY_GROUPING : measured;
}

static enum cltape_explanation explain(const struct cltape_comparison *comparison,
                                       const struct cltape_piece *piece,
                                       const struct cltape_field *field)
{
    if (is_free_padding(comparison, piece, field))
        return CLTAPE_UNDEFINED;
    enum cltape_explanation by_limits = explain_by_limits(comparison, piece, field);
    if (by_limits)
        return by_limits;
    enum cltape_explanation measured = explain_by_measurement(comparison, piece, field);
    /* Without facts, the check for uninitialised memory may still explain it. */
    bool is_free =
        freedoms_of(comparison, piece->writer) & (CLTAPE_UNJUDGEABLE ^ CLTAPE_FREE_UNINSPECTED);
    return is_free && !is_tolerated(measured) ? CLTAPE_WRITER_IS_FREE : measured;
}

/* As a NaN, a negative integer would be no distance from any other. */
static enum cltape_element element_to_measure(const struct cltape_piece *piece,
                                              const struct cltape_field *field)
{
    static const enum cltape_element integers[] = {
        [CLTAPE_HALF] = CLTAPE_SHORT, [CLTAPE_FLOAT] = CLTAPE_INT, [CLTAPE_DOUBLE] = CLTAPE_LONG};
    return cltape_piece_may_hide_integer(piece, field) ? integers[field->element] : field->element;
}

/* Bytes of no known type are measured as words, which serves for floats as well as for integers. */
unsigned cltape_comparison_mark(const struct cltape_comparison *comparison,
                                const struct cltape_piece *piece, uint8_t *marks)
{
    if (!is_measurable(comparison, piece->writer))
        return 0;
    struct cltape_piece typed =
        *piece->writer->shape == CLTAPE_UNTYPED ? cltape_piece_as(piece, CLTAPE_INT) : *piece;
    unsigned freedoms = piece->writer->freedoms, all = 0;
    unsigned common = (freedoms & CLTAPE_REARRANGING ? CLTAPE_MARK_ORDER : 0) |
                      (freedoms & CLTAPE_FREE_ROUNDING ? CLTAPE_MARK_ROUNDING : 0);
    for (struct cltape_field field = {0}; cltape_piece_next_field(&typed, &field);) {
        if (is_free_padding(comparison, &typed, &field))
            continue;
        bool is_open = differs(&typed, &field) && !explain_by_limits(comparison, &typed, &field);
        marks[field.index] = (uint8_t)(element_to_measure(&typed, &field) | common |
                                       (is_open ? CLTAPE_MARK_OPEN : 0));
        all |= marks[field.index];
    }
    return all;
}

/* A fingerprint is the sum of these, so the order of the elements does not matter. */
static inline uint64_t mix(uint64_t bits, uint64_t offset)
{
    uint64_t product =
        (bits ^ (offset + 1) * UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xd6e8feb86659fd93);
    return (product ^ product >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static bool has_fingerprint(const struct cltape_comparison *comparison,
                            const struct cltape_piece *piece)
{
    return !(freedoms_of(comparison, piece->writer) & CLTAPE_FREE_ORDER);
}

static void add_to_fingerprint(struct cltape_comparison *comparison,
                               const struct cltape_piece *piece, const struct cltape_field *field)
{
    if (has_fingerprint(comparison, piece))
        comparison->fingerprint += mix(cltape_load(piece->actual + field->index, width_of(field)),
                                       piece->data_offset + field->index);
}

static void keep_if_worst(struct cltape_comparison *comparison, const struct cltape_piece *piece,
                          const struct cltape_field *field, enum cltape_explanation explanation)
{
    struct cltape_tolerated *worst = &comparison->result.worst_tolerated;
    struct cltape_sample sample = cltape_field_sample(piece, field);
    double error = cltape_sample_error(&sample);
    if (worst->explanation > CLTAPE_REORDERED && error <= worst->error)
        return;
    struct cltape_tolerated tolerated = {explanation, error, .object = piece->object,
                                         .sample = sample};
    g_strlcpy(tolerated.kernel, piece->writer->kernel, sizeof tolerated.kernel);
    cltape_tolerated_keep_worse(worst, &tolerated);
}

/* Returns the ULP by which explain_by_limits lets any normal float of the piece differ. */
static uint64_t ulps_allowed(const struct cltape_comparison *comparison,
                             const struct cltape_piece *piece)
{
    const struct cltape_tolerance *tolerance = comparison->rules.tolerance;
    unsigned freedoms = freedoms_of(comparison, piece->writer);
    if (tolerance->is_exact || freedoms & CLTAPE_FREE_IGNORED || !holds_only_floats(piece))
        return 0;
    if (tolerance->is_given)
        return tolerance->ulps;
    return freedoms & (CLTAPE_FREE_ROUNDING | CLTAPE_FREE_PRECISION) ? CLTAPE_FEW_ULP : 0;
}

/* On another device, most floats of an output may be a few ULP off. This shortcut excuses those in
 * a tenth of the general path's time, and returns their number. */
static uint64_t excuse_close_floats(struct cltape_comparison *comparison,
                                    struct cltape_piece *piece)
{
    uint64_t ulps = ulps_allowed(comparison, piece), count = 0, fingerprint = 0;
    struct cltape_field field = {0};
    while (ulps && cltape_piece_next_field(piece, &field) && field.element != CLTAPE_FLOAT)
        continue;
    enum cltape_explanation explanation = comparison->rules.tolerance->is_given
                                              ? CLTAPE_WITHIN_GIVEN_TOLERANCE
                                              : CLTAPE_WITHIN_FEW_ULP;
    const struct cltape_piece own = *piece; /* which no store to the bytes can change */
    double worst = 0;
    for (size_t at = field.index; ulps && at + sizeof(float) <= own.size; at += sizeof(float)) {
        union {
            uint32_t bits;
            float value;
        } expected = {(uint32_t)cltape_load(own.expected + at, sizeof(float))},
          actual = {(uint32_t)cltape_load(own.actual + at, sizeof(float))};
        uint32_t steps = MAX(expected.bits, actual.bits) - MIN(expected.bits, actual.bits);
        if (!steps || steps > ulps || !isnormal(expected.value) || !isnormal(actual.value) ||
            signbit(expected.value) != signbit(actual.value))
            continue;
        double wanted = fabsf(expected.value), found = fabsf(actual.value);
        if (fabs(wanted - found) > worst * MAX(wanted, found)) {
            worst = fabs(wanted - found) / MAX(wanted, found);
            keep_if_worst(comparison, piece, &(struct cltape_field){CLTAPE_FLOAT, .index = at},
                          explanation);
        }
        fingerprint += mix(actual.bits, own.data_offset + at);
        count++;
        memcpy(own.actual + at, &expected, sizeof expected);
    }
    comparison->fingerprint += has_fingerprint(comparison, piece) ? fingerprint : 0;
    return count;
}

static void add_error(const struct cltape_comparison *comparison, struct cltape_errors *errors,
                      const struct cltape_piece *piece, const struct cltape_field *field)
{
    struct cltape_piece swapped = *piece;
    swapped.expected = piece->actual;
    swapped.actual = (uint8_t *)piece->expected;
    cltape_errors_add(errors, comparison->rules.doubts_expected ? &swapped : piece, field);
}

static void note_unjudged(struct cltape_comparison *comparison, const struct cltape_piece *piece,
                          const struct cltape_field *field, enum cltape_explanation explanation)
{
    const char *detail = explanation == CLTAPE_UNMEASURED           ? comparison->rules.obstacle
                         : explanation == CLTAPE_MOVED_BY_UNDEFINED ? comparison->rules.unset_kernel
                                                                    : NULL;
    if (!*comparison->doubt)
        g_snprintf(comparison->doubt, sizeof comparison->doubt, "%s%s%s",
                   explanation == CLTAPE_WRITER_IS_FREE ? piece->writer->cause
                                                        : cltape_explanation_meaning(explanation),
                   detail ? ": " : "", detail ? detail : "");
    add_error(comparison, &comparison->unjudged, piece, field);
    comparison->result.has_open_elements |=
        explanation == CLTAPE_WRITER_IS_FREE && is_measurable(comparison, piece->writer);
}

struct cltape_excused cltape_comparison_excuse(struct cltape_comparison *comparison,
                                               struct cltape_piece *piece)
{
    struct cltape_excused excused = {.tolerated_elements = excuse_close_floats(comparison, piece)};
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        enum cltape_explanation explanation = explain(comparison, piece, &field);
        if (!explanation)
            continue;
        excused.undefined_bytes += explanation == CLTAPE_UNDEFINED ? width_of(&field) : 0;
        excused.tolerated_elements += is_tolerated(explanation);
        comparison->result.has_unset |=
            explanation == CLTAPE_UNDEFINED && field.element != CLTAPE_PADDING;
        comparison->result.has_ignored |= explanation == CLTAPE_IGNORED;
        if (is_tolerated(explanation)) {
            add_to_fingerprint(comparison, piece, &field);
            keep_if_worst(comparison, piece, &field, explanation);
        } else if (explanation > CLTAPE_IGNORED) {
            note_unjudged(comparison, piece, &field, explanation);
        }
        memcpy(piece->actual + field.index, piece->expected + field.index, width_of(&field));
    }
    return excused;
}

uint64_t cltape_comparison_count_tolerated(const struct cltape_comparison *comparison,
                                           const struct cltape_piece *piece)
{
    uint64_t count = 0;
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);)
        count += is_tolerated(explain(comparison, piece, &field));
    return count;
}

void cltape_comparison_add_errors(struct cltape_comparison *comparison,
                                  const struct cltape_piece *piece)
{
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        add_to_fingerprint(comparison, piece, &field);
        add_error(comparison, &comparison->wrong, piece, &field);
        if (freedoms_of(comparison, piece->writer) & CLTAPE_FREE_UNINSPECTED)
            comparison->lack = piece->writer->cause;
        else
            comparison->has_sure_error = true;
        comparison->result.has_open_elements |= is_measurable(comparison, piece->writer);
    }
}

const struct cltape_comparison_result *
cltape_comparison_finish(struct cltape_comparison *comparison)
{
    struct cltape_comparison_result *result = &comparison->result;
    bool is_all_zero = !comparison->has_nonzero_bytes;
    result->wrong = cltape_errors_finish(&comparison->wrong, comparison->elements, is_all_zero);
    result->wrong.fingerprint = comparison->fingerprint;
    if (comparison->lack && !comparison->has_sure_error)
        g_strlcpy(result->wrong.doubt, comparison->lack, sizeof result->wrong.doubt);
    result->unjudged =
        cltape_errors_finish(&comparison->unjudged, comparison->elements, is_all_zero);
    g_strlcpy(result->unjudged.doubt, comparison->doubt, sizeof result->unjudged.doubt);
    return result;
}
