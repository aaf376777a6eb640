#include "replayer/engine/checks/outputs.h"

#include "replayer/compare/comparison.h"
#include "replayer/engine/checks/hashes.h"
#include "replayer/engine/checks/output_copies.h"
#include "replayer/engine/checks/uninitialised.h"

#include <string.h>

struct check {
    const struct cltape_spans *start;
    struct cltape_site site;
    bool may_store; /* recorded bytes may be put in the place of the actual ones */
    bool has_compared, has_launch_result;

    /* These are NULL as long as all bytes are as recorded. */
    struct cltape_comparison *comparison;
    GBytes *mismatch_data;
};

static struct cltape_comparison *measure(struct cltape_spans walk, bool may_round)
{
    struct cltape_comparison *comparison =
        cltape_comparison_create(&walk.engine->options->tolerance, may_round);
    uint8_t expected[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {.expected = expected}; cltape_spans_next(&walk, &piece);)
        if (piece.writer && cltape_spans_load(&walk, expected, piece.size))
            cltape_comparison_measure(comparison, &piece);
    cltape_comparison_end_measuring(comparison);
    return comparison;
}

/* Gives pointers to allocations the values that they had when recorded. */
static void restore_pointers(const struct cltape_addresses *addresses, struct cltape_piece *piece)
{
    const size_t width = sizeof(uint64_t);
    struct cltape_words words[2];
    if (!addresses->allocations.root && !addresses->freed.root)
        return;
    for (size_t row = 0, rows = cltape_piece_pointer_words(piece, words); row < rows; row++) {
        for (size_t i = 0, at = words[row].index; i < words[row].count; i++, at += width) {
            uint64_t expected = cltape_load(piece->expected + at, width);
            uint64_t actual = cltape_load(piece->actual + at, width);
            if (expected != actual)
                cltape_store(piece->actual + at, width,
                             cltape_addresses_as_recorded(addresses, expected, actual));
        }
    }
}

/* Returns whether the piece's bytes are the recorded ones, pointers aside. */
static bool compare_piece(struct cltape_engine *engine, struct cltape_comparison *comparison,
                          const struct cltape_piece *piece, struct cltape_site site)
{
    uint8_t restored_bytes[CLTAPE_PIECE_SIZE], error_bytes[CLTAPE_PIECE_SIZE];
    struct cltape_piece restored = *piece, errors = *piece;
    restored.actual = memcpy(restored_bytes, piece->actual, piece->size);
    restore_pointers(&engine->addresses, &restored);
    errors.actual = memcpy(error_bytes, restored.actual, piece->size);
    bool is_same = memcmp(piece->expected, restored.actual, piece->size) == 0;
    struct cltape_excused excused =
        is_same ? (struct cltape_excused){0} : cltape_comparison_excuse(comparison, &errors);
    if (excused.padding_bytes)
        cltape_engine_note_uninitialised(engine, site, piece->object, excused.padding_bytes);
    /* An uninitialised element can be within the tolerance by chance, but is not compared. */
    if (cltape_uninitialised_filter(engine, &restored, errors.actual, site) &&
        excused.rounded_elements)
        excused.rounded_elements = cltape_comparison_count_rounded(comparison, &restored);
    engine->findings->tolerated_elements += excused.rounded_elements;
    if (memcmp(piece->expected, errors.actual, piece->size) == 0)
        return is_same;
    cltape_comparison_add_errors(comparison, &errors);
    return false;
}

/* Leaves out the bytes that the blessing device did not write, which may be anything. Returns false
 * if the piece has no others. */
static bool leave_out_unwritten(const struct cltape_spans *walk, const struct cltape_piece *piece,
                                uint8_t *expected, struct cltape_site site)
{
    uint8_t mask[CLTAPE_PIECE_SIZE];
    if (!cltape_spans_load_unwritten(walk, mask, piece->size))
        return true;
    size_t count = 0;
    for (size_t i = 0; i < piece->size; i++) {
        expected[i] = mask[i] ? piece->actual[i] : expected[i];
        count += mask[i] != 0;
    }
    if (count)
        cltape_engine_note_uninitialised(walk->engine, site, piece->object, count);
    return count < piece->size;
}

/* `expected` are the piece's recorded bytes. Returns whether the actual ones may stay. */
static bool check_piece(struct check *check, const struct cltape_spans *walk,
                        const struct cltape_piece *piece, uint8_t *expected)
{
    struct cltape_engine *engine = walk->engine;
    if (!piece->writer) {
        /* A program maps uninitialised bytes for writing in order to fill them. */
        if (check->may_store && cltape_spans_have_flag(walk, CLTAPE_CONTENT_MAPPED))
            cltape_spans_note_host_wrote(walk, piece);
        else
            cltape_engine_note_uninitialised(engine, check->site, piece->object, piece->size);
        return false;
    }
    bool is_compared = leave_out_unwritten(walk, piece, expected, check->site);
    check->has_compared |= is_compared;
    check->has_launch_result |= is_compared && *piece->writer->kernel;
    if (!cltape_uninitialised_concerns(engine, piece) &&
        memcmp(expected, piece->actual, piece->size) == 0)
        return true;
    if (!check->comparison) {
        check->mismatch_data = cltape_mismatch_data_copy(check->start, check->site);
        check->comparison = measure(*check->start, engine->is_tolerant);
    }
    return compare_piece(engine, check->comparison, piece, check->site);
}

/* A doubt about this output does not extend to later ones. */
static void report(const struct check *check)
{
    struct cltape_engine *engine = check->start->engine;
    struct cltape_outcome outcome;
    cltape_comparison_finish(check->comparison, &engine->plan->prescan->program_table, &outcome);
    engine->findings->fingerprint += outcome.fingerprint;
    if (outcome.verdict == CLTAPE_VERDICT_MATCH)
        return;
    cltape_mismatch_data_log(engine, check->site, check->mismatch_data);
    cltape_engine_note_wrong_data(engine, check->site);
    const char *standing = engine->why_inconclusive;
    if (*outcome.doubt)
        cltape_engine_make_inconclusive(engine, outcome.doubt);
    cltape_engine_differ(engine, check->site, &outcome.difference, "%s",
                         outcome.difference.message);
    engine->why_inconclusive = standing;
}

/* Returns false if the trace cannot be read. */
static bool check_pieces(struct check *check)
{
    uint8_t expected[CLTAPE_PIECE_SIZE];
    struct cltape_spans walk = *check->start;
    for (struct cltape_piece piece = {.expected = expected}; cltape_spans_next(&walk, &piece);) {
        if (!cltape_spans_load(&walk, expected, piece.size))
            return false;
        if (!check_piece(check, &walk, &piece, expected) && check->may_store)
            cltape_spans_put(&walk, &piece, expected);
    }
    return true;
}

void cltape_output_check(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    if (engine->observer && engine->observer->output && !engine->observer->output(start, site))
        return;
    cltape_output_dump(start, site);
    if (cltape_spans_have_flag(start, CLTAPE_CONTENT_HASHED)) {
        cltape_hashes_check(start, site);
        return;
    }
    struct check check = {start, site,
                          .may_store = !start->window.is_read_only &&
                                       !cltape_spans_have_flag(start, CLTAPE_CONTENT_CLOBBERS)};
    if (check_pieces(&check)) {
        engine->findings->outputs_checked += check.has_compared;
        engine->findings->launch_results_checked += check.has_launch_result;
        cltape_uninitialised_end_output(engine, cltape_content_size(start->record));
        if (check.comparison)
            report(&check);
    }
    g_free(check.comparison);
    g_bytes_unref(check.mismatch_data);
}

bool cltape_output_differs(struct cltape_spans walk, struct cltape_site site, bool may_round,
                           struct cltape_outcome *outcome)
{
    struct cltape_engine *engine = walk.engine;
    g_autofree struct cltape_comparison *comparison = measure(walk, may_round);
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.expected = walk.reference + walk.data_offset;
        if (piece.writer && memcmp(piece.expected, piece.actual, piece.size) != 0)
            compare_piece(engine, comparison, &piece, site);
    }
    cltape_comparison_finish(comparison, &engine->plan->prescan->program_table, outcome);
    cltape_difference_set_site(&outcome->difference, site);
    if (engine->why_inconclusive)
        g_strlcpy(outcome->doubt, engine->why_inconclusive, sizeof outcome->doubt);
    return outcome->verdict != CLTAPE_VERDICT_MATCH && cltape_engine_is_going(engine);
}
