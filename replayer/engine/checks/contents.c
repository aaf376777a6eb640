#include "replayer/engine/checks/contents.h"

#include "replayer/engine/operations/queues.h"

/* How long kernels get to make a contested change themselves. */
static const double contest_seconds = 5;

static bool has_flag(const struct cltape_record *record, enum cltape_content_flag flag)
{
    return CLTAPE_FIELD(record, CONTENT_FLAGS)->number & flag;
}

static void store(struct cltape_engine *engine, struct cltape_spans *walk)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(walk, &piece);) {
        bool has_no_pointers = !engine->addresses.allocations.root;
        if (!cltape_spans_load(walk, has_no_pointers ? piece.actual : bytes, piece.size))
            return;
        if (!has_no_pointers)
            cltape_spans_put(walk, &piece, bytes);
        if (!has_flag(walk->record, CLTAPE_CONTENT_FOREIGN))
            cltape_spans_note_host_wrote(walk, &piece);
    }
}

/* Checks the last contents that a blessing kept of an object which the program never read. */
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
    cltape_output_check(walk, engine->site);
    struct cltape_difference *first = &engine->findings->first;
    first->is_unread = first->is_data && first->message[0];
    if (first->is_unread)
        g_strlcat(first->message, " (its last contents, which the program never read)",
                  sizeof first->message);
}

/* Plays a record that holds all of an object, at no address of the host's. That is an object which
 * another API shared with the program, or one that was never read. */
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
                   whole.layout, id, .is_read_only = true},
        .place = whole,
    };
    if (record->call)
        cltape_engine_restart_clock(engine, cltape_site_of(record->call), engine->time_ns);
    if (is_unread) {
        check_unread(engine, ref, &walk, bytes);
        return;
    }
    cltape_queues_await_dependencies(engine, record->call);
    if (is_input)
        store(engine, &walk);
    if (!(is_input ? cltape_memory_ref_write : cltape_memory_ref_read)(engine, ref, bytes))
        cltape_engine_refuse(engine, "this driver cannot copy the stand-in for a shared object");
    else if (is_input)
        cltape_place_write(&whole, CLTAPE_HOST_WRITER, 0);
    else
        cltape_output_check(&walk, engine->site);
}

/* Starts a walk over a record. Returns false if there is nothing more to do with it. */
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
        cltape_output_check(
            &walk, cltape_transfers_site(engine, CLTAPE_FIELD(record, CONTENT_TICKET)->number));
}

/* Where kernels have changed a word once more, chance brings some of its bytes back to what they
 * were. So a word counts only if no byte has a third value. */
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
static bool misses_change(struct cltape_spans walk)
{
    struct cltape_engine *engine = walk.engine;
    uint8_t before[CLTAPE_PIECE_SIZE], after[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!cltape_spans_load(&walk, after, piece.size) ||
            !cltape_reader_copy(engine->reader, CLTAPE_FIELD(walk.record, CONTENT_BEFORE),
                                walk.data_offset, before, piece.size, engine->trouble))
            return false;
        cltape_spans_relocate(&walk, &piece, before);
        cltape_spans_relocate(&walk, &piece, after);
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
    if (engine->findings->may_await_host || !begin(engine, record, &walk) || !misses_change(walk))
        return;
    cltape_engine_allow_wait(engine);
    bool is_idle = cltape_queues_drain_within(engine, contest_seconds);
    if (!misses_change(walk))
        return;
    g_autofree char *reason = g_strdup_printf(
        "the host seems to have written to %s while a kernel could, which no trace can hold",
        cltape_object_label(walk.window.object).text);
    cltape_engine_make_inconclusive(engine, reason);
    engine->findings->may_await_host = !is_idle;
}
