#include "replayer/engine/checks/contents.h"

#include "format/base/hash.h"
#include "replayer/compare/comparison.h"
#include "replayer/engine/checks/uninitialised.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_MISMATCH_DATA = 512 << 20
};

struct output_check {
    const struct cltape_spans *start;
    struct cltape_site site;
    bool may_store; /* recorded bytes may be put in the place of the actual ones */
    bool has_compared, has_launch_result;

    /* These are NULL as long as all bytes are as recorded. */
    struct cltape_comparison *comparison;
    GBytes *mismatch_data; /* copied before any byte is replaced with the recorded one */

    /* If the trace has only hashes: the chunk whose hash differs, and why that may prove nothing.
     */
    struct cltape_difference other_hash;
    const char *doubt;
};

static struct cltape_output_label label_of(const struct cltape_spans *output,
                                           struct cltape_site site)
{
    struct cltape_value id = cltape_handle(output->window.object);
    const struct cltape_object *mem = CLTAPE_OBJECT_IN(output->engine, &id, MEM);
    return (struct cltape_output_label){site.call, output->window.object, output->window.in_object,
                                        mem ? mem->mem.description : (struct cltape_memory){0}};
}

/* Returns a log entry, or NULL. With `hides_unwritten`, bytes that nothing wrote are copied as they
 * were recorded, so that they do not look wrong. */
static GBytes *copy_output(struct cltape_spans walk, struct cltape_site site, bool hides_unwritten)
{
    struct cltape_output_label label = label_of(&walk, site);
    uint64_t size = cltape_layout_size(&label.layout);
    bool is_hashed = cltape_spans_have_flag(&walk, CLTAPE_CONTENT_HASHED);
    g_autofree uint8_t *entry = g_try_malloc0(sizeof label + 2 * size);
    if (!entry)
        return NULL;
    memcpy(entry, &label, sizeof label);
    uint8_t *actual = entry + sizeof label, *expected = actual + size;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!is_hashed && !cltape_spans_load(&walk, expected + walk.packed, piece.size))
            return NULL;
        memcpy(actual + walk.packed,
               hides_unwritten && !piece.writer ? expected + walk.packed : piece.actual,
               piece.size);
    }
    bool has_expected = !is_hashed && memcmp(actual, expected, size) != 0;
    return g_bytes_new_take(g_steal_pointer(&entry), sizeof label + (1 + has_expected) * size);
}

static void dump(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    if (!engine->task->dump_folder)
        return;
    g_autoptr(GBytes) copy = copy_output(*start, site, false);
    if (copy)
        cltape_log_append(engine->dumps, CLTAPE_LOG_DUMP, engine->position,
                          g_bytes_get_data(copy, NULL), g_bytes_get_size(copy), engine->trouble);
    else
        cltape_engine_refuse(engine, "there is no memory left for a copy of its result");
}

/* A report shows only the findings of these stages. */
static bool keeps_mismatch_data(const struct cltape_spans *output)
{
    const struct cltape_engine *engine = output->engine;
    enum cltape_fill_stage stage = engine->task->fill_plan.stage;
    return engine->options->keeps_mismatch_data && !engine->observer &&
           (stage == CLTAPE_STAGE_PLAIN || stage == CLTAPE_STAGE_CLASSIFY) &&
           !cltape_engine_is_past_verdict(engine) &&
           cltape_layout_size(&output->window.in_object) <= LARGEST_MISMATCH_DATA;
}

/* The bytes that one hash covers, as they are gathered from pieces. */
struct chunk {
    uint64_t index;
    struct cltape_piece first; /* with the writer of the last piece that a device wrote */
    size_t size, unwritten;
    const char *doubt; /* why another hash would prove nothing */
    uint8_t bytes[CLTAPE_CHUNK_SIZE];
};

static const char uninitialised[] = "some of these bytes were never initialised";

static bool may_be_rounded(const struct cltape_writer *writer)
{
    unsigned elements = cltape_shape_elements(writer->shape) | writer->other_types;
    for (enum cltape_element element = CLTAPE_HALF; element < CLTAPE_ELEMENT_COUNT; element++)
        if (elements >> element & 1)
            return true;
    return strchr(writer->shape, CLTAPE_UNTYPED);
}

/* Returns why another hash of bytes with this writer would prove nothing, or NULL. */
static const char *doubt_about(const struct cltape_engine *engine,
                               const struct cltape_writer *writer)
{
    if (!writer)
        return uninitialised;
    if (engine->addresses.escaped)
        return "these bytes may hold pointers";
    if (writer == CLTAPE_HOST_WRITER || engine->options->tolerance.is_exact)
        return NULL;
    if (engine->is_tolerant && may_be_rounded(writer))
        return "this driver may round differently (--exact makes that a mismatch)";
    return strchr(writer->shape, CLTAPE_PADDING) ? "these bytes include padding" : NULL;
}

static void add_to_chunk(struct chunk *chunk, const struct cltape_engine *engine,
                         const struct cltape_piece *piece)
{
    if (!chunk->size)
        chunk->first = *piece;
    if (piece->writer && (!chunk->first.writer || piece->writer != CLTAPE_HOST_WRITER))
        chunk->first.writer = piece->writer;
    memcpy(chunk->bytes + chunk->size, piece->actual, piece->size);
    chunk->size += piece->size;
    chunk->unwritten += piece->writer ? 0 : piece->size;
    chunk->doubt = chunk->doubt ? chunk->doubt : doubt_about(engine, piece->writer);
}

/* A certain difference outranks an earlier one that is in doubt. */
static void note_difference(struct output_check *check, const struct chunk *chunk)
{
    if (check->other_hash.is_data && (chunk->doubt || !check->doubt))
        return;
    check->doubt = chunk->doubt;
    check->other_hash = (struct cltape_difference){
        .object = chunk->first.object, .is_data = true, .offset = chunk->first.offset};
    g_strlcpy(check->other_hash.kernel, chunk->first.writer->kernel,
              sizeof check->other_hash.kernel);
    g_snprintf(check->other_hash.message, sizeof check->other_hash.message,
               "%s has another hash for the %zu bytes from offset %" PRIu64 " on",
               cltape_object_label(chunk->first.object).text, chunk->size, chunk->first.offset);
}

/* The check for uninitialised memory gets the hash as if it were the output, and so finds out
 * whether it changes with the fill. */
static void compare_hash(struct output_check *check, struct chunk *chunk)
{
    struct cltape_engine *engine = check->start->engine;
    uint64_t expected, found = cltape_hash(chunk->bytes, chunk->size).low, actual = found;
    if (!cltape_reader_copy(engine->reader, CLTAPE_FIELD(check->start->record, CONTENT_DATA),
                            chunk->index * sizeof expected, &expected, sizeof expected,
                            engine->trouble))
        return;
    check->has_compared = true;
    check->has_launch_result |= *chunk->first.writer->kernel != '\0';
    struct cltape_piece hash = {.object = chunk->first.object,
                                .data_offset = chunk->index * CLTAPE_CHUNK_SIZE,
                                .size = sizeof found,
                                .expected = (const uint8_t *)&expected,
                                .actual = (uint8_t *)&found,
                                .writer = chunk->first.writer,
                                .is_hash = true};
    if (!cltape_uninitialised_concerns(engine, &hash) && found == expected)
        return;
    if (cltape_uninitialised_filter(engine, &hash, (uint8_t *)&actual, check->site))
        chunk->doubt = uninitialised;
    if (actual == expected)
        return;
    engine->findings->fingerprint += found;
    note_difference(check, chunk);
}

static void end_chunk(struct output_check *check, struct chunk *chunk)
{
    const struct cltape_spans *output = check->start;
    bool is_for_filling =
        !output->window.is_read_only && cltape_spans_have_flag(output, CLTAPE_CONTENT_MAPPED);
    if (chunk->unwritten < chunk->size)
        compare_hash(check, chunk);
    else if (chunk->size && !is_for_filling)
        cltape_engine_note_uninitialised(output->engine, check->site, chunk->first.object,
                                         chunk->size);
    chunk->index++;
    chunk->size = chunk->unwritten = 0;
    chunk->doubt = NULL;
}

static void report_hash(const struct output_check *check)
{
    struct cltape_engine *engine = check->start->engine;
    cltape_engine_note_wrong_data(engine, check->site);
    if (check->doubt) {
        g_autofree char *doubt =
            g_strconcat(check->doubt,
                        ", and the trace has only their hash; record without --outputs=hash", NULL);
        cltape_engine_make_inconclusive(engine, doubt);
    }
    cltape_engine_differ(engine, check->site, &check->other_hash, "%s", check->other_hash.message);
}

/* Another hash is a mismatch only where nothing in the chunk could rightly differ. Returns the size
 * of all chunks. */
static uint64_t check_hashes(struct output_check *check)
{
    struct chunk chunk = {0};
    struct cltape_spans walk = *check->start;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.size = MIN(piece.size, CLTAPE_CHUNK_SIZE - chunk.size);
        add_to_chunk(&chunk, walk.engine, &piece);
        if (chunk.size == CLTAPE_CHUNK_SIZE)
            end_chunk(check, &chunk);
    }
    end_chunk(check, &chunk);
    return chunk.index * CLTAPE_CHUNK_SIZE;
}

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
static bool check_piece(struct output_check *check, const struct cltape_spans *walk,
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
        if (keeps_mismatch_data(walk))
            check->mismatch_data = copy_output(*check->start, check->site, true);
        check->comparison = measure(*check->start, engine->is_tolerant);
    }
    return compare_piece(engine, check->comparison, piece, check->site);
}

/* A doubt about this output does not extend to later ones. */
static void report(const struct output_check *check)
{
    struct cltape_engine *engine = check->start->engine;
    struct cltape_outcome outcome;
    cltape_comparison_finish(check->comparison, &engine->plan->prescan->program_table, &outcome);
    engine->findings->fingerprint += outcome.fingerprint;
    if (outcome.verdict == CLTAPE_VERDICT_MATCH)
        return;
    struct cltape_error ignored; /* if there is no room for the copy, the report does without */
    if (check->mismatch_data)
        cltape_log_append(engine->log, CLTAPE_LOG_MISMATCH_DATA, check->site.call,
                          g_bytes_get_data(check->mismatch_data, NULL),
                          g_bytes_get_size(check->mismatch_data), &ignored);
    cltape_engine_note_wrong_data(engine, check->site);
    const char *standing = engine->why_inconclusive;
    if (*outcome.doubt)
        cltape_engine_make_inconclusive(engine, outcome.doubt);
    cltape_engine_differ(engine, check->site, &outcome.difference, "%s",
                         outcome.difference.message);
    engine->why_inconclusive = standing;
}

/* Returns the size of all pieces. */
static uint64_t check_pieces(struct output_check *check)
{
    uint8_t expected[CLTAPE_PIECE_SIZE];
    struct cltape_spans walk = *check->start;
    for (struct cltape_piece piece = {.expected = expected};
         cltape_spans_next(&walk, &piece) && cltape_spans_load(&walk, expected, piece.size);)
        if (!check_piece(check, &walk, &piece, expected) && check->may_store)
            cltape_spans_put(&walk, &piece, expected);
    return cltape_content_size(walk.record);
}

void cltape_output_check(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    if (engine->observer && engine->observer->output && !engine->observer->output(start, site))
        return;
    dump(start, site);
    struct output_check check = {start, site,
                                 .may_store =
                                     !start->window.is_read_only &&
                                     !cltape_spans_have_flag(start, CLTAPE_CONTENT_CLOBBERS)};
    uint64_t size = cltape_spans_have_flag(start, CLTAPE_CONTENT_HASHED) ? check_hashes(&check)
                                                                         : check_pieces(&check);
    engine->findings->outputs_checked += check.has_compared;
    engine->findings->launch_results_checked += check.has_launch_result;
    cltape_uninitialised_end_output(engine, size);
    if (check.comparison)
        report(&check);
    if (check.other_hash.is_data)
        report_hash(&check);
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
