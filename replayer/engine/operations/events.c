#include "replayer/engine/operations/events.h"

#include "replayer/engine/operations/allocations.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/queues.h"

#include <math.h>

enum {
    POLL_MICROSECONDS = 100
};

static struct cltape_object *waited_event(const struct cltape_engine *engine,
                                          const struct cltape_call *call, size_t index)
{
    return cltape_object_lookup(engine, CLTAPE_ARG_ITEM(call, event_list, index), CLTAPE_EVENT);
}

static size_t waited_count(const struct cltape_call *call)
{
    return cltape_value_length(CLTAPE_ARG(call, event_list));
}

static void open_gate(struct cltape_engine *engine)
{
    cltape_effects_redo_gated(engine);
    if (--engine->gates > 0)
        return;
    engine->findings->may_deadlock = false;
    cltape_effects_end_gated(engine);
    cltape_allocations_end_gated(engine);
}

void cltape_events_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *event =
        cltape_object_lookup(engine, &invocation->call->result, CLTAPE_EVENT);
    if (event)
        event->event.is_unset = true;
}

void cltape_events_set(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *event = CLTAPE_OBJECT(engine, invocation->call, event, EVENT);
    engine->has_failed_event |= (cl_int)CLTAPE_ARG_NUMBER(invocation->call, execution_status) < 0;
    if (!event)
        return;
    if (event->event.is_blocking)
        open_gate(engine);
    event->event.is_unset = event->event.is_blocking = false;
}

void cltape_events_waited(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    for (size_t i = 0; i < waited_count(invocation->call); i++) {
        const struct cltape_object *event = waited_event(engine, invocation->call, i);
        if (event)
            cltape_queue_complete(engine, event->event.queue, event->event.command);
    }
}

void cltape_events_count_semaphores(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation)
{
    const struct cltape_value *list = CLTAPE_ARG(invocation->call, sema_objects);
    bool signals = invocation->function->operation == CLTAPE_OP_SIGNAL;
    for (size_t i = 0; i < cltape_value_length(list); i++) {
        struct cltape_object *object =
            cltape_object_lookup(engine, &list->items[i], CLTAPE_SEMAPHORE);
        if (object && signals && object->semaphore.signals++ < 0)
            open_gate(engine);
        if (object && !signals && --object->semaphore.signals < 0)
            engine->gates++;
    }
}

void cltape_events_count_gates(struct cltape_engine *engine, const struct cltape_call *call)
{
    for (size_t i = 0; i < waited_count(call); i++) {
        struct cltape_object *event = waited_event(engine, call, i);
        if (event && event->event.is_unset && !event->event.is_blocking) {
            event->event.is_blocking = true;
            engine->gates++;
        }
    }
}

bool cltape_events_has_unset(const struct cltape_engine *engine, const struct cltape_call *call)
{
    for (size_t i = 0; i < waited_count(call); i++) {
        const struct cltape_object *event = waited_event(engine, call, i);
        if (event && event->event.is_unset)
            return true;
    }
    return false;
}

double cltape_events_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

cl_int cltape_event_status(const struct cltape_engine *engine, cl_event event)
{
    cl_int status = CL_QUEUED;
    cl_int error = engine->cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                              sizeof status, &status, NULL);
    return error == CL_SUCCESS ? status : error;
}

bool cltape_event_await(const struct cltape_engine *engine, cl_event event, cl_int status,
                        double deadline)
{
    if (status == CL_COMPLETE && isinf(deadline)) {
        engine->cl->clWaitForEvents(1, &event);
        return true;
    }
    while (cltape_event_status(engine, event) > status) {
        if (cltape_events_now() >= deadline)
            return false;
        g_usleep(POLL_MICROSECONDS);
    }
    return true;
}

void cltape_events_reach(struct cltape_engine *engine, struct cltape_object *event, cl_int seen)
{
    if (!event || !event->handle || event->event.is_unset || seen > CL_RUNNING)
        return;
    struct cltape_object *queue = event->event.queue;
    if (seen == CL_RUNNING && queue && queue->handle)
        engine->cl->clFlush(queue->handle);
    cltape_event_await(engine, event->handle, MAX(seen, CL_COMPLETE), INFINITY);
    if (seen == CL_COMPLETE)
        cltape_queue_complete(engine, queue, event->event.command);
}
