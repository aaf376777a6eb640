#include "replayer/engine/checks/contents.h"

#include "replayer/engine/checks/hashes.h"
#include "replayer/engine/checks/measurement.h"
#include "replayer/engine/checks/restoration.h"
#include "replayer/engine/checks/sketches.h"
#include "replayer/engine/checks/uninitialised.h"

#include <string.h>

enum {
    LARGEST_MISMATCH_DATA = 512 << 20
};

struct output_check {
    const struct cltape_spans *start;
    struct cltape_site site;
    bool may_store; /* recorded bytes may be put in the place of the actual ones */
    bool has_compared, has_launch_result;
    enum cltape_repetition repetition;
    const struct cltape_deep_output *deep; /* NULL for an output of the program's */

    /* These are NULL as long as all bytes are as recorded. */
    struct cltape_comparison *comparison;
    GBytes *mismatch_data,
        *delivered; /* copied before any byte is replaced with the recorded one */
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
                          const struct cltape_piece *piece, struct cltape_site site, bool is_deep)
{
    uint8_t restored_bytes[CLTAPE_PIECE_SIZE], error_bytes[CLTAPE_PIECE_SIZE];
    struct cltape_piece restored = *piece, errors = *piece;
    restored.actual = memcpy(restored_bytes, piece->actual, piece->size);
    restore_pointers(&engine->addresses, &restored);
    errors.actual = memcpy(error_bytes, restored.actual, piece->size);
    bool is_same = memcmp(piece->expected, restored.actual, piece->size) == 0;
    struct cltape_excused excused =
        is_same ? (struct cltape_excused){0} : cltape_comparison_excuse(comparison, &errors);
    if (excused.undefined_bytes && !is_deep)
        cltape_engine_note_uninitialised(engine, site, piece->object, excused.undefined_bytes);
    /* An uninitialised element can be within the tolerance by chance, but is not compared. */
    if (cltape_uninitialised_filter(engine, &restored, errors.actual, site) &&
        excused.tolerated_elements)
        excused.tolerated_elements = cltape_comparison_count_tolerated(comparison, &restored);
    engine->findings->tolerated_elements += excused.tolerated_elements;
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

static void begin_comparison(struct output_check *check)
{
    struct cltape_engine *engine = check->start->engine;
    if (keeps_mismatch_data(check->start) && !(check->deep && check->deep->sketch.tile_size))
        check->mismatch_data = copy_output(*check->start, check->site, true);
    if (engine->task->logs_delivered && !cltape_engine_is_past_verdict(engine))
        check->delivered = cltape_spans_gather(*check->start);
    check->comparison =
        cltape_measurement_compare(*check->start, engine->position, &engine->options->tolerance);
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
        else if (!check->deep)
            cltape_engine_note_uninitialised(engine, check->site, piece->object, piece->size);
        return false;
    }
    bool is_compared = leave_out_unwritten(walk, piece, expected, check->site);
    check->has_compared |= is_compared;
    check->has_launch_result |= is_compared && *piece->writer->kernel;
    if (!cltape_uninitialised_concerns(engine, piece) &&
        memcmp(expected, piece->actual, piece->size) == 0)
        return true;
    if (!check->comparison)
        begin_comparison(check);
    return compare_piece(engine, check->comparison, piece, check->site, check->deep);
}

/* A copy is only a help, so the run does without it if there is no room. */
static void log_copy(const struct cltape_engine *engine, enum cltape_log_kind kind, uint64_t key,
                     GBytes *copy)
{
    struct cltape_error ignored;
    if (copy)
        cltape_log_append(engine->log, kind, key, g_bytes_get_data(copy, NULL),
                          g_bytes_get_size(copy), &ignored);
}

static void report_wrong(const struct output_check *check,
                         const struct cltape_comparison_result *result)
{
    struct cltape_engine *engine = check->start->engine;
    engine->shared_findings->needs_facts = true;
    engine->findings->repetition = check->repetition;
    log_copy(engine, CLTAPE_LOG_MISMATCH_DATA, check->site.call, check->mismatch_data);
    log_copy(engine, CLTAPE_LOG_DELIVERED, engine->position, check->delivered);
    cltape_engine_note_wrong_data(engine, check->site);
    /* A doubt about this output does not extend to later ones. */
    const char *standing = engine->why_inconclusive;
    engine->findings->lacks_facts = *result->wrong.doubt && !standing;
    if (*result->wrong.doubt)
        cltape_engine_make_inconclusive(engine, result->wrong.doubt);
    cltape_engine_differ(engine, check->site, &result->wrong.difference, "%s",
                         result->wrong.difference.message);
    engine->why_inconclusive = standing;
}

static void report(const struct output_check *check)
{
    struct cltape_engine *engine = check->start->engine;
    const struct cltape_comparison_result *result = cltape_comparison_finish(check->comparison);
    struct cltape_tolerated tolerated = result->worst_tolerated;
    tolerated.call = check->site.call;
    cltape_tolerated_keep_worse(&engine->findings->worst_tolerated, &tolerated);
    engine->findings->fingerprint += result->wrong.fingerprint;
    if (result->has_open_elements)
        engine->shared_findings->last_open = engine->position;
    if (result->has_unset)
        cltape_measurement_note_unset(engine, check->site);
    if (result->has_ignored)
        cltape_engine_note_ignored(engine, check->site);
    if (result->wrong.verdict != CLTAPE_VERDICT_MATCH) {
        report_wrong(check, result);
    } else if (result->unjudged.verdict != CLTAPE_VERDICT_MATCH) {
        if (!engine->findings->unjudged.verdict)
            log_copy(engine, CLTAPE_LOG_MISMATCH_DATA, check->site.call, check->mismatch_data);
        cltape_engine_note_wrong_data(engine, check->site);
        cltape_engine_note_unjudged(engine, check->site, &result->unjudged);
    }
}

static void note_deep_doubt(const struct output_check *check, const struct cltape_outcome *outcome)
{
    const char *kernel = check->deep->kernel ? check->deep->kernel : outcome->difference.kernel;
    g_autofree char *note =
        g_strdup_printf("a result%s%s differs, and only what follows from it could be judged: %s",
                        *kernel ? " of kernel " : "", kernel, outcome->doubt);
    cltape_remarks_count(&check->start->engine->findings->notes, check->site, note, 1);
}

/* Returns false if some difference could not be judged. */
static bool report_deep(const struct output_check *check)
{
    struct cltape_engine *engine = check->start->engine;
    const struct cltape_deep_output *deep = check->deep;
    struct cltape_comparison_result result = *cltape_comparison_finish(check->comparison);
    struct cltape_difference *wrong = &result.wrong.difference;
    result.worst_tolerated.call = check->site.call;
    if (!deep->sketch.tile_size)
        cltape_tolerated_keep_worse(&engine->findings->worst_tolerated, &result.worst_tolerated);
    engine->findings->fingerprint += result.wrong.fingerprint;
    if (result.has_open_elements)
        engine->shared_findings->last_open = engine->position;
    bool is_wrong = result.wrong.verdict != CLTAPE_VERDICT_MATCH;
    if (!is_wrong || *result.wrong.doubt) {
        const struct cltape_outcome *open = is_wrong ? &result.wrong : &result.unjudged;
        if (open->verdict != CLTAPE_VERDICT_MATCH)
            note_deep_doubt(check, open);
        return open->verdict == CLTAPE_VERDICT_MATCH && !result.has_ignored;
    }
    engine->shared_findings->deep.needs_masks |= engine->fill_result->uses_uninitialised;
    if (deep->sketch.tile_size)
        cltape_sketch_locate(&deep->sketch, wrong);
    if (deep->kernel)
        g_strlcpy(wrong->kernel, deep->kernel, sizeof wrong->kernel);
    wrong->is_deep = true;
    wrong->has_recorded_inputs = deep->has_recorded_inputs;
    wrong->position = engine->position;
    report_wrong(check, &result);
    return true;
}

static void release(struct output_check *check)
{
    g_free(check->comparison);
    g_bytes_unref(check->mismatch_data);
    g_bytes_unref(check->delivered);
}

static void check_pieces(struct output_check *check)
{
    uint8_t expected[CLTAPE_PIECE_SIZE];
    struct cltape_spans walk = *check->start;
    for (struct cltape_piece piece = {.expected = expected};
         cltape_spans_next(&walk, &piece) && cltape_spans_load(&walk, expected, piece.size);) {
        bool may_stay = check_piece(check, &walk, &piece, expected) && !walk.substitute;
        if (!may_stay && check->may_store)
            cltape_spans_put(&walk, &piece, expected);
    }
}

static void check_bytes(struct cltape_spans start, struct cltape_site site)
{
    struct cltape_engine *engine = start.engine;
    struct output_check check = {&start, site,
                                 .may_store =
                                     !start.window.is_read_only &&
                                     !cltape_spans_have_flag(&start, CLTAPE_CONTENT_CLOBBERS)};
    check.repetition = cltape_measurement_recall(&start);
    if (engine->task->observer != CLTAPE_OBSERVE_LOCKSTEP)
        cltape_measurement_log(&start, engine->position);
    cltape_output_restore_object(&start);
    check_pieces(&check);
    if (check.may_store)
        cltape_output_note_restored(&start);
    engine->findings->outputs_checked += check.has_compared;
    engine->findings->launch_results_checked += check.has_launch_result;
    cltape_uninitialised_end_output(engine, cltape_content_size(start.record));
    if (check.comparison)
        report(&check);
    g_free(start.substitute);
    release(&check);
}

bool cltape_output_check_deep(const struct cltape_spans *start,
                              const struct cltape_deep_output *deep)
{
    struct cltape_engine *engine = start->engine;
    struct output_check check = {start, deep->site, .repetition = deep->repetition, deep};
    cltape_measurement_log(start, engine->position);
    check_pieces(&check);
    engine->findings->launch_results_checked += check.has_launch_result;
    cltape_uninitialised_end_output(engine, 0);
    engine->fill_result->may_be_uninitialised = false; /* the masks have settled that */
    bool is_judged = !check.comparison || report_deep(&check);
    release(&check);
    return is_judged;
}

void cltape_output_check(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    if (engine->observer && engine->observer->output && !engine->observer->output(start, site))
        return;
    dump(start, site);
    if (cltape_spans_have_flag(start, CLTAPE_CONTENT_HASHED))
        cltape_hashes_check(start, site);
    else
        check_bytes(*start, site);
}

bool cltape_output_differs(struct cltape_spans walk, struct cltape_site site, uint64_t key,
                           const struct cltape_tolerance *tolerance, struct cltape_outcome *outcome)
{
    struct cltape_engine *engine = walk.engine;
    g_autofree struct cltape_comparison *comparison =
        cltape_measurement_compare(walk, key, tolerance);
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.expected = walk.reference + walk.data_offset;
        if (piece.writer && memcmp(piece.expected, piece.actual, piece.size) != 0)
            compare_piece(engine, comparison, &piece, site, false);
    }
    const struct cltape_comparison_result *result = cltape_comparison_finish(comparison);
    *outcome = result->wrong.verdict != CLTAPE_VERDICT_MATCH ? result->wrong : result->unjudged;
    outcome->is_open = result->has_open_elements;
    cltape_difference_set_site(&outcome->difference, site);
    if (engine->why_inconclusive)
        g_strlcpy(outcome->doubt, engine->why_inconclusive, sizeof outcome->doubt);
    return outcome->verdict != CLTAPE_VERDICT_MATCH && cltape_engine_is_going(engine);
}
