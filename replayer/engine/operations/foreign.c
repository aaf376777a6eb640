/* Objects that the program shared with another API, such as OpenGL, replay as plain ones. What the
 * other API put in them comes from the trace's snapshots. */
#include "replayer/engine/operations/operations.h"

#include "common/driver_memory.h"

/* Without the other API there is no way to fail alike. */
static bool prepare(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (!cltape_call_succeeded(invocation->call))
        return cltape_invocation_skip(engine, invocation, "it failed to share with another API");
    return cltape_arguments_translate(engine, invocation);
}

void cltape_foreign_create(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (!prepare(engine, invocation))
        return;
    const struct cltape_object *mem = CLTAPE_RESULT(engine, call, MEM);
    cl_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    if (mem)
        invocation->result = (uintptr_t)cltape_driver_memory_create(
            engine->cl, CLTAPE_POINTER(invocation, context), &mem->mem.description,
            mem->mem.description.flags & access);
    else if (call->function->result.detail == CLTAPE_EVENT)
        cltape_invocation_substitute(engine, invocation, CLTAPE_ID_clCreateUserEvent,
                                     (uint64_t[]){CLTAPE_WORD(invocation, context), 0});
    if (!invocation->result)
        cltape_engine_refuse(engine, "no plain object can stand in for the shared one");
}

void cltape_foreign_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *object = CLTAPE_RESULT(engine, invocation->call, NO_OBJECT);
    if (!object)
        return;
    object->is_imitation = true;
    if (cltape_id_type(object->id) == CLTAPE_EVENT)
        engine->cl->clSetUserEventStatus(object->handle, CL_COMPLETE);
    else
        cltape_mems_created(engine, invocation);
    cltape_remarks_add(&engine->findings->notes,
                       "objects shared with another API were replayed as plain ones");
}

/* Enqueues a marker in the place of an acquire or a release. */
void cltape_foreign_enqueue_marker(struct cltape_engine *engine,
                                   struct cltape_invocation *invocation)
{
    if (prepare(engine, invocation))
        cltape_invocation_substitute(engine, invocation, CLTAPE_ID_clEnqueueMarkerWithWaitList,
                                     (uint64_t[]){CLTAPE_WORD(invocation, command_queue),
                                                  CLTAPE_WORD(invocation, num_events_in_wait_list),
                                                  CLTAPE_WORD(invocation, event_wait_list),
                                                  CLTAPE_WORD(invocation, event)});
}
