/* Retaining and releasing objects.
 *
 * A program can get away with using an object after its last release, while an unfinished command
 * keeps it alive. Timing differs here, so that release is deferred until the last use. */
#include "replayer/engine/operations/operations.h"

#include "replayer/engine/core/adapter.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/engine/operations/transfers.h"

void cltape_references_retained(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *object = CLTAPE_OBJECT_IN(engine, &invocation->call->args[0], NO_OBJECT);
    if (object)
        object->references++;
}

static void before_last_release(struct cltape_engine *engine, struct cltape_object *object)
{
    if (cltape_id_type(object->id) == CLTAPE_QUEUE)
        cltape_queue_mark_release(engine, object);
    if (cltape_id_type(object->id) == CLTAPE_MEM)
        cltape_transfers_forget_mappings(engine, object);
    /* Reading a mem object that outlives its context takes a new queue there. */
    if (cltape_id_type(object->id) == CLTAPE_CONTEXT && engine->objects.live_mems &&
        (engine->observer || engine->plan->prescan->blessing.is_present))
        engine->cl->clRetainContext(object->handle);
}

static void after_last_release(struct cltape_engine *engine, struct cltape_object *object)
{
    bool is_mem = cltape_id_type(object->id) == CLTAPE_MEM;
    object->handle = NULL;
    engine->objects.live_mems -= is_mem;
    engine->objects.has_freed_mem |= is_mem;
    /* A blocked command may still copy the bytes of a mem object. */
    if (!is_mem || !cltape_events_are_blocking(engine))
        cltape_object_remove(&engine->objects, object);
}

void cltape_references_release(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *object = CLTAPE_OBJECT_IN(engine, &invocation->call->args[0], NO_OBJECT);
    if (object && object->is_permanent && object->is_imitation)
        return;
    bool is_last = object && !object->is_permanent &&
                   invocation->recorded_result.status == CL_SUCCESS && --object->references == 0 &&
                   !object->is_release_deferred;
    if (is_last && cltape_lifetimes_last_use(&engine->plan->prescan->lifetimes, object->id) >
                       engine->position) {
        object->is_release_deferred = true;
        object->releaser = invocation->function->id;
        return;
    }
    /* A release too many did the program no harm, by luck that cannot be counted on here. */
    if (object && object->references < 0)
        return;
    if (is_last)
        before_last_release(engine, object);
    cltape_invocation_call(engine, invocation);
    /* This driver may take a release that the recorded one refused. */
    if (object && !object->is_permanent && invocation->recorded_result.status != CL_SUCCESS &&
        invocation->status == CL_SUCCESS && --object->references == 0) {
        is_last = true;
        if (cltape_id_type(object->id) == CLTAPE_MEM)
            cltape_transfers_forget_mappings(engine, object);
    }
    if (is_last)
        after_last_release(engine, object);
}

static void release_now(struct cltape_engine *engine, struct cltape_object *object)
{
    struct cltape_request release = {.device = (size_t)(object->pairing - engine->plan->pairings),
                                     .function = &cltape_functions[object->releaser],
                                     .words = {(uintptr_t)object->handle}};
    bool is_last = object->references <= 0;
    object->is_release_deferred = false;
    if (is_last)
        before_last_release(engine, object);
    engine->adapter->call(engine, &release);
    if (is_last)
        after_last_release(engine, object);
}

void cltape_references_release_due(struct cltape_engine *engine)
{
    const struct cltape_lifetimes *lifetimes = &engine->plan->prescan->lifetimes;
    guint *next = &engine->objects.next_late_use;
    for (; *next < lifetimes->late_uses->len; ++*next) {
        struct cltape_late_use use =
            g_array_index(lifetimes->late_uses, struct cltape_late_use, *next);
        if (use.position > engine->position)
            return;
        struct cltape_object *object = cltape_object_lookup(engine, use.object, CLTAPE_NO_OBJECT);
        if (object && object->is_release_deferred)
            release_now(engine, object);
    }
}
