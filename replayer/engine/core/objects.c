#include "replayer/engine/core/objects.h"

#include "replayer/engine/core/engine.h"

static void bind_permanent(struct cltape_engine *engine, cltape_id id, enum cltape_object_type type,
                           void *handle, const struct cltape_pairing *pairing)
{
    struct cltape_value value = cltape_handle(id);
    if (id) /* Several devices may have this platform. */
        cltape_object_declare(engine, id)->handle = NULL;
    struct cltape_object *object = cltape_object_bind(engine, &value, type, handle, pairing);
    if (object)
        object->is_permanent = true;
}

void cltape_objects_init(struct cltape_engine *engine)
{

    engine->objects.by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < engine->plan->pairing_count; i++) {
        const struct cltape_pairing *pairing = &engine->plan->pairings[i];
        for (const struct cltape_pairing *other = engine->plan->pairings; other < pairing; other++)
            engine->objects.has_merged_devices |= other->device == pairing->device;
        bind_permanent(engine, pairing->recorded_platform, CLTAPE_PLATFORM,
                       pairing->platform_handle, pairing);
        bind_permanent(engine, engine->plan->pairings[i].recorded_device, CLTAPE_DEVICE,
                       pairing->device_handle, pairing);
    }
}

struct cltape_object *cltape_object_declare(struct cltape_engine *engine, cltape_id id)
{
    struct cltape_object *object = g_hash_table_lookup(engine->objects.by_id, cltape_pointer(id));
    if (!object) {
        object = g_new0(struct cltape_object, 1);
        object->id = id;
        g_hash_table_insert(engine->objects.by_id, cltape_pointer(id), object);
    }
    return object;
}

struct cltape_object *cltape_object_lookup(const struct cltape_engine *engine, cltape_id id,
                                           enum cltape_object_type type)
{
    if (!id || (type != CLTAPE_NO_OBJECT && cltape_id_type(id) != type))
        return NULL;
    return g_hash_table_lookup(engine->objects.by_id, cltape_pointer(id));
}

struct cltape_object *cltape_object_bind(struct cltape_engine *engine,
                                         const struct cltape_value *value,
                                         enum cltape_object_type type, void *handle,
                                         const struct cltape_pairing *pairing)
{
    if (!cltape_value_id(value) || !handle)
        return NULL;
    struct cltape_object *object = cltape_object_declare(engine, cltape_value_id(value));
    if (object->handle || cltape_id_type(object->id) != type) {
        cltape_engine_refuse(engine, "a new %s cannot be %s, as the trace has it",
                             cltape_object_type_name(type), cltape_object_label(object->id).text);
        return NULL;
    }
    object->handle = handle;
    object->pairing = pairing;
    object->references = 1;
    engine->objects.live_mems += type == CLTAPE_MEM;
    return object;
}

static void destroy_if_unused(struct cltape_object *mem)
{
    if (mem->pins || !mem->is_removed)
        return;
    struct cltape_storage *storage = mem->mem.whole.storage;
    if (storage && storage->owner == mem->id) {
        cltape_extents_clear(&storage->writers);
        g_free(storage);
    }
    cltape_object_unpin(mem->mem.parent);
    g_free(mem);
}

void cltape_object_pin(const struct cltape_object *mem)
{
    if (mem)
        ((struct cltape_object *)mem)->pins++;
}

void cltape_object_unpin(const struct cltape_object *mem)
{
    if (mem && --((struct cltape_object *)mem)->pins == 0)
        destroy_if_unused((struct cltape_object *)mem);
}

/* Programs make kernels, events and mem objects by the million, so only their entries go. */
void cltape_object_remove(struct cltape_objects *objects, struct cltape_object *object)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    void *key = cltape_pointer(object->id);
    if (type == CLTAPE_KERNEL)
        g_clear_pointer(&object->kernel.parameters, g_array_unref);
    if (type == CLTAPE_KERNEL || type == CLTAPE_EVENT) {
        g_hash_table_remove(objects->by_id, key);
    } else if (type == CLTAPE_MEM) {
        g_hash_table_steal(objects->by_id, key);
        object->is_removed = true;
        destroy_if_unused(object);
    }
}
