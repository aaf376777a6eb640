#include "replayer/engine/host_memory.h"

#include "replayer/engine/checks/contents.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/targets/environment.h"

#include <string.h>

/* How long commands get to make a contested change themselves. */
static const double change_seconds = 5;

/* Tells whether the device's copy of a buffer has the bytes of an INPUT record. */
static bool reaches_device(struct cltape_engine *engine, const struct cltape_record *record,
                           const struct cltape_object *buffer)
{
    struct cltape_memory_ref ref = {.mem = buffer};
    struct cltape_spans walk = {.engine = engine, .record = record};
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    if (!bytes || !cltape_transfers_locate(engine, record, &walk.window) ||
        cltape_layout_size(&walk.window.recorded) != buffer->mem.description.size ||
        !cltape_memory_ref_read(engine, ref, bytes))
        return false;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (memcmp(bytes + walk.packed, piece.actual, piece.size) != 0)
            return false;
    return true;
}

/* The trace does not say whether the recorded driver saw the writes. Its own platform is taken to
 * treat them alike, unless it is seen to miss them. Asking costs a copy of the buffer, so it is
 * done for the first write, the second, the fourth and so on. */
static bool sees_unmapped_write(struct cltape_engine *engine, const struct cltape_record *record,
                                struct cltape_object *mem)
{
    const struct cltape_pairing *pairing = mem->pairing;
    if (!pairing || !cltape_is_same_vendor(pairing))
        return false;
    if (mem->mem.description.type != CL_MEM_OBJECT_BUFFER || !mem->handle)
        return pairing->is_identical;
    uint64_t earlier = mem->mem.unmapped_writes++;
    return earlier & (earlier + 1) || reaches_device(engine, record, mem);
}

void cltape_host_memory_input(struct cltape_engine *engine, const struct cltape_record *record)
{
    const struct cltape_value *object = CLTAPE_FIELD(record, CONTENT_OBJECT);
    cltape_contents_store(engine, record);
    if (CLTAPE_FIELD(record, CONTENT_TICKET)->number ||
        CLTAPE_FIELD(record, CONTENT_FLAGS)->number ||
        cltape_id_type(cltape_value_id(object)) != CLTAPE_MEM || !cltape_engine_is_going(engine))
        return;
    struct cltape_object *mem = CLTAPE_OBJECT_IN(engine, object, MEM);
    if (engine->why_inconclusive || (mem && sees_unmapped_write(engine, record, mem)))
        return;
    g_autofree char *reason = g_strdup_printf(
        "the program wrote to the CL_MEM_USE_HOST_PTR memory of %s without a map, which a driver "
        "need not see; map it for writing first",
        cltape_object_label(cltape_value_id(object)).text);
    cltape_engine_make_inconclusive(engine, reason);
}

/* Tells whether the commands run as they did when recorded, and so make the same changes. */
static bool runs_as_recorded(const struct cltape_engine *engine, const struct cltape_object *mem)
{
    const struct cltape_pairing *pairing = mem ? mem->pairing : NULL;
    if (!pairing || !pairing->is_same_build || pairing->quirks.keys & CLTAPE_COMPILER_KEYS ||
        cltape_options_change_code(engine->options))
        return false;
    g_autoptr(GPtrArray) differences =
        cltape_settings_differences(pairing->device, pairing->platform_info, "");
    return !differences->len;
}

/* The bytes of a CONTESTED record. */
struct contested_bytes {
    struct cltape_spans walk;
    bool is_exact; /* any other value than the recorded one is a miss, not only the earlier one */
};

/* Looks for the change in `contents`, which are the whole object's, or if that is NULL in its host
 * memory. */
static bool misses_change(struct contested_bytes change, const uint8_t *contents)
{
    struct cltape_spans *walk = &change.walk;
    const struct cltape_value *data = change.is_exact ? CLTAPE_FIELD(walk->record, CONTENT_DATA)
                                                      : CLTAPE_FIELD(walk->record, CONTENT_BEFORE);
    uint8_t recorded[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(walk, &piece);) {
        const uint8_t *actual = contents ? contents + walk->packed : piece.actual;
        if (!cltape_reader_copy(walk->engine->reader, data, walk->data_offset, recorded, piece.size,
                                walk->engine->trouble))
            return false;
        for (size_t at = 0, size; at < piece.size; at += size) {
            size = MIN(sizeof(uint64_t) - (piece.address + at) % sizeof(uint64_t), piece.size - at);
            if ((memcmp(recorded + at, actual + at, size) != 0) == change.is_exact)
                return true;
        }
    }
    return false;
}

/* A device that works on a copy leaves the host's memory as it was. */
static bool device_misses_change(struct contested_bytes change, const struct cltape_object *mem)
{
    struct cltape_memory_ref ref = {.mem = mem};
    if (!mem || !mem->handle ||
        cltape_layout_size(&change.walk.window.recorded) !=
            cltape_memory_ref_place(ref).layout.row_size)
        return true;
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    return !bytes || !cltape_memory_ref_read(change.walk.engine, ref, bytes) ||
           misses_change(change, bytes);
}

void cltape_host_memory_contested(struct cltape_engine *engine, const struct cltape_record *record)
{
    const struct cltape_value *object = CLTAPE_FIELD(record, CONTENT_OBJECT);
    if (cltape_id_type(cltape_value_id(object)) != CLTAPE_MEM) {
        cltape_contents_contest(engine, record);
        return;
    }
    const struct cltape_object *mem = CLTAPE_OBJECT_IN(engine, object, MEM);
    struct contested_bytes change = {{.engine = engine, .record = record},
                                     runs_as_recorded(engine, mem)};
    if (engine->why_inconclusive || engine->task->ignores_contests ||
        !cltape_transfers_locate(engine, record, &change.walk.window) ||
        !misses_change(change, NULL))
        return;
    cltape_engine_allow_wait(engine);
    cltape_queues_drain_within(engine, change_seconds);
    if (!misses_change(change, NULL) || !device_misses_change(change, mem))
        return;
    g_autofree char *reason = g_strdup_printf(
        "the program seems to have written without a map to the CL_MEM_USE_HOST_PTR memory of %s "
        "while a command was using it; if it did not, this driver failed to write there",
        cltape_object_label(cltape_value_id(object)).text);
    cltape_engine_make_inconclusive(engine, reason);
    engine->findings->doubts_unmapped_write = true;
}

/* If this driver gives the bytes of the poll, they had arrived, and the later ones were the
 * program's. */
static bool matches_poll(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_record as_input = *record; /* whose walk does not ask who wrote the bytes */
    as_input.type = CLTAPE_RECORD_INPUT;
    struct cltape_spans walk = {.engine = engine, .record = &as_input};
    uint8_t expected[CLTAPE_PIECE_SIZE];
    if (!cltape_transfers_locate(engine, &as_input, &walk.window) ||
        CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED)
        return false;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (!cltape_spans_load(&walk, expected, piece.size) ||
            memcmp(expected, piece.actual, piece.size) != 0)
            return false;
    return true;
}

static void check_inconclusively(struct cltape_engine *engine, const struct cltape_record *record)
{
    const char *standing = engine->why_inconclusive;
    cltape_engine_make_inconclusive(engine,
                                    "the bytes changed after the program had polled for them, and "
                                    "either the driver or another thread may have done that");
    cltape_contents_check(engine, record);
    engine->why_inconclusive = standing;
}

void cltape_host_memory_output(struct cltape_engine *engine, const struct cltape_record *record)
{
    uint64_t second = cltape_lifetimes_second_output(&engine->plan->prescan->lifetimes, record),
             ticket = CLTAPE_FIELD(record, CONTENT_TICKET)->number;
    bool is_second = CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_SETTLES;
    if (!(second & CLTAPE_CONTENT_UNCONFIRMED)) {
        if (!second || is_second)
            cltape_contents_check(engine, record);
    } else if (is_second) {
        const struct cltape_window *window = cltape_transfers_window(engine, ticket);
        if (window && window->awaits_second_output)
            check_inconclusively(engine, record);
    } else if (matches_poll(engine, record)) {
        cltape_contents_check(engine, record);
    } else if (cltape_transfers_window(engine, ticket)) {
        cltape_transfers_window(engine, ticket)->awaits_second_output = true;
    }
}
