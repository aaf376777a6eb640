#include "replayer/compare/comparison.h"

#include "model/programs/code.h"
#include "replayer/compare/wrong_elements.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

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
    struct cltape_wrong_elements wrong;
    uint64_t fingerprint;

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
    static const struct cltape_tolerance usual;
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

void cltape_comparison_add_errors(struct cltape_comparison *comparison,
                                  const struct cltape_piece *piece)
{
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        add_to_fingerprint(comparison, piece, &field);
        if (may_be_wrong_integer(comparison, piece, &field))
            comparison->hidden_integer = cltape_piece_other_integer_type(piece);
        else
            comparison->has_sure_error = true;
        cltape_wrong_elements_add(&comparison->wrong, piece, &field,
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
                             comparison->wrong.difference.kernel) &&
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
    const struct cltape_element_stats *stats = &comparison->wrong.difference.stats;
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
    double most = comparison->wrong.largest_difference;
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
    if (!comparison->wrong.difference.stats.wrong)
        return;
    cltape_wrong_elements_finish(&comparison->wrong, &comparison->scale);
    outcome->verdict = CLTAPE_VERDICT_MISMATCH;
    outcome->difference = comparison->wrong.difference;
    g_autofree char *doubt = comparison->allows_rounding ? find_doubt(comparison, programs) : NULL;
    g_strlcpy(outcome->doubt, doubt ? doubt : "", sizeof outcome->doubt);
}
