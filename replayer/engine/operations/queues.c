#include "replayer/engine/operations/queues.h"

#include "common/driver_memory.h"
#include "replayer/engine/operations/operations.h"

#include <math.h>

/* How long a wait for all commands lasts while a user event may be blocking some. */
static const double brief_seconds = 0.25;

struct cltape_queues {
    GPtrArray *busy;   /* those with commands that are not known to be complete */
    uint64_t commands; /* how many have been enqueued, which numbers them */
    const char *kernel_names[CLTAPE_MOST_PENDING_LAUNCHES]; /* of the findings' pending launches */

    uint64_t blocking;     /* how many user events and semaphore waits block a command */
    GArray *deferred;      /* until nothing does */
    bool has_failed_event; /* the program has set a user event to an error */
};

struct deferred {
    cltape_unblocked callback;
    void *data;
};

struct queued_launch {
    uint64_t command;
    struct cltape_pending_launch *entry; /* in the findings; NULL once it is complete */
};

struct cltape_queues *cltape_queues_create(void)
{
    struct cltape_queues *queues = g_new0(struct cltape_queues, 1);
    queues->busy = g_ptr_array_new();
    queues->deferred = g_array_new(false, false, sizeof(struct deferred));
    return queues;
}

bool cltape_events_are_blocking(const struct cltape_engine *engine)
{
    return engine->queues->blocking;
}

void cltape_events_defer(struct cltape_engine *engine, cltape_unblocked callback, void *data)
{
    g_array_append_vals(engine->queues->deferred, &(struct deferred){callback, data}, 1);
}

static struct cltape_object *waited_event(const struct cltape_engine *engine,
                                          const struct cltape_call *call, size_t index)
{
    return CLTAPE_OBJECT_IN(engine, CLTAPE_ARG_ITEM(call, event_list, index), EVENT);
}

static size_t waited_count(const struct cltape_call *call)
{
    return cltape_value_length(CLTAPE_ARG(call, event_list));
}

static void unblock(struct cltape_engine *engine)
{
    GArray *deferred = engine->queues->deferred;
    bool is_last = --engine->queues->blocking == 0;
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
    struct cltape_object *event = CLTAPE_RESULT(engine, invocation->call, EVENT);
    if (event)
        event->event.is_unset = true;
}

void cltape_events_set(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *event = CLTAPE_OBJECT(engine, invocation->call, event, EVENT);
    engine->queues->has_failed_event |=
        (cl_int)CLTAPE_ARG_NUMBER(invocation->call, execution_status) < 0;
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
        struct cltape_object *object = CLTAPE_OBJECT_IN(engine, &list->items[i], SEMAPHORE);
        if (object && signals && object->semaphore.signals++ < 0)
            unblock(engine);
        if (object && !signals && --object->semaphore.signals < 0)
            engine->queues->blocking++;
    }
}

/* Notes that the unset user events in the wait list of an enqueued command now block. */
static void count_blocking(struct cltape_engine *engine, const struct cltape_call *call)
{
    for (size_t i = 0; i < waited_count(call); i++) {
        struct cltape_object *event = waited_event(engine, call, i);
        if (event && event->event.is_unset && !event->event.is_blocking) {
            event->event.is_blocking = true;
            engine->queues->blocking++;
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

/* Gives the kernel's entry in the findings, or NULL if they are all in use. */
static struct cltape_pending_launch *entry_of(struct cltape_engine *engine, const char *kernel)
{
    struct cltape_pending_launch *entries = engine->findings->pending_launches;
    const char **names = engine->queues->kernel_names;
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES && names[i]; i++)
        if (names[i] == kernel)
            return &entries[i];
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES; i++) {
        if (entries[i].launches == 0) {
            names[i] = kernel;
            g_strlcpy(entries[i].kernel, kernel, sizeof entries[i].kernel);
            return &entries[i];
        }
    }
    return NULL;
}

void cltape_queues_note_launch(struct cltape_engine *engine,
                               const struct cltape_invocation *invocation, const char *kernel)
{
    struct cltape_object *queue = invocation->queue;
    struct queued_launch launch = {invocation->command, queue ? entry_of(engine, kernel) : NULL};
    if (!launch.entry)
        return;
    launch.entry->launches++;
    launch.entry->last_call = engine->site.call;
    if (!queue->queue.launches)
        queue->queue.launches = g_array_new(false, false, sizeof launch);
    g_array_append_val(queue->queue.launches, launch);
}

/* Ends the launches among a queue's commands `first` to `last`, inclusive. */
static void complete_launches(struct cltape_object *queue, uint64_t first, uint64_t last)
{
    GArray *list = queue->queue.launches;
    if (!list)
        return;
    struct queued_launch *launches = (void *)list->data;
    guint *oldest = &queue->queue.first_launch;
    for (guint i = *oldest; i < list->len && launches[i].command <= last; i++) {
        if (launches[i].entry && launches[i].command >= first) {
            launches[i].entry->launches--;
            launches[i].entry = NULL;
        }
        *oldest += i == *oldest && !launches[i].entry;
    }
    if (*oldest > list->len / 2) {
        g_array_remove_range(list, 0, *oldest);
        *oldest = 0;
    }
}

void cltape_queues_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *queue = CLTAPE_RESULT(engine, call, QUEUE);
    if (queue)
        queue->queue.is_out_of_order =
            cltape_queue_properties_of(call) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

void cltape_queues_set_property(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *queue = CLTAPE_OBJECT(engine, call, command_queue, QUEUE);
    if (queue && CLTAPE_ARG_NUMBER(call, properties) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->queue.is_out_of_order = CLTAPE_ARG_NUMBER(call, enable);
}

/* Gives an event that follows all that is in a queue, or NULL. */
static cl_event enqueue_marker(const struct cltape_engine *engine, cl_command_queue queue)
{
    cl_event marker = NULL;
    if (engine->cl->clEnqueueMarker(queue, &marker) != CL_SUCCESS)
        return NULL;
    engine->cl->clFlush(queue);
    return marker;
}

static void complete_through(struct cltape_queues *queues, struct cltape_object *queue,
                             uint64_t command)
{
    complete_launches(queue, 0, command);
    queue->queue.last_complete = MAX(queue->queue.last_complete, command);
    if (queue->queue.is_busy && command >= queue->queue.last_command) {
        queue->queue.is_busy = false;
        g_ptr_array_remove_fast(queues->busy, queue);
    }
}

void cltape_queue_complete(struct cltape_engine *engine, struct cltape_object *queue,
                           uint64_t command)
{
    if (queue && queue->queue.is_out_of_order)
        complete_launches(queue, command, command);
    else if (queue)
        complete_through(engine->queues, queue, command);
}

void cltape_queues_finish(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    invocation->command = engine->queues->commands;
    if (invocation->is_early)
        invocation->pending =
            enqueue_marker(engine, cltape_pointer(CLTAPE_WORD(invocation, command_queue)));
    if (!invocation->pending)
        cltape_invocation_call(engine, invocation);
}

void cltape_queues_finished(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *queue = CLTAPE_OBJECT(engine, invocation->call, command_queue, QUEUE);
    if (queue)
        complete_through(engine->queues, queue, invocation->command);
}

static struct cltape_object *queue_of(const struct cltape_engine *engine,
                                      const struct cltape_call *call)
{
    if (CLTAPE_HAS(call->function, command_queue))
        return CLTAPE_OBJECT(engine, call, command_queue, QUEUE);
    struct cltape_object *given = CLTAPE_OBJECT_IN(engine, CLTAPE_ARG_ITEM(call, queues, 0), QUEUE);
    const struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, call, command_buffer, COMMAND_BUFFER);
    return given || !buffer ? given : buffer->command_buffer.queue;
}

/* Notes a command that the driver has taken, and gives the invocation its queue and its number. */
void cltape_queues_enqueued(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *queue = invocation->queue = queue_of(engine, invocation->call);
    invocation->command = ++engine->queues->commands;
    count_blocking(engine, invocation->call);
    if (!queue)
        return;
    engine->findings->may_deadlock |= cltape_events_are_blocking(engine) &&
                                      queue->queue.is_out_of_order &&
                                      (queue->is_imitation || !queue->pairing->is_identical);
    queue->queue.last_command = invocation->command;
    if (!queue->queue.is_busy)
        g_ptr_array_add(engine->queues->busy, queue);
    queue->queue.is_busy = true;
}

/* Does the waiting that an early call left out, and notes what a blocking command completed. */
void cltape_queues_await(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->pending) {
        invocation->status = engine->cl->clWaitForEvents(1, &invocation->pending);
        engine->cl->clReleaseEvent(invocation->pending);
        /* A wait tells of a command that a user event failed; the call itself may not have. */
        if (invocation->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST &&
            engine->queues->has_failed_event)
            invocation->status = invocation->recorded_result.status;
    }
    /* Intel returns from some blocking writes once it has copied the bytes, and before even the
     * earlier commands are complete. */
    if (invocation->status == CL_SUCCESS && CLTAPE_ARG_NUMBER(invocation->call, blocking) &&
        invocation->call->function->operation != CLTAPE_OP_WRITE)
        cltape_queue_complete(engine, invocation->queue, invocation->command);
}

void cltape_queue_mark_release(struct cltape_engine *engine, struct cltape_object *queue)
{
    if (queue->queue.is_busy)
        queue->queue.release_marker = enqueue_marker(engine, queue->handle);
}

static bool await_idle(struct cltape_engine *engine, struct cltape_object *queue, double deadline)
{
    cl_event marker =
        queue->handle ? enqueue_marker(engine, queue->handle) : queue->queue.release_marker;
    bool is_idle = !marker || cltape_event_await(engine->cl, marker, CL_COMPLETE, deadline);
    if (marker && (queue->handle || is_idle))
        engine->cl->clReleaseEvent(marker);
    if (is_idle) {
        queue->queue.release_marker = NULL;
        complete_through(engine->queues, queue, engine->queues->commands);
    }
    return is_idle;
}

void cltape_queue_await_command(struct cltape_engine *engine, struct cltape_object *queue,
                                uint64_t command)
{
    if (queue->queue.is_busy && queue->queue.last_complete < command)
        await_idle(engine, queue, INFINITY);
}

static bool drain(struct cltape_engine *engine, double seconds)
{
    GPtrArray *busy = engine->queues->busy;
    double deadline = cltape_events_now() +
                      (cltape_events_are_blocking(engine) ? MIN(seconds, brief_seconds) : seconds);
    /* It goes backwards, because a queue that is idle leaves the list. */
    for (guint i = busy->len; i-- > 0;)
        await_idle(engine, busy->pdata[i], deadline);
    return busy->len == 0;
}

bool cltape_queues_drain(struct cltape_engine *engine)
{
    return drain(engine, INFINITY);
}

bool cltape_queues_drain_within(struct cltape_engine *engine, double seconds)
{
    return drain(engine, MIN(seconds, engine->findings->current_seconds / 2));
}

void cltape_queues_events_waited(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_value *list = CLTAPE_ARG(invocation->call, event_list);
    for (size_t i = 0; i < cltape_value_length(list); i++) {
        const struct cltape_object *event = CLTAPE_OBJECT_IN(engine, &list->items[i], EVENT);
        if (event)
            cltape_queue_complete(engine, event->event.queue, event->event.command);
    }
}

void cltape_queues_await_event(struct cltape_engine *engine, struct cltape_object *event,
                               cl_int seen)
{
    if (!event || !event->handle || event->event.is_unset || seen > CL_RUNNING)
        return;
    struct cltape_object *queue = event->event.queue;
    if (seen == CL_RUNNING && queue && queue->handle)
        engine->cl->clFlush(queue->handle);
    cltape_event_await(engine->cl, event->handle, MAX(seen, CL_COMPLETE), INFINITY);
    if (seen == CL_COMPLETE)
        cltape_queue_complete(engine, queue, event->event.command);
}

void cltape_queues_await_dependencies(struct cltape_engine *engine, const struct cltape_call *call)
{
    const struct cltape_object *queue = CLTAPE_OBJECT(engine, call, command_queue, QUEUE);
    const struct cltape_value *waited = CLTAPE_ARG(call, event_wait_list);
    for (size_t i = 0; i < cltape_value_length(waited); i++) {
        const struct cltape_object *event = CLTAPE_OBJECT_IN(engine, &waited->items[i], EVENT);
        if (event && event->handle && !event->event.is_unset)
            engine->cl->clWaitForEvents(1, (const cl_event *)&event->handle);
    }
    if (queue && queue->handle)
        engine->cl->clFinish(queue->handle);
}
