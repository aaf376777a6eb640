#include "replayer/engine/checks/deep.h"

#include "replayer/engine/checks/contents.h"
#include "replayer/engine/checks/measurement.h"
#include "replayer/engine/checks/sketches.h"
#include "replayer/engine/checks/uninitialised.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/queues.h"

#include <string.h>

/* A launch whose results may be the next records of its thread. */
struct awaited_launch {
    uint64_t ticket;
    struct cltape_site site;
    const char *kernel;
    bool has_fixed_inputs;    /* none has the freedom to differ */
    bool has_recorded_inputs; /* nor does any differ in bytes that could not be judged */
    bool is_unchecked;
};

/* The latest launch by thread. A worker plays one trace. */
static GHashTable *launches;

/* One record on its way through the check. */
struct deep_check {
    struct cltape_engine *engine;
    struct cltape_record output; /* the record, as the comparison of outputs takes it */
    const struct cltape_record *record;
    struct cltape_memory_ref ref;
    struct cltape_sketch sketch;
    struct awaited_launch *launch; /* NULL if the record comes before its launch */
    uint8_t *object;               /* the bytes that it has here */
    uint8_t *recorded;             /* the record's data */
    bool is_changed;               /* `object` has got bytes that the device lacks */
};

static unsigned freedoms_in(struct cltape_memory_ref ref)
{
    struct cltape_place place = cltape_memory_ref_place(ref);
    unsigned freedoms = 0;
    for (uint64_t at = 0, size = cltape_layout_size(&place.layout), run; at < size; at += run) {
        run = size - at;
        const struct cltape_writer *writer = cltape_place_writer(&place, at, &run);
        freedoms |= writer ? writer->freedoms : 0;
    }
    return freedoms;
}

static void describe_uses(struct awaited_launch *launch, const GArray *uses)
{
    const struct cltape_use *all = (const void *)uses->data;
    uint64_t sources = 0;
    for (guint i = 0; i < uses->len; i++) {
        sources |= all[i].writer ? all[i].sources : 0;
        launch->is_unchecked |= all[i].writer && !all[i].seems_unwritten;
    }
    launch->has_fixed_inputs = launch->has_recorded_inputs = true;
    for (guint i = 0; i < uses->len; i++) {
        if (!(all[i].parameter & sources))
            continue;
        launch->has_fixed_inputs &= cltape_use_has_memory(&all[i]) && !freedoms_in(all[i].ref);
        const struct cltape_storage *storage =
            launch->has_fixed_inputs ? cltape_memory_ref_place(all[i].ref).storage : NULL;
        launch->has_recorded_inputs &= storage && !storage->is_unlike_recording;
    }
}

static void follow_launch(struct cltape_engine *engine, const struct cltape_call *call,
                          const struct cltape_object *kernel)
{
    launches = launches ? launches : g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct awaited_launch *earlier =
        g_hash_table_lookup(launches, cltape_pointer(call->thread));
    if (earlier && earlier->is_unchecked && !engine->findings->deep.first_unchecked)
        engine->findings->deep.first_unchecked = earlier->site.call;
    struct awaited_launch launch = {call->ticket, cltape_site_of(call),
                                    .kernel = cltape_kernel_name(kernel)};
    describe_uses(&launch, cltape_kernel_uses(engine, call, kernel));
    engine->findings->deep.latest_unchecked = launch.is_unchecked ? call->number : 0;
    g_hash_table_insert(launches, cltape_pointer(call->thread), g_memdup2(&launch, sizeof launch));
}

void cltape_deep_follow(struct cltape_engine *engine, const struct cltape_invocation *invocation)
{
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL);
    if (kernel)
        follow_launch(engine, invocation->call, kernel);
    cltape_reached_note_writes(engine, invocation->call);
}

static bool has_flag(const struct deep_check *check, enum cltape_content_flag flag)
{
    return CLTAPE_FIELD(check->record, CONTENT_FLAGS)->number & flag;
}

/* What a launch is given was put there by an earlier command. */
static struct cltape_site site_of(const struct deep_check *check)
{
    struct cltape_site last = cltape_memory_ref_place(check->ref).storage->last_write;
    return check->launch ? check->launch->site : last.function ? last : check->engine->site;
}

static struct cltape_spans walk_whole(const struct deep_check *check)
{
    struct cltape_spans walk = cltape_spans_of_object(check->engine, check->ref, check->object);
    walk.record = &check->output;
    walk.span_end = 0;
    walk.reference = check->recorded;
    return walk;
}

/* Bytes that nothing wrote get what they held when recorded. */
static void put_unwritten(struct deep_check *check)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    struct cltape_spans walk = walk_whole(check);
    struct cltape_place place = walk.place;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (piece.writer || !cltape_spans_load(&walk, bytes, piece.size))
            continue;
        cltape_spans_put(&walk, &piece, bytes);
        place.layout = cltape_layout_linear(piece.offset, piece.size);
        cltape_place_write(&place, CLTAPE_HOST_WRITER, 0);
        check->is_changed = true;
    }
}

/* The same for a sketch, which shows the bytes of a tile only if they repeat. Most new memory has
 * zeroes, and with those in place a tile's sum and hash hold though a kernel writes only a part. */
static void put_unwritten_tiles(struct deep_check *check)
{
    const struct cltape_sketch *sketch = &check->sketch;
    struct cltape_place object = cltape_memory_ref_place(check->ref);
    g_autofree uint8_t *bytes = g_malloc(2 * sketch->tile_size);
    for (uint64_t tile = 0; tile < cltape_sketch_tiles(sketch); tile++) {
        uint64_t start = tile * sketch->tile_size, size = cltape_sketch_tile_size(sketch, tile),
                 run = size;
        if (cltape_place_writer(&object, start, &run) || run < size ||
            !cltape_sketch_expand(sketch, check->recorded, tile, bytes))
            continue;
        memcpy(check->object + start, bytes, size);
        struct cltape_place place = object;
        place.layout = cltape_layout_linear(object.layout.start + start, size);
        cltape_place_write(&place, CLTAPE_HOST_WRITER, 0);
        check->is_changed = true;
    }
}

/* Returns the record's mask, or else that of the runs with fills; or NULL. Free it. */
static uint8_t *load_mask(const struct deep_check *check, size_t size)
{
    struct cltape_engine *engine = check->engine;
    const struct cltape_value *own = CLTAPE_FIELD(check->record, DEEP_MASK);
    GBytes *found = cltape_log_find(engine->input_logs[CLTAPE_INPUT_MASKS_LOG],
                                    CLTAPE_LOG_DEEP_MASK, engine->position);
    if (!own->type)
        return found && g_bytes_get_size(found) == size
                   ? g_memdup2(g_bytes_get_data(found, NULL), size)
                   : NULL;
    uint8_t *mask = g_malloc0(size);
    cltape_reader_copy(engine->reader, own, 0, mask, size, engine->trouble);
    return mask;
}

/* Gives `expected` the actual value of each element that is masked, or that nothing wrote. Returns
 * true if that changes any. */
static bool leave_out_masked(struct cltape_spans walk, const uint8_t *mask, uint8_t *expected)
{
    bool has_changed = false;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        uint8_t *to = expected + piece.data_offset;
        if (!piece.writer)
            memcpy(to, piece.actual, piece.size);
        if (!piece.writer || !mask || !memchr(mask + piece.data_offset, 1, piece.size))
            continue;
        for (struct cltape_field field = {0}; cltape_piece_next_field(&piece, &field);) {
            size_t width = cltape_elements[field.element].width;
            if (!memchr(mask + piece.data_offset + field.index, 1, width))
                continue;
            has_changed |= memcmp(to + field.index, piece.actual + field.index, width) != 0;
            memcpy(to + field.index, piece.actual + field.index, width);
        }
    }
    return has_changed;
}

static void log_for_mask(struct cltape_spans walk, size_t size)
{
    g_autofree uint8_t *bytes = g_malloc0(size);
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        uint8_t *to = memcpy(bytes + piece.data_offset, piece.actual, piece.size);
        cltape_spans_restore_pointers(&walk, &piece, to);
        cltape_piece_coarsen(&piece, to, 1);
    }
    cltape_engine_log(walk.engine, CLTAPE_LOG_DEEP_RESULT, walk.engine->position, bytes, size);
}

/* Returns false if some difference was left out, or could not be judged. */
static bool compare(const struct deep_check *check, struct cltape_spans walk)
{
    struct cltape_engine *engine = check->engine;
    size_t size = cltape_content_size(check->record);
    if (engine->task->logs_deep) {
        log_for_mask(walk, size);
        return true;
    }
    struct cltape_deep_output output = {
        site_of(check), cltape_measurement_recall(&walk), check->sketch,
        .kernel = check->launch ? check->launch->kernel : NULL,
        .has_recorded_inputs = check->launch && check->launch->has_recorded_inputs};
    g_autofree uint8_t *expected = g_memdup2(check->recorded, size), *mask = load_mask(check, size);
    bool has_left_out = leave_out_masked(walk, mask, expected);
    if (check->sketch.tile_size)
        cltape_sketch_excuse(&walk, &check->sketch, check->object, expected);
    walk.reference = expected;
    bool is_judged = cltape_output_check_deep(&walk, &output);
    g_free(walk.substitute);
    return is_judged && !has_left_out;
}

/* The answer must not depend on the bytes, so that all runs of a measurement restore alike. */
static bool may_restore(const struct deep_check *check)
{
    const unsigned rounding = CLTAPE_FREE_ROUNDING | CLTAPE_FREE_PRECISION;
    if (!check->launch)
        return has_flag(check, CLTAPE_CONTENT_NAMED);
    return check->launch->has_fixed_inputs && !(freedoms_in(check->ref) & ~rounding);
}

static void restore(struct deep_check *check, bool is_judged)
{
    struct cltape_spans walk = walk_whole(check);
    size_t size = cltape_content_size(check->record);
    if (CLTAPE_FIELD(check->record, DEEP_MASK)->type) {
        g_autofree uint8_t *mask = load_mask(check, size);
        leave_out_masked(walk, mask, check->recorded);
        is_judged = true;
    }
    g_autofree uint8_t *own = g_memdup2(check->object, size);
    cltape_spans_put_all(walk, false);
    cltape_place_restore(&walk.place);
    if (memcmp(own, check->object, size) == 0)
        return;
    check->is_changed = true;
    check->engine->findings->deep.has_restored = true;
    check->engine->findings->deep.has_covered |= !is_judged;
}

static void note_likeness(const struct deep_check *check, const uint8_t *bytes)
{
    cltape_memory_ref_place(check->ref).storage->is_unlike_recording =
        memcmp(bytes, check->recorded, cltape_content_size(check->record)) != 0;
}

static void check_whole(struct deep_check *check)
{
    bool is_judged = compare(check, walk_whole(check));
    if (may_restore(check))
        restore(check, is_judged);
    note_likeness(check, check->object);
}

static void check_sketch(struct deep_check *check)
{
    struct cltape_storage storage = {0};
    g_autofree uint8_t *bytes = g_malloc(cltape_sketch_size(&check->sketch));
    cltape_sketch_take(cltape_spans_of_object(check->engine, check->ref, check->object),
                       &check->sketch, check->recorded, bytes);
    note_likeness(check, bytes);
    struct cltape_sketched sketched = {&check->sketch, check->object, bytes, check->recorded};
    struct cltape_spans walk = cltape_sketch_walk(check->engine, check->ref, sketched, &storage);
    walk.record = &check->output;
    walk.reference = check->recorded;
    compare(check, walk);
    cltape_extents_clear(&storage.writers);
}

/* A blessing's own fill must stay, or it could not show a lost write. */
static void check_object(struct deep_check *check)
{
    bool is_sketch = check->sketch.tile_size;
    if (!check->engine->plan->prescan->blessing.is_present)
        (is_sketch ? put_unwritten_tiles : put_unwritten)(check);
    (is_sketch ? check_sketch : check_whole)(check);
    if (check->is_changed &&
        !cltape_memory_ref_write_directly(check->engine, check->ref, check->object))
        cltape_engine_refuse(check->engine, "this driver cannot put the recorded bytes into %s",
                             cltape_object_label(cltape_memory_ref_id(check->ref)).text);
}

/* A replay cannot always wait where the recorder did; see operations/queues.h. */
static bool read_object(struct deep_check *check)
{
    struct cltape_engine *engine = check->engine;
    uint64_t size = cltape_content_size(check->record);
    struct cltape_place place = cltape_memory_ref_place(check->ref);
    if (!place.storage || place.storage->writable_mappings ||
        place.layout.row_size != (check->sketch.tile_size ? check->sketch.object_size : size))
        return false;
    cltape_engine_restart_clock(engine, site_of(check), engine->plan->prescan->duration_ns);
    check->object = cltape_memory_ref_alloc(check->ref);
    check->recorded = g_try_malloc(size);
    return check->object && check->recorded && cltape_queues_drain(engine) &&
           cltape_memory_ref_read_directly(engine, check->ref, check->object) &&
           cltape_reader_copy(engine->reader, CLTAPE_FIELD(check->record, CONTENT_DATA), 0,
                              check->recorded, size, engine->trouble);
}

static struct awaited_launch *find_launch(const struct cltape_record *record)
{
    struct awaited_launch *launch =
        launches ? g_hash_table_lookup(launches, cltape_pointer(record->thread)) : NULL;
    bool is_result = !(CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_BEFORE_LAUNCH);
    return is_result && launch && launch->ticket == CLTAPE_FIELD(record, CONTENT_TICKET)->number
               ? launch
               : NULL;
}

static void check_record(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct deep_check check = {
        engine,
        *record,
        record,
        cltape_memory_ref_find(engine, CLTAPE_FIELD(record, CONTENT_OBJECT)->number),
        cltape_record_sketch(record),
        .launch = find_launch(record),
    };
    check.output.type = CLTAPE_RECORD_OUTPUT;
    check.output.fields.count = CLTAPE_DEEP_MASK;
    if ((check.ref.mem || check.ref.allocation) && read_object(&check)) {
        engine->findings->deep.results += check.launch != NULL;
        if (check.launch && check.launch->is_unchecked) {
            engine->findings->deep.launches++;
            engine->findings->deep.latest_unchecked = 0;
            check.launch->is_unchecked = false;
        }
        check_object(&check);
    }
    g_free(check.object);
    g_free(check.recorded);
}

void cltape_deep_play(struct cltape_engine *engine, const struct cltape_record *record)
{
    if (!cltape_record_is_deep(record))
        cltape_remarks_add(&engine->findings->notes, "%s",
                           cltape_value_text(CLTAPE_FIELD(record, DEEP_FAULT)));
    else if (cltape_deep_is_played(engine))
        check_record(engine, record);
    cltape_uninitialised_skip(cltape_content_size(record));
}
