#include "replayer/compare/comparison.h"

#include "model/programs/code.h"
#include "replayer/compare/scale.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#define BIT(name) (1U << CLTAPE_TELLTALE_##name)

/* One element with such a telltale is enough; the others need them all. */
static const unsigned shown_by_one = BIT(NEW_NANS) | BIT(NEW_INFINITIES);

static const struct cltape_tolerance usual;

enum {
    GUESS_COUNT = 3
};

/* A real type that bytes of no sure type may have. */
struct guess {
    enum cltape_element element;
    bool is_ruled_out;         /* some error is no rounding of such numbers */
    struct cltape_scale scale; /* of the bytes that may hold them */
};

struct cltape_comparison {
    const struct cltape_tolerance *tolerance;
    bool allows_rounding;
    struct cltape_scale scale;
    uint64_t fingerprint;

    /* These sum up the wrong elements. */
    struct cltape_difference difference;
    double largest_difference; /* absolute for real numbers, and otherwise in steps */
    unsigned seen, missed;     /* the telltales that some element has, and that some lacks */

    /* These tell whether the errors may come only from taking bytes for the wrong type. */
    struct guess guesses[GUESS_COUNT];  /* the likeliest first */
    unsigned other_types;               /* that the writers of wrong elements may have written */
    enum cltape_element hidden_integer; /* a type as which some field would be wrong */
    bool has_sure_error;                /* some field is wrong as its own type too */
};

struct cltape_comparison *cltape_comparison_create(const struct cltape_tolerance *tolerance,
                                                   bool may_round)
{
    struct cltape_comparison *comparison = g_new0(struct cltape_comparison, 1);
    comparison->tolerance = tolerance;
    comparison->allows_rounding = may_round && !tolerance->is_exact;
    comparison->guesses[0].element = CLTAPE_FLOAT;
    comparison->guesses[1].element = CLTAPE_DOUBLE;
    comparison->guesses[2].element = CLTAPE_HALF;
    return comparison;
}

/* The guess of halves gets no typical size, and so is judged more strictly. */
void cltape_comparison_measure(struct cltape_comparison *comparison,
                               const struct cltape_piece *piece)
{
    cltape_scale_add(&comparison->scale, piece, comparison->tolerance);
    for (size_t i = 0; i < GUESS_COUNT; i++) {
        struct guess *guess = &comparison->guesses[i];
        if (guess->element == CLTAPE_HALF || !cltape_piece_may_hold(piece, guess->element))
            continue;
        struct cltape_piece guessed = cltape_piece_as(piece, guess->element);
        cltape_scale_add(&guess->scale, &guessed, comparison->tolerance);
    }
}

void cltape_comparison_end_measuring(struct cltape_comparison *comparison)
{
    cltape_scale_finish(&comparison->scale);
    for (size_t i = 0; i < GUESS_COUNT; i++)
        cltape_scale_finish(&comparison->guesses[i].scale);
}

static size_t width_of(const struct cltape_field *field)
{
    return cltape_elements[field->element].width;
}

static bool next_differing_field(const struct cltape_piece *piece, struct cltape_field *field)
{
    while (cltape_piece_next_field(piece, field))
        if (memcmp(piece->expected + field->index, piece->actual + field->index, width_of(field)) !=
            0)
            return true;
    return false;
}

static void add_to_fingerprint(struct cltape_comparison *comparison,
                               const struct cltape_piece *piece, const struct cltape_field *field)
{
    comparison->fingerprint += XXH3_64bits_withSeed(piece->actual + field->index, width_of(field),
                                                    piece->data_offset + field->index);
}

static bool is_within_tolerance(const struct cltape_comparison *comparison,
                                const struct cltape_piece *piece, const struct cltape_field *field)
{
    return cltape_tolerance_allows(comparison->tolerance, field->element,
                                   piece->expected + field->index, piece->actual + field->index,
                                   cltape_scale_typical(&comparison->scale, field));
}

/* Whether the field would pass, were it not that it may be an integer. */
static bool may_be_wrong_integer(const struct cltape_comparison *comparison,
                                 const struct cltape_piece *piece, const struct cltape_field *field)
{
    return comparison->tolerance->untyped != field->element &&
           cltape_piece_may_hide_integer(piece, field) &&
           is_within_tolerance(comparison, piece, field);
}

/* A kernel that stores a whole structure copies whatever was in its private padding. */
static uint64_t excuse_padding(const struct cltape_comparison *comparison,
                               struct cltape_piece *piece)
{
    if (comparison->tolerance->is_exact || piece->writer->other_types ||
        !strchr(piece->writer->shape, CLTAPE_PADDING))
        return 0;
    uint64_t count = 0;
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        if (field.element != CLTAPE_PADDING)
            continue;
        piece->actual[field.index] = piece->expected[field.index];
        count++;
    }
    return count;
}

static bool next_rounded_field(const struct cltape_comparison *comparison,
                               const struct cltape_piece *piece, struct cltape_field *field)
{
    if (!comparison->allows_rounding || piece->writer == CLTAPE_HOST_WRITER)
        return false;
    while (next_differing_field(piece, field))
        if (is_within_tolerance(comparison, piece, field) &&
            !may_be_wrong_integer(comparison, piece, field))
            return true;
    return false;
}

uint64_t cltape_comparison_count_rounded(const struct cltape_comparison *comparison,
                                         const struct cltape_piece *piece)
{
    uint64_t count = 0;
    for (struct cltape_field field = {0}; next_rounded_field(comparison, piece, &field);)
        count += field.element != CLTAPE_PADDING;
    return count;
}

static uint64_t excuse_rounding(struct cltape_comparison *comparison, struct cltape_piece *piece)
{
    uint64_t count = 0;
    for (struct cltape_field field = {0}; next_rounded_field(comparison, piece, &field);) {
        if (field.element != CLTAPE_PADDING) {
            add_to_fingerprint(comparison, piece, &field);
            count++;
        }
        memcpy(piece->actual + field.index, piece->expected + field.index, width_of(&field));
    }
    return count;
}

struct cltape_excused cltape_comparison_excuse(struct cltape_comparison *comparison,
                                               struct cltape_piece *piece)
{
    uint64_t padding_bytes = excuse_padding(comparison, piece);
    return (struct cltape_excused){excuse_rounding(comparison, piece), padding_bytes};
}

/* Whether the number of the guessed type that has the byte at `index` differs only by rounding. */
static bool looks_rounded(const struct guess *guess, const struct cltape_piece *piece, size_t index)
{
    enum cltape_element element = guess->element;
    size_t width = cltape_elements[element].width, within = (piece->offset + index) % width;
    if (within > index || index - within + width > piece->size)
        return true;
    const uint8_t *expected = piece->expected + index - within,
                  *actual = piece->actual + index - within;
    /* Small integers would pass for subnormal numbers. Near 0, a float may be all rounding. */
    double wanted = cltape_element_value(element, expected),
           found = cltape_element_value(element, actual), typical = guess->scale.typical[0];
    bool is_small = fabs(wanted) < 1e-30 && fabs(found) < 1e-30 && fabs(wanted) != fabs(found);
    return !is_small && (fabs(wanted - found) <= cltape_usual_tolerance(element) * typical ||
                         cltape_tolerance_allows(&usual, element, expected, actual,
                                                 element == CLTAPE_HALF ? 0 : 1));
}

static void check_guesses(struct cltape_comparison *comparison, const struct cltape_piece *piece,
                          const struct cltape_field *field)
{
    comparison->other_types |= piece->writer->other_types;
    for (size_t i = 0; i < GUESS_COUNT; i++) {
        struct guess *guess = &comparison->guesses[i];
        guess->is_ruled_out = guess->is_ruled_out || field->element == guess->element ||
                              !cltape_piece_may_hold(piece, guess->element) ||
                              !looks_rounded(guess, piece, field->index);
    }
}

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

static void add_wrong_element(struct cltape_comparison *comparison,
                              const struct cltape_piece *piece, const struct cltape_field *field,
                              double typical)
{
    const uint8_t *expected = piece->expected + field->index,
                  *actual = piece->actual + field->index;
    struct cltape_element_stats *stats = &comparison->difference.stats;
    double error = error_of(field->element, expected, actual, typical);
    comparison->largest_difference =
        fmax(comparison->largest_difference, difference_of(field->element, expected, actual));
    struct cltape_sample sample = {.element = field->element,
                                   .offset = piece->offset + field->index};
    memcpy(sample.expected, expected, cltape_elements[field->element].width);
    memcpy(sample.actual, actual, cltape_elements[field->element].width);
    if (stats->wrong < CLTAPE_MOST_SAMPLES)
        stats->first[stats->wrong] = sample;
    if (!stats->wrong++)
        note_first(&comparison->difference, piece, field->index);
    if (stats->wrong == 1 || error > stats->worst_error) {
        stats->worst_error = error;
        stats->worst = sample;
    }

    unsigned telltales = telltales_of(field->element, expected, actual, typical);
    comparison->seen |= telltales;
    comparison->missed |= ~telltales;
}

static void sum_up_telltales(struct cltape_comparison *comparison)
{
    struct cltape_element_stats *stats = &comparison->difference.stats;
    stats->elements = comparison->scale.elements;
    stats->telltales = comparison->seen & (shown_by_one | ~comparison->missed);
    /* A telltale is left out where another says more. */
    if (!comparison->scale.has_nonzero_bytes)
        stats->telltales = BIT(ALL_ZERO);
    if (stats->telltales & (BIT(OFF_BY_ONE) | BIT(ROUNDING) | BIT(WRONG_SIGN) | BIT(ZEROES)))
        stats->telltales &= ~BIT(ONE_BIT);
    if (stats->telltales & BIT(ROUNDING))
        stats->telltales &= ~BIT(AMPLIFIED);
}

void cltape_comparison_add_errors(struct cltape_comparison *comparison,
                                  const struct cltape_piece *piece)
{
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        add_to_fingerprint(comparison, piece, &field);
        if (may_be_wrong_integer(comparison, piece, &field))
            comparison->hidden_integer = cltape_piece_other_integer_type(piece);
        else
            comparison->has_sure_error = true;
        add_wrong_element(comparison, piece, &field,
                          cltape_scale_typical(&comparison->scale, &field));
        check_guesses(comparison, piece, &field);
    }
}

static bool kernel_may_use(const struct cltape_comparison *comparison,
                           const struct cltape_program_table *table, enum cltape_element element)
{
    g_autoptr(GPtrArray) programs = cltape_program_table_list(table);
    for (guint i = 0; i < programs->len; i++)
        if (comparison->other_types >> element & 1 ||
            (g_strv_contains(cltape_program_kernels(programs->pdata[i]),
                             comparison->difference.kernel) &&
             cltape_code_may_mention(programs->pdata[i], cltape_elements[element].name)))
            return true;
    return false;
}

/* Returns the name of a type as which untyped bytes differ only by rounding, or NULL. */
static const char *guess_type(const struct cltape_comparison *comparison,
                              const struct cltape_program_table *programs)
{
    for (size_t i = 0; !comparison->tolerance->untyped && i < GUESS_COUNT; i++) {
        const struct guess *guess = &comparison->guesses[i];
        if (!guess->is_ruled_out && kernel_may_use(comparison, programs, guess->element))
            return cltape_elements[guess->element].name;
    }
    return NULL;
}

/* Returns why the errors may be rounding all the same, or NULL. Free it. */
static char *find_doubt(const struct cltape_comparison *comparison,
                        const struct cltape_program_table *programs)
{
    const struct cltape_element_stats *stats = &comparison->difference.stats;
    const struct cltape_element_type *worst = &cltape_elements[stats->worst.element];
    const char *guessed = guess_type(comparison, programs);
    if (guessed)
        return g_strdup_printf("the bytes have no known type, and as %s they differ only by "
                               "rounding; --untyped-as %s compares them so",
                               guessed, guessed);
    if (!comparison->has_sure_error)
        return g_strdup_printf("the bytes pass as %s, but may hold integers; --untyped-as %s or "
                               "--untyped-as %s decides it",
                               worst->name, worst->name,
                               cltape_elements[comparison->hidden_integer].name);
    if (comparison->tolerance->is_given || !(stats->telltales >> CLTAPE_TELLTALE_AMPLIFIED & 1))
        return NULL;
    double most = comparison->largest_difference;
    g_autofree char *limit = worst->type_class == CLTAPE_REAL
                                 ? g_strdup_printf("1e-3,abs=%.0e", 2 * most)
                                 : g_strdup_printf("%.0fulp", most);
    return g_strdup_printf("the output shows rounding, which kernels can amplify, and no element "
                           "is off by more than %.2g; decide with --tolerance, such as %s",
                           most, limit);
}

void cltape_comparison_finish(struct cltape_comparison *comparison,
                              const struct cltape_program_table *programs,
                              struct cltape_outcome *outcome)
{
    *outcome =
        (struct cltape_outcome){CLTAPE_VERDICT_MATCH, .fingerprint = comparison->fingerprint};
    if (!comparison->difference.stats.wrong)
        return;
    sum_up_telltales(comparison);
    outcome->verdict = CLTAPE_VERDICT_MISMATCH;
    outcome->difference = comparison->difference;
    g_autofree char *doubt = comparison->allows_rounding ? find_doubt(comparison, programs) : NULL;
    g_strlcpy(outcome->doubt, doubt ? doubt : "", sizeof outcome->doubt);
}
