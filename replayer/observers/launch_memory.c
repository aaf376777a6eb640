/* The observer that logs what `record --deep` would keep of each launch, for a blessing. */
#include "replayer/observers/observers.h"

#include "replayer/engine/checks/sketches.h"
#include "replayer/engine/operations/effects.h"

#include <string.h>

/* For each object, the call that had last written it when it was logged. */
static GHashTable *logged;

static void begin(G_GNUC_UNUSED struct cltape_engine *engine)
{
    logged = g_hash_table_new(NULL, NULL);
}

static enum cltape_summand summand_of(struct cltape_place place)
{
    uint64_t run = 1;
    const struct cltape_writer *writer = cltape_place_writer(&place, 0, &run);
    return cltape_summand_named(writer ? cltape_elements[(size_t)*writer->shape].name : "");
}

static void log_object(struct cltape_engine *engine, struct cltape_memory_ref ref,
                       struct cltape_deep_label label)
{
    static uint64_t entries;
    struct cltape_place place = cltape_memory_ref_place(ref);
    struct cltape_memory memory = cltape_memory_ref_describe(ref).description;
    g_autofree uint8_t *object = cltape_memory_ref_alloc(ref);
    if (!object || memory.type == CL_MEM_OBJECT_PIPE || place.storage->writable_mappings ||
        !cltape_observer_await_all(engine) || !cltape_memory_ref_read_directly(engine, ref, object))
        return;
    if (memory.size > CLTAPE_LARGEST_WHOLE)
        label.sketch = cltape_sketch_plan(&memory, summand_of(place), object);
    size_t size = label.sketch.tile_size ? cltape_sketch_size(&label.sketch) : memory.size;
    g_autofree uint8_t *entry = memcpy(g_malloc(sizeof label + size), &label, sizeof label);
    struct cltape_spans walk = cltape_spans_of_object(engine, ref, object);
    if (label.sketch.tile_size)
        cltape_sketch_take(walk, &label.sketch, NULL, entry + sizeof label);
    else
        for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
            cltape_spans_restore_pointers(
                &walk, &piece,
                memcpy(entry + sizeof label + piece.offset, piece.actual, piece.size));
    cltape_engine_log(engine, CLTAPE_LOG_LAUNCH_MEMORY, entries++, entry, sizeof label + size);
    g_hash_table_insert(logged, cltape_pointer(label.object),
                        cltape_pointer(place.storage->last_write.call));
}

static void log_reached(struct cltape_engine *engine, const struct cltape_call *call,
                        unsigned flags)
{
    if (call->function->operation != CLTAPE_OP_LAUNCH || call->status != CL_SUCCESS)
        return;
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    for (guint i = 0; i < reach->len && cltape_engine_is_going(engine); i++) {
        struct cltape_reached reached = g_array_index(reach, struct cltape_reached, i);
        cltape_id id = cltape_memory_ref_id(reached.ref);
        const struct cltape_storage *storage = cltape_memory_ref_place(reached.ref).storage;
        bool is_new = storage && storage->last_write.call !=
                                     (uintptr_t)g_hash_table_lookup(logged, cltape_pointer(id));
        if (is_new && (flags || reached.is_written))
            log_object(engine, reached.ref,
                       (struct cltape_deep_label){call->number, id, .flags = flags});
    }
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    log_reached(engine, invocation->call, CLTAPE_CONTENT_BEFORE_LAUNCH);
}

static void after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    cltape_reached_note_writes(engine, invocation->call);
    log_reached(engine, invocation->call, 0);
}

const struct cltape_observer cltape_launch_memory_observer = {
    .begin = begin, .before = before, .after = after};
