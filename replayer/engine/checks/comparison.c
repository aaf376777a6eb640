#include "replayer/engine/checks/comparison.h"

#include "model/programs/code.h"
#include "replayer/engine/checks/uninitialised.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* The typical size of the bytes that may be such numbers. */
static double guess_typical(struct cltape_spans walk, enum cltape_element real)
{
    g_autofree struct cltape_scale *scale = g_new0(struct cltape_scale, 1);
    uint8_t expected[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {.expected = expected}; cltape_spans_next(&walk, &piece);) {
        if (!piece.writer || !cltape_piece_may_hold(&piece, real) ||
            !cltape_spans_load(&walk, expected, piece.size))
            continue;
        struct cltape_piece guess = cltape_piece_as(&piece, real);
        cltape_scale_add(scale, &guess, &walk.engine->options->tolerance);
    }
    cltape_scale_finish(scale);
    return cltape_scale_typical(scale, &(struct cltape_field){.element = real});
}

struct cltape_comparison *cltape_comparison_begin(struct cltape_spans walk, struct cltape_site site)
{
    struct cltape_comparison *comparison = g_new0(struct cltape_comparison, 1);
    comparison->engine = walk.engine;
    comparison->site = site;
    for (enum cltape_element real = CLTAPE_FLOAT; real <= CLTAPE_DOUBLE; real++)
        comparison->tally.guessed_typical[real] = guess_typical(walk, real);
    uint8_t expected[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {.expected = expected}; cltape_spans_next(&walk, &piece);)
        if (piece.writer && cltape_spans_load(&walk, expected, piece.size))
            cltape_scale_add(&comparison->scale, &piece, &walk.engine->options->tolerance);
    cltape_scale_finish(&comparison->scale);
    return comparison;
}

/* Gives pointers to allocations the values that they had when recorded. */
static void restore_pointers(const struct cltape_addresses *addresses, struct cltape_piece *piece)
{
    const size_t width = sizeof(uint64_t);
    if (!addresses->allocations.root && !addresses->freed.root)
        return;
    for (int alignment = 0; alignment < cltape_piece_alignments(piece); alignment++) {
        for (size_t at = cltape_piece_first_pointer(piece, alignment); at + width <= piece->size;
             at += width) {
            uint64_t expected = cltape_load(piece->expected + at, width);
            uint64_t actual = cltape_load(piece->actual + at, width);
            if (expected != actual)
                cltape_store(piece->actual + at, width,
                             cltape_addresses_as_recorded(addresses, expected, actual));
        }
    }
}

static bool next_differing_field(const struct cltape_piece *piece, struct cltape_field *field)
{
    while (cltape_piece_next_field(piece, field))
        if (memcmp(piece->expected + field->index, piece->actual + field->index,
                   cltape_elements[field->element].width) != 0)
            return true;
    return false;
}

static void add_to_fingerprint(struct cltape_engine *engine, const struct cltape_piece *piece,
                               const struct cltape_field *field)
{
    engine->findings->fingerprint +=
        XXH3_64bits_withSeed(piece->actual + field->index, cltape_elements[field->element].width,
                             piece->data_offset + field->index);
}

static bool is_tolerant(const struct cltape_engine *engine)
{
    return engine->is_tolerant && !engine->options->tolerance.is_exact;
}

static bool is_rounding(const struct cltape_comparison *comparison,
                        const struct cltape_piece *piece, const struct cltape_field *field)
{
    return cltape_tolerance_allows(&comparison->engine->options->tolerance, field->element,
                                   piece->expected + field->index, piece->actual + field->index,
                                   cltape_scale_typical(&comparison->scale, field));
}

/* Whether the field would pass, but for the integer that it may be. */
static bool is_unsure(const struct cltape_comparison *comparison, const struct cltape_piece *piece,
                      const struct cltape_field *field)
{
    return comparison->engine->options->tolerance.untyped != field->element &&
           cltape_piece_may_hide_integer(piece, field) && is_rounding(comparison, piece, field);
}

static void restore_rounding(const struct cltape_comparison *comparison, struct cltape_piece *piece)
{
    struct cltape_engine *engine = comparison->engine;
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        if (!is_rounding(comparison, piece, &field) || is_unsure(comparison, piece, &field))
            continue;
        if (field.element != CLTAPE_PADDING) {
            add_to_fingerprint(engine, piece, &field);
            engine->findings->tolerated_elements++;
        }
        memcpy(piece->actual + field.index, piece->expected + field.index,
               cltape_elements[field.element].width);
    }
}

/* A kernel that stores a whole structure copies whatever was in its private padding. */
static void restore_padding(const struct cltape_comparison *comparison, struct cltape_piece *piece)
{
    if (comparison->engine->options->tolerance.is_exact || piece->writer->other_types ||
        !strchr(piece->writer->shape, CLTAPE_PADDING))
        return;
    uint64_t restored = 0;
    for (struct cltape_field field = {0}; next_differing_field(piece, &field);) {
        if (field.element != CLTAPE_PADDING)
            continue;
        piece->actual[field.index] = piece->expected[field.index];
        restored++;
    }
    if (restored)
        cltape_engine_note_uninitialised(comparison->engine, comparison->site, piece->object,
                                         restored);
}

bool cltape_comparison_add(struct cltape_comparison *comparison, const struct cltape_piece *piece)
{
    struct cltape_engine *engine = comparison->engine;
    uint8_t restored[CLTAPE_PIECE_SIZE], copy[CLTAPE_PIECE_SIZE];
    struct cltape_piece whole = *piece, rest = *piece;
    whole.actual = memcpy(restored, piece->actual, piece->size);
    restore_pointers(&engine->addresses, &whole);
    rest.actual = memcpy(copy, restored, piece->size);
    bool is_same = memcmp(piece->expected, copy, piece->size) == 0;
    if (!is_same)
        restore_padding(comparison, &rest);
    if (!is_same && is_tolerant(engine) && piece->writer != CLTAPE_HOST_WRITER)
        restore_rounding(comparison, &rest);
    cltape_uninitialised_filter(engine, &whole, copy, comparison->site);
    if (memcmp(piece->expected, copy, piece->size) == 0)
        return is_same;
    for (struct cltape_field field = {0}; next_differing_field(&rest, &field);) {
        add_to_fingerprint(engine, &rest, &field);
        if (is_unsure(comparison, &rest, &field))
            comparison->tally.hidden_integer = cltape_piece_other_integer_type(&rest);
        else
            comparison->tally.has_plain_error = true;
        cltape_tally_add(&comparison->tally, &rest, &field,
                         cltape_scale_typical(&comparison->scale, &field));
    }
    return false;
}

/* The type as which untyped bytes differ only by rounding, if the kernel may use it; or 0. */
static enum cltape_element rounded_type(const struct cltape_comparison *comparison)
{
    static const enum cltape_element reals[] = {CLTAPE_FLOAT, CLTAPE_DOUBLE, CLTAPE_HALF};
    g_autoptr(GPtrArray) programs =
        cltape_program_table_list(&comparison->engine->plan->prescan->program_table);
    for (size_t i = 0; i < G_N_ELEMENTS(reals); i++)
        for (guint at = 0;
             cltape_tally_looks_rounded(&comparison->tally, reals[i]) && at < programs->len; at++)
            if (comparison->tally.other_types >> reals[i] & 1 ||
                (g_strv_contains(cltape_program_kernels(programs->pdata[at]),
                                 comparison->tally.details.kernel) &&
                 cltape_code_may_mention(programs->pdata[at], cltape_elements[reals[i]].name)))
                return reals[i];
    return 0;
}

/* Why the errors may be rounding all the same, or NULL. */
static char *doubt_about(const struct cltape_comparison *comparison)
{
    const struct cltape_tally *tally = &comparison->tally;
    enum cltape_element rounded =
        comparison->engine->options->tolerance.untyped ? 0 : rounded_type(comparison);
    if (rounded)
        return g_strdup_printf("the bytes have no known type, and as %s they differ only by "
                               "rounding; --untyped-as %s compares them so",
                               cltape_elements[rounded].name, cltape_elements[rounded].name);
    if (!tally->has_plain_error)
        return g_strdup_printf("the bytes pass as %s, but may hold integers; --untyped-as %s or "
                               "--untyped-as %s decides it",
                               cltape_elements[tally->details.stats.worst.element].name,
                               cltape_elements[tally->details.stats.worst.element].name,
                               cltape_elements[tally->hidden_integer].name);
    if (comparison->engine->options->tolerance.is_given ||
        !(tally->details.stats.telltales >> CLTAPE_TELLTALE_AMPLIFIED & 1))
        return NULL;
    double most = tally->largest_difference;
    g_autofree char *limit =
        cltape_elements[tally->details.stats.worst.element].type_class == CLTAPE_REAL
            ? g_strdup_printf("1e-3,abs=%.0e", 2 * most)
            : g_strdup_printf("%.0fulp", most);
    return g_strdup_printf("the output shows rounding, which kernels can amplify, and no element "
                           "is off by more than %.2g; decide with --tolerance, such as %s",
                           most, limit);
}

void cltape_comparison_finish(struct cltape_comparison *comparison)
{
    struct cltape_engine *engine = comparison->engine;
    const struct cltape_difference *details = &comparison->tally.details;
    if (!details->stats.wrong)
        return;
    cltape_tally_finish(&comparison->tally, &comparison->scale);
    cltape_engine_note_wrong_data(engine, comparison->site);

    g_autofree char *doubt = is_tolerant(engine) ? doubt_about(comparison) : NULL;
    const char *standing = engine->why_inconclusive;
    engine->why_inconclusive = standing ? standing : doubt;
    cltape_engine_differ(engine, comparison->site, details,
                         "%s differs at offset %" PRIu64 ": expected 0x%02x, got 0x%02x",
                         details->object ? cltape_object_label(details->object).text : "the copy",
                         details->offset, details->expected_byte, details->actual_byte);
    engine->why_inconclusive = standing;
}

static struct cltape_outcome *caught;

static void catch_outcome(G_GNUC_UNUSED struct cltape_engine *engine,
                          const struct cltape_outcome *outcome)
{
    *caught = *outcome;
}

bool cltape_differs_from_reference(struct cltape_spans walk, struct cltape_site site,
                                   bool tolerates, struct cltape_outcome *outcome)
{
    static const struct cltape_observer catcher = {.differ = catch_outcome};
    struct cltape_engine *engine = walk.engine;
    const struct cltape_observer *observer = engine->observer;
    bool was_tolerant = engine->is_tolerant;
    uint64_t fingerprint = engine->findings->fingerprint;
    engine->observer = &catcher;
    engine->is_tolerant = tolerates;
    engine->findings->fingerprint = 0;
    caught = outcome;
    outcome->verdict = CLTAPE_VERDICT_MATCH;

    g_autofree struct cltape_comparison *comparison = cltape_comparison_begin(walk, site);
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.expected = walk.reference + walk.data_offset;
        if (piece.writer && memcmp(piece.expected, piece.actual, piece.size) != 0)
            cltape_comparison_add(comparison, &piece);
    }
    cltape_comparison_finish(comparison);

    engine->observer = observer;
    engine->is_tolerant = was_tolerant;
    engine->findings->fingerprint = fingerprint;
    return outcome->verdict != CLTAPE_VERDICT_MATCH;
}
