#include "replayer/engine/checks/contents.h"

#include "model/calls/memory.h"
#include "replayer/engine/checks/comparison.h"
#include "replayer/engine/checks/hashes.h"
#include "replayer/engine/checks/output_copies.h"
#include "replayer/engine/checks/uninitialised.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/foreign.h"
#include "replayer/engine/operations/queues.h"

#include <string.h>

/* How long kernels get to make a contested change themselves. */
static const double contest_seconds = 5;

static bool has_flag(const struct cltape_record *record, enum cltape_content_flag flag)
{
    return CLTAPE_FIELD(record, CONTENT_FLAGS)->number & flag;
}

static void relocate(struct cltape_engine *engine, const struct cltape_piece *piece, uint8_t *bytes)
{
    for (int alignment = 0; alignment < cltape_piece_alignments(piece); alignment++) {
        size_t skipped = MIN(cltape_piece_first_pointer(piece, alignment), piece->size);
        cltape_addresses_relocate(&engine->addresses, bytes + skipped,
                                  (piece->size - skipped) / sizeof(uint64_t));
    }
}

/* Pointers are relocated before they are in place, where a command may be looking. */
static void put(struct cltape_engine *engine, const struct cltape_piece *piece, uint8_t *bytes)
{
    relocate(engine, piece, bytes);
    memcpy(piece->actual, bytes, piece->size);
}

bool cltape_contents_overwrite(struct cltape_spans walk)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!cltape_spans_load(&walk, bytes, piece.size))
            return false;
        put(walk.engine, &piece, bytes);
    }
    return true;
}

static void note_host_wrote(struct cltape_engine *engine, const struct cltape_piece *piece)
{
    struct cltape_layout stored = cltape_layout_linear(piece->address, piece->size);
    struct cltape_place place = cltape_addresses_place(&engine->addresses, &stored);
    cltape_place_write(&place, CLTAPE_HOST_WRITER, 0);
}

void cltape_contents_fill_holes(struct cltape_spans walk)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!piece.writer && cltape_spans_load(&walk, bytes, piece.size)) {
            put(walk.engine, &piece, bytes);
            note_host_wrote(walk.engine, &piece);
        }
    }
}

static void store(struct cltape_engine *engine, struct cltape_spans *walk)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(walk, &piece);) {
        bool has_no_pointers = !engine->addresses.allocations.root;
        if (!cltape_spans_load(walk, has_no_pointers ? piece.actual : bytes, piece.size))
            return;
        if (!has_no_pointers)
            put(engine, &piece, bytes);
        if (!has_flag(walk->record, CLTAPE_CONTENT_FOREIGN))
            note_host_wrote(engine, &piece);
    }
}

/* What the blessing device left unwritten may be anything. False if nothing else is in the piece.
 */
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

/* Bytes that may differ are replaced with the recorded ones, on which later inputs build. */
static void check(struct cltape_engine *engine, const struct cltape_spans *start,
                  struct cltape_site site)
{
    uint8_t expected[CLTAPE_PIECE_SIZE];
    struct cltape_spans walk = *start;
    g_autofree struct cltape_comparison *comparison = NULL;
    g_autoptr(GBytes) mismatch_data = NULL;
    bool may_store = !walk.window.is_read_only && !has_flag(walk.record, CLTAPE_CONTENT_CLOBBERS);
    bool has_compared = false, has_launch_result = false;
    if (engine->observer && engine->observer->output && !engine->observer->output(start, site))
        return;
    cltape_output_dump(start, site);
    if (has_flag(start->record, CLTAPE_CONTENT_HASHED)) {
        cltape_hashes_check(start, site);
        return;
    }
    for (struct cltape_piece piece = {.expected = expected}; cltape_spans_next(&walk, &piece);) {
        if (!cltape_spans_load(&walk, expected, piece.size))
            return;
        /* Fresh bytes are mapped for writing to be filled, and they go back as recorded. */
        if (!piece.writer && may_store && has_flag(walk.record, CLTAPE_CONTENT_MAPPED))
            note_host_wrote(engine, &piece);
        else if (!piece.writer)
            cltape_engine_note_uninitialised(engine, site, piece.object, piece.size);

        bool is_compared = piece.writer && leave_out_unwritten(&walk, &piece, expected, site);
        has_compared |= is_compared;
        has_launch_result |= is_compared && *piece.writer->kernel;
        bool is_same = piece.writer && !cltape_uninitialised_concerns(engine, &piece) &&
                       memcmp(expected, piece.actual, piece.size) == 0;
        if (piece.writer && !is_same) {
            if (!comparison) {
                mismatch_data = cltape_mismatch_data_copy(start, site);
                comparison = cltape_comparison_begin(*start, site);
            }
            is_same = cltape_comparison_add(comparison, &piece);
        }
        if (!is_same && may_store)
            put(engine, &piece, expected);
    }
    engine->findings->outputs_checked += has_compared;
    engine->findings->launch_results_checked += has_launch_result;
    cltape_uninitialised_end_output(engine, cltape_content_size(start->record));
    if (comparison && comparison->tally.details.stats.wrong)
        cltape_mismatch_data_log(engine, site, mismatch_data);
    if (comparison)
        cltape_comparison_finish(comparison);
}

static void check_unread(struct cltape_engine *engine, struct cltape_memory_ref ref,
                         const struct cltape_spans *walk, uint8_t *bytes)
{
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    cltape_queues_drain(engine);
    if (!cltape_memory_ref_read(engine, ref, bytes)) {
        cltape_engine_refuse(engine, "this driver cannot read the last contents of %s",
                             cltape_object_label(walk->window.object).text);
        return;
    }
    check(engine, walk, engine->site);
    struct cltape_difference *first = &engine->findings->first;
    first->is_unread = first->is_data && first->message[0];
    if (first->is_unread)
        g_strlcat(first->message, " (its last contents, which the program never read)",
                  sizeof first->message);
}

/* The record holds all of an object, at no address of the host's. */
static void play_foreign(struct cltape_engine *engine, const struct cltape_record *record)
{
    bool is_input = record->type == CLTAPE_RECORD_INPUT;
    bool is_unread = !is_input && has_flag(record, CLTAPE_CONTENT_UNREAD);
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    struct cltape_memory_ref ref = cltape_memory_ref_find(engine, id);
    struct cltape_layout layout = cltape_record_layout(record);
    g_autofree uint8_t *bytes = ref.mem || ref.allocation ? cltape_memory_ref_alloc(ref) : NULL;
    if (!bytes || (!record->call && !is_unread) ||
        cltape_layout_size(&layout) != cltape_memory_ref_place(ref).layout.row_size) {
        cltape_engine_refuse(engine, "a snapshot of an object does not fit the object");
        return;
    }
    struct cltape_place whole = cltape_memory_ref_place(ref);
    struct cltape_spans walk = {
        .engine = engine,
        .record = record,
        .window = {whole.layout, cltape_layout_linear((uintptr_t)bytes, whole.layout.row_size),
                   whole.layout, id, true},
        .place = whole,
    };
    if (record->call)
        cltape_engine_restart_clock(engine, cltape_site_of(record->call), engine->time_ns);
    if (is_unread) {
        check_unread(engine, ref, &walk, bytes);
        return;
    }
    cltape_foreign_await_dependencies(engine, record->call);
    if (is_input)
        store(engine, &walk);
    if (!(is_input ? cltape_memory_ref_write : cltape_memory_ref_read)(engine, ref, bytes))
        cltape_engine_refuse(engine, "this driver cannot copy the stand-in for a shared object");
    else if (is_input)
        cltape_place_write(&whole, CLTAPE_HOST_WRITER, 0);
    else
        check(engine, &walk, engine->site);
}

/* False if there is nothing to walk over. */
static bool begin(struct cltape_engine *engine, const struct cltape_record *record,
                  struct cltape_spans *walk)
{
    *walk = (struct cltape_spans){.engine = engine, .record = record};
    if (has_flag(record, CLTAPE_CONTENT_FOREIGN)) {
        play_foreign(engine, record);
        return false;
    }
    bool is_located = cltape_transfers_locate(engine, record, &walk->window);
    if (!cltape_value_length(CLTAPE_FIELD(record, CONTENT_SPANS)))
        return false;
    if (!is_located)
        return cltape_engine_refuse(engine, "no memory here stands for the data that follows it");
    walk->place = cltape_addresses_place(&engine->addresses, &walk->window.recorded);
    return true;
}

void cltape_contents_store(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_spans walk;
    if (!begin(engine, record, &walk))
        return;
    cltape_transfers_await_reads(engine, &walk.window.recorded);
    store(engine, &walk);
}

void cltape_contents_check(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_spans walk;
    if (cltape_id_type(cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT))) == CLTAPE_ALLOCATION)
        engine->findings->may_await_host = false;
    if (begin(engine, record, &walk))
        check(engine, &walk,
              cltape_transfers_site(engine, CLTAPE_FIELD(record, CONTENT_TICKET)->number));
}

/* Where kernels have changed a word's bytes once more, chance brings some back to what they were.
 */
static bool misses_in_word(const uint8_t *before, const uint8_t *after, const uint8_t *actual,
                           size_t size)
{
    bool is_missing = false, has_moved_on = false;
    for (size_t i = 0; i < size; i++) {
        is_missing |= after[i] != before[i] && actual[i] == before[i];
        has_moved_on |= after[i] != before[i] && actual[i] != before[i] && actual[i] != after[i];
    }
    return is_missing && !has_moved_on;
}

/* Whether a byte that had changed when recorded is still as it was before. */
static bool misses_change(struct cltape_engine *engine, struct cltape_spans walk)
{
    uint8_t before[CLTAPE_PIECE_SIZE], after[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!cltape_spans_load(&walk, after, piece.size) ||
            !cltape_reader_copy(engine->playback->reader, CLTAPE_FIELD(walk.record, CONTENT_BEFORE),
                                walk.data_offset, before, piece.size, engine->trouble))
            return false;
        relocate(engine, &piece, before);
        relocate(engine, &piece, after);
        for (size_t at = 0; at < piece.size; at += sizeof(uint64_t))
            if (misses_in_word(before + at, after + at, piece.actual + at,
                               MIN(sizeof(uint64_t), piece.size - at)))
                return true;
    }
    return false;
}

void cltape_contents_contest(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_spans walk;
    if (engine->findings->may_await_host || !begin(engine, record, &walk) ||
        !misses_change(engine, walk))
        return;
    cltape_engine_allow_wait(engine);
    bool is_idle = cltape_queues_drain_within(engine, contest_seconds);
    if (!misses_change(engine, walk))
        return;
    g_autofree char *reason = g_strdup_printf(
        "the host seems to have written to %s while a kernel could, which no trace can hold",
        cltape_object_label(walk.window.object).text);
    cltape_engine_make_inconclusive(engine, reason);
    engine->findings->may_await_host = !is_idle;
}
