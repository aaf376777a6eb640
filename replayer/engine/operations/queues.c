#include "replayer/engine/operations/queues.h"

#include "replayer/engine/operations/events.h"
#include "replayer/engine/operations/pending_launches.h"

#include <math.h>

static const double brief_seconds = 0.25;

void cltape_queues_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *queue = cltape_object_lookup(engine, &call->result, CLTAPE_QUEUE);
    const struct cltape_value *flags = CLTAPE_ARG(call, properties);
    if (flags->type == CLTAPE_VALUE_LIST)
        flags = cltape_value_lookup(flags, CL_QUEUE_PROPERTIES);
    if (queue)
        queue->queue.is_out_of_order = flags->number & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

void cltape_queues_set_property(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *queue = CLTAPE_OBJECT(engine, call, command_queue, QUEUE);
    if (queue && CLTAPE_ARG_NUMBER(call, properties) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->queue.is_out_of_order = CLTAPE_ARG_NUMBER(call, enable);
}

/* An event that follows all that is in a queue, or NULL. */
static cl_event mark(const struct cltape_engine *engine, cl_command_queue queue)
{
    cl_event marker = NULL;
    if (engine->cl->clEnqueueMarker(queue, &marker) != CL_SUCCESS)
        return NULL;
    engine->cl->clFlush(queue);
    return marker;
}

static void complete_through(struct cltape_engine *engine, struct cltape_object *queue,
                             uint64_t command)
{
    cltape_pending_launches_complete(queue, 0, command);
    queue->queue.last_complete = MAX(queue->queue.last_complete, command);
    if (queue->queue.is_busy && command >= queue->queue.last_command) {
        queue->queue.is_busy = false;
        g_ptr_array_remove_fast(engine->busy_queues, queue);
    }
}

void cltape_queue_complete(struct cltape_engine *engine, struct cltape_object *queue,
                           uint64_t command)
{
    if (queue && queue->queue.is_out_of_order)
        cltape_pending_launches_complete(queue, command, command);
    else if (queue)
        complete_through(engine, queue, command);
}

void cltape_queues_finish(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (!cltape_invocation_prepare(engine, invocation))
        return;
    invocation->command = engine->commands;
    if (invocation->is_early)
        invocation->pending = mark(engine, cltape_pointer(CLTAPE_WORD(invocation, command_queue)));
    if (!invocation->pending)
        cltape_invocation_call(engine, invocation);
}

void cltape_queues_finished(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *queue = CLTAPE_OBJECT(engine, invocation->call, command_queue, QUEUE);
    if (queue)
        complete_through(engine, queue, invocation->command);
}

static struct cltape_object *queue_of(const struct cltape_engine *engine,
                                      const struct cltape_call *call)
{
    if (CLTAPE_HAS(call->function, command_queue))
        return CLTAPE_OBJECT(engine, call, command_queue, QUEUE);
    struct cltape_object *given =
        cltape_object_lookup(engine, CLTAPE_ARG_ITEM(call, queues, 0), CLTAPE_QUEUE);
    const struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, call, command_buffer, COMMAND_BUFFER);
    return given || !buffer ? given : buffer->command_buffer.queue;
}

void cltape_queues_enqueued(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *queue = invocation->queue = queue_of(engine, invocation->call);
    invocation->command = ++engine->commands;
    cltape_events_count_gates(engine, invocation->call);
    if (!queue)
        return;
    engine->findings->may_deadlock |= engine->gates && queue->queue.is_out_of_order &&
                                      (queue->is_imitation || !queue->pairing->is_identical);
    queue->queue.last_command = invocation->command;
    if (!queue->queue.is_busy)
        g_ptr_array_add(engine->busy_queues, queue);
    queue->queue.is_busy = true;
}

void cltape_queues_await(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->pending) {
        invocation->status = engine->cl->clWaitForEvents(1, &invocation->pending);
        engine->cl->clReleaseEvent(invocation->pending);
        /* A wait tells of a command that a user event failed; the call itself may not have. */
        if (invocation->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST &&
            engine->has_failed_event)
            invocation->status = invocation->recorded_result.status;
    }
    if (invocation->status == CL_SUCCESS && CLTAPE_ARG_NUMBER(invocation->call, blocking))
        cltape_queue_complete(engine, invocation->queue, invocation->command);
}

void cltape_queue_mark_release(struct cltape_engine *engine, struct cltape_object *queue)
{
    if (queue->queue.is_busy)
        queue->queue.release_marker = mark(engine, queue->handle);
}

static bool settle(struct cltape_engine *engine, struct cltape_object *queue, double deadline)
{
    cl_event marker = queue->handle ? mark(engine, queue->handle) : queue->queue.release_marker;
    bool is_idle = !marker || cltape_event_await(engine, marker, CL_COMPLETE, deadline);
    if (marker && (queue->handle || is_idle))
        engine->cl->clReleaseEvent(marker);
    if (is_idle) {
        queue->queue.release_marker = NULL;
        complete_through(engine, queue, engine->commands);
    }
    return is_idle;
}

void cltape_queue_await_command(struct cltape_engine *engine, struct cltape_object *queue,
                                uint64_t command)
{
    if (queue->queue.is_busy && queue->queue.last_complete < command)
        settle(engine, queue, INFINITY);
}

bool cltape_queues_drain_within(struct cltape_engine *engine, double seconds)
{
    double deadline = cltape_events_now() + (engine->gates ? MIN(seconds, brief_seconds) : seconds);
    /* Backwards, because a queue that has settled leaves the list. */
    for (guint i = engine->busy_queues->len; i-- > 0;)
        settle(engine, engine->busy_queues->pdata[i], deadline);
    return engine->busy_queues->len == 0;
}

void cltape_queues_drain(struct cltape_engine *engine)
{
    cltape_queues_drain_within(engine, INFINITY);
}
