#include "replayer/engine/core/objects.h"

#include "replayer/adapt/adapter.h"
#include "replayer/engine/core/invocation.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/engine/operations/transfers.h"

static const enum cltape_function_id releasers[CLTAPE_OBJECT_TYPE_COUNT] = {
    [CLTAPE_DEVICE] = CLTAPE_ID_clReleaseDevice,
    [CLTAPE_CONTEXT] = CLTAPE_ID_clReleaseContext,
    [CLTAPE_QUEUE] = CLTAPE_ID_clReleaseCommandQueue,
    [CLTAPE_MEM] = CLTAPE_ID_clReleaseMemObject,
    [CLTAPE_SAMPLER] = CLTAPE_ID_clReleaseSampler,
    [CLTAPE_PROGRAM] = CLTAPE_ID_clReleaseProgram,
    [CLTAPE_KERNEL] = CLTAPE_ID_clReleaseKernel,
    [CLTAPE_EVENT] = CLTAPE_ID_clReleaseEvent,
    [CLTAPE_COMMAND_BUFFER] = CLTAPE_ID_clReleaseCommandBufferKHR,
    [CLTAPE_SEMAPHORE] = CLTAPE_ID_clReleaseSemaphoreKHR,
};

static void bind_for_good(struct cltape_engine *engine, cltape_id id, enum cltape_object_type type,
                          void *handle, const struct cltape_pairing *pairing)
{
    struct cltape_value value = cltape_handle(id);
    if (id) /* several devices may have this platform */
        cltape_object_declare(engine, id)->handle = NULL;
    struct cltape_object *object = cltape_object_bind(engine, &value, type, handle, pairing);
    if (object)
        object->is_permanent = true;
}

void cltape_objects_bind_devices(struct cltape_engine *engine)
{
    engine->objects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < engine->plan->pairing_count; i++) {
        const struct cltape_pairing *pairing = &engine->plan->pairings[i];
        bind_for_good(engine, pairing->recorded_platform, CLTAPE_PLATFORM, pairing->platform_handle,
                      pairing);
        bind_for_good(engine, engine->plan->recorded_devices[i], CLTAPE_DEVICE,
                      pairing->device_handle, pairing);
    }
}

struct cltape_object *cltape_object_declare(struct cltape_engine *engine, cltape_id id)
{
    struct cltape_object *object = g_hash_table_lookup(engine->objects, cltape_pointer(id));
    if (!object) {
        object = g_new0(struct cltape_object, 1);
        object->id = id;
        g_hash_table_insert(engine->objects, cltape_pointer(id), object);
    }
    return object;
}

struct cltape_object *cltape_object_lookup(const struct cltape_engine *engine,
                                           const struct cltape_value *value,
                                           enum cltape_object_type type)
{
    cltape_id id = cltape_value_id(value);
    if (!id || (type != CLTAPE_NO_OBJECT && cltape_id_type(id) != type))
        return NULL;
    return g_hash_table_lookup(engine->objects, cltape_pointer(id));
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
    engine->live_mems += type == CLTAPE_MEM;
    return object;
}

void cltape_references_retained(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *object =
        cltape_object_lookup(engine, &invocation->call->args[0], CLTAPE_NO_OBJECT);
    if (object)
        object->references++;
}

/* Just before the release that may destroy the object. */
static void prepare_end(struct cltape_engine *engine, struct cltape_object *object)
{
    if (cltape_id_type(object->id) == CLTAPE_QUEUE)
        cltape_queue_mark_release(engine, object);
    if (cltape_id_type(object->id) == CLTAPE_MEM)
        cltape_transfers_forget_mappings(engine, object);
    /* Reading a mem object that outlives its context takes a new queue there. */
    if (cltape_id_type(object->id) == CLTAPE_CONTEXT && engine->live_mems &&
        (engine->observer || engine->plan->prescan->blessing.is_present))
        engine->cl->clRetainContext(object->handle);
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

/* Programs make these three by the million. Other objects keep their entries, and so does memory
 * that a command behind a gate may still copy. */
static void forget(struct cltape_engine *engine, struct cltape_object *object)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    void *key = cltape_pointer(object->id);
    object->handle = NULL;
    engine->live_mems -= type == CLTAPE_MEM;
    engine->has_freed_mem |= type == CLTAPE_MEM;
    if (type == CLTAPE_KERNEL) {
        g_clear_pointer(&object->kernel.parameters, g_array_unref);
        g_clear_pointer(&object->kernel.rules, g_ptr_array_unref);
    }
    if (type == CLTAPE_KERNEL || type == CLTAPE_EVENT) {
        g_hash_table_remove(engine->objects, key);
    } else if (type == CLTAPE_MEM && !engine->gates) {
        g_hash_table_steal(engine->objects, key);
        object->is_removed = true;
        destroy_if_unused(object);
    }
}

void cltape_references_release(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (!cltape_invocation_prepare(engine, invocation))
        return;
    struct cltape_object *object =
        cltape_object_lookup(engine, &invocation->call->args[0], CLTAPE_NO_OBJECT);
    if (object && object->is_permanent && object->is_imitation)
        return;
    bool is_last = object && !object->is_permanent &&
                   invocation->recorded_result.status == CL_SUCCESS && --object->references == 0 &&
                   !object->is_release_deferred;
    if (is_last && cltape_lifetimes_last_use(&engine->plan->prescan->lifetimes, object->id) >
                       engine->position) {
        object->is_release_deferred = true;
        return;
    }
    /* A release too many did the program no harm, by luck that cannot be counted on here. */
    if (object && object->references < 0)
        return;
    if (is_last)
        prepare_end(engine, object);
    cltape_invocation_call(engine, invocation);
    /* This driver may take a release that the recorded one refused. */
    if (object && !object->is_permanent && invocation->recorded_result.status != CL_SUCCESS &&
        invocation->status == CL_SUCCESS && --object->references == 0) {
        is_last = true;
        if (cltape_id_type(object->id) == CLTAPE_MEM)
            cltape_transfers_forget_mappings(engine, object);
    }
    if (is_last)
        forget(engine, object);
}

static void let_go(struct cltape_engine *engine, struct cltape_object *object)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    if (type >= CLTAPE_OBJECT_TYPE_COUNT || !releasers[type])
        return;
    struct cltape_request release = {.engine = engine,
                                     .pairing = object->pairing,
                                     .function = &cltape_functions[releasers[type]],
                                     .words = {(uintptr_t)object->handle}};
    bool is_last = object->references <= 0;
    object->is_release_deferred = false;
    if (is_last)
        prepare_end(engine, object);
    if (!object->is_permanent)
        cltape_adapter_call(&release);
    if (is_last)
        forget(engine, object);
}

void cltape_references_release_due(struct cltape_engine *engine)
{
    const struct cltape_lifetimes *lifetimes = &engine->plan->prescan->lifetimes;
    for (; engine->next_late_use < lifetimes->late_uses->len; engine->next_late_use++) {
        struct cltape_late_use use =
            g_array_index(lifetimes->late_uses, struct cltape_late_use, engine->next_late_use);
        if (use.position > engine->position)
            return;
        struct cltape_object *object =
            g_hash_table_lookup(engine->objects, cltape_pointer(use.object));
        if (object && object->is_release_deferred)
            let_go(engine, object);
    }
}
