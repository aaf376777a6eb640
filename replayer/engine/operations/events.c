#include "replayer/engine/operations/events.h"

#include "replayer/engine/operations/operations.h"

#include <math.h>

enum {
    POLL_MICROSECONDS = 100
};

struct deferred {
    cltape_unblocked callback;
    void *data;
};

struct cltape_events {
    uint64_t blocking; /* how many user events and semaphore waits block a command */
    bool has_failed;
    GArray *deferred;
};

struct cltape_events *cltape_events_create(void)
{
    struct cltape_events *events = g_new0(struct cltape_events, 1);
    events->deferred = g_array_new(false, false, sizeof(struct deferred));
    return events;
}

bool cltape_events_are_blocking(const struct cltape_engine *engine)
{
    return engine->events->blocking;
}

bool cltape_events_any_failed(const struct cltape_events *events)
{
    return events->has_failed;
}

void cltape_events_defer(struct cltape_events *events, cltape_unblocked callback, void *data)
{
    g_array_append_vals(events->deferred, &(struct deferred){callback, data}, 1);
}

static struct cltape_object *waited_event(const struct cltape_engine *engine,
                                          const struct cltape_call *call, size_t index)
{
    return cltape_object_lookup(engine, CLTAPE_ARG_ITEM(call, event_list, index), CLTAPE_EVENT);
}

static size_t waited_count(const struct cltape_call *call)
{
    return cltape_value_length(CLTAPE_ARG(call, event_list));
}

static void unblock(struct cltape_engine *engine)
{
    GArray *deferred = engine->events->deferred;
    bool is_last = --engine->events->blocking == 0;
    if (is_last)
        engine->findings->may_deadlock = false;
    for (guint i = 0; i < deferred->len; i++) {
        const struct deferred *item = &g_array_index(deferred, struct deferred, i);
        item->callback(engine, item->data, is_last);
    }
    if (is_last)
        g_array_set_size(deferred, 0);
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
    engine->events->has_failed |= (cl_int)CLTAPE_ARG_NUMBER(invocation->call, execution_status) < 0;
    if (!event)
        return;
    if (event->event.is_blocking)
        unblock(engine);
    event->event.is_unset = event->event.is_blocking = false;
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
            unblock(engine);
        if (object && !signals && --object->semaphore.signals < 0)
            engine->events->blocking++;
    }
}

void cltape_events_count_blocking(struct cltape_engine *engine, const struct cltape_call *call)
{
    for (size_t i = 0; i < waited_count(call); i++) {
        struct cltape_object *event = waited_event(engine, call, i);
        if (event && event->event.is_unset && !event->event.is_blocking) {
            event->event.is_blocking = true;
            engine->events->blocking++;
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
