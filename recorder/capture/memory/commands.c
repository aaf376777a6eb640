#include "recorder/capture/memory/commands.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/polled.h"
#include "recorder/capture/memory/sources.h"

static size_t list_length(const struct cltape_capture *capture, enum cltape_parameter_name list)
{
    return cltape_value_length(cltape_call_arg(&capture->call, list));
}

static struct cltape_captured_object *queue_of(const struct cltape_capture *capture)
{
    if (CLTAPE_HAS(capture->call.function, command_queue))
        return CLTAPE_OBJECT(capture, QUEUE, command_queue);
    if (list_length(capture, CLTAPE_ARG_queues))
        return cltape_capture_listed(capture, CLTAPE_ARG_queues, 0, CLTAPE_QUEUE);
    const struct cltape_captured_object *buffer =
        CLTAPE_OBJECT(capture, COMMAND_BUFFER, command_buffer);
    return buffer ? buffer->command_buffer.queue : NULL;
}

static void wait_for_listed(struct cltape_capture *capture, enum cltape_parameter_name list,
                            enum cltape_object_type type)
{
    for (size_t i = 0; i < list_length(capture, list); i++) {
        const struct cltape_captured_object *object = cltape_capture_listed(capture, list, i, type);
        if (object) {
            cltape_order_join(&capture->after, object->event.node);
            capture->will_fail |= object->event.has_failed;
        }
    }
}

static bool waits_for_whole_queue(const struct cltape_capture *capture,
                                  const struct cltape_captured_object *queue)
{
    enum cltape_operation operation = capture->call.function->operation;
    bool is_fence = operation == CLTAPE_OP_MARKER || operation == CLTAPE_OP_BARRIER;
    return !queue->queue.is_out_of_order ||
           (is_fence && !list_length(capture, CLTAPE_ARG_event_list));
}

static void begin_blocking(struct cltape_capture *capture)
{
    cltape_allocations_before_waiting();
    cltape_host_ptrs_before_waiting();
    cltape_polled_before_wait(capture);
}

/* Whether the command runs a function of the program, which may fill the source of a later one. */
static bool calls_program(const struct cltape_capture *capture)
{
    enum cltape_operation operation = capture->call.function->operation;
    return operation == CLTAPE_OP_NATIVE_KERNEL ||
           (operation == CLTAPE_OP_FREE && CLTAPE_WORD(capture, pfn_notify));
}

/* Whether the command frees memory, or hands over to another API that the program can wait for. */
static bool shows_progress(const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    return operation == CLTAPE_OP_FREE || operation == CLTAPE_OP_RELEASE_FOREIGN ||
           operation == CLTAPE_OP_SIGNAL;
}

void cltape_commands_begin(struct cltape_capture *capture,
                           void (*add_effects)(struct cltape_capture *))
{
    cltape_state_lock();
    const struct cltape_captured_object *queue = capture->queue = queue_of(capture);
    if (queue)
        cltape_order_join(&capture->after, waits_for_whole_queue(capture, queue)
                                               ? queue->queue.all
                                               : queue->queue.barrier);
    wait_for_listed(capture, CLTAPE_ARG_event_list, CLTAPE_EVENT);
    if (capture->call.function->operation != CLTAPE_OP_SIGNAL)
        wait_for_listed(capture, CLTAPE_ARG_sema_objects, CLTAPE_SEMAPHORE);
    if (CLTAPE_ARG_NUMBER(&capture->call, blocking)) {
        if (queue && cltape_order_is_held_back(capture->after))
            cltape_order_join(&capture->queue->queue.blocked_calls, capture->after);
        begin_blocking(capture);
    }
    if (calls_program(capture))
        cltape_sources_stop();
    else if (shows_progress(&capture->call))
        cltape_sources_drop_all();
    enum cltape_operation operation = capture->call.function->operation;
    bool may_outlast_pause = operation == CLTAPE_OP_MAP || operation == CLTAPE_OP_UNMAP ||
                             cltape_order_is_held_back(capture->after);
    if (add_effects && (may_outlast_pause || !cltape_sender_is_paused()))
        add_effects(capture);
    cltape_state_unlock();
}

struct cltape_order_node *cltape_commands_node(struct cltape_capture *capture)
{
    const struct cltape_captured_object *queue = capture->queue;
    if (!capture->node)
        capture->node = cltape_order_create_command(
            capture->after, queue && !queue->queue.is_out_of_order ? queue->id : 0);
    return capture->node;
}

/* Makes later commands follow this one. That is certain only once the driver has accepted it. */
static void publish(struct cltape_capture *capture, struct cltape_order_node *node)
{
    const struct cltape_call *call = &capture->call;
    if (capture->queue)
        cltape_order_join(&capture->queue->queue.all, node);
    if (capture->queue && call->function->operation == CLTAPE_OP_BARRIER)
        cltape_order_join(&capture->queue->queue.barrier, node);

    struct cltape_captured_object *event =
        CLTAPE_ARG_ID(call, event)
            ? cltape_object_of(CLTAPE_EVENT, *(void **)CLTAPE_RAW(capture, event))
            : NULL;
    if (event) {
        cltape_order_replace(&event->event.node, node);
        event->event.owns_node = node == capture->node;
        event->event.has_failed = capture->will_fail;
    }
    if (call->function->operation != CLTAPE_OP_SIGNAL)
        return;
    for (size_t i = 0; i < list_length(capture, CLTAPE_ARG_sema_objects); i++) {
        struct cltape_captured_object *semaphore =
            cltape_capture_listed(capture, CLTAPE_ARG_sema_objects, i, CLTAPE_SEMAPHORE);
        if (semaphore)
            cltape_order_replace(&semaphore->event.node, node);
    }
}

static void forget_nodes(struct cltape_capture *capture)
{
    cltape_order_replace(&capture->node, NULL);
    cltape_order_replace(&capture->after, NULL);
}

void cltape_commands_end(struct cltape_capture *capture)
{
    struct cltape_order_node *node = capture->node ? capture->node : capture->after;
    cltape_polled_after_wait(capture);
    if (!node && !capture->will_fail)
        return;
    bool has_succeeded = capture->call.status == CL_SUCCESS;
    cltape_state_lock();
    if (has_succeeded && CLTAPE_ARG_NUMBER(&capture->call, blocking))
        cltape_order_complete(node, CLTAPE_SEEN_WAITING);
    if (!has_succeeded || capture->will_fail)
        cltape_order_cancel(capture->node, CLTAPE_REFUSED);
    if (has_succeeded)
        publish(capture, node);
    forget_nodes(capture);
    cltape_state_unlock();
}

bool cltape_commands_are_held_back(struct cltape_capture *capture)
{
    cltape_state_lock();
    const struct cltape_captured_object *queue = queue_of(capture);
    bool is_held_back = queue && cltape_order_is_held_back(queue->queue.all);
    for (size_t i = 0; i < list_length(capture, CLTAPE_ARG_event_list); i++) {
        const struct cltape_captured_object *event =
            cltape_capture_listed(capture, CLTAPE_ARG_event_list, i, CLTAPE_EVENT);
        is_held_back |= event && cltape_order_is_held_back(event->event.node);
    }
    cltape_state_unlock();
    return is_held_back;
}

void cltape_commands_after_queue_properties(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    const struct cltape_value *properties = CLTAPE_ARG(call, properties);
    if (properties->type == CLTAPE_VALUE_LIST)
        properties = cltape_value_lookup(properties, CL_QUEUE_PROPERTIES);
    /* A queue on the device is out of order too. */
    if (call->status != CL_SUCCESS ||
        !(properties->number & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return;
    bool is_change = CLTAPE_HAS(call->function, enable);
    cltape_state_lock();
    struct cltape_captured_object *queue =
        is_change ? queue_of(capture) : CLTAPE_RESULT_OBJECT(capture, QUEUE);
    if (queue) {
        queue->queue.is_out_of_order = !is_change || CLTAPE_ARG_NUMBER(call, enable);
        queue->queue.is_on_device = properties->number & CL_QUEUE_ON_DEVICE;
    }
    cltape_state_unlock();
}

void cltape_commands_after_create_command_buffer(struct cltape_capture *capture)
{
    if (cltape_id_type(cltape_value_id(&capture->call.result)) != CLTAPE_COMMAND_BUFFER)
        return;
    struct cltape_captured_object *buffer = CLTAPE_RESULT_OBJECT(capture, COMMAND_BUFFER);
    if (buffer)
        buffer->command_buffer.queue = queue_of(capture);
}

void cltape_commands_after_create_user_event(struct cltape_capture *capture)
{
    if (!cltape_value_id(&capture->call.result))
        return;
    cltape_state_lock();
    struct cltape_captured_object *event = CLTAPE_RESULT_OBJECT(capture, EVENT);
    if (event) {
        event->event.is_user_event = true;
        event->event.node = cltape_order_create_user_event();
    }
    cltape_state_unlock();
}

void cltape_commands_before_set_user_event(struct cltape_capture *capture)
{
    cl_int status = (cl_int)CLTAPE_WORD(capture, execution_status);
    cltape_state_lock();
    struct cltape_captured_object *event = CLTAPE_OBJECT(capture, EVENT, event);
    if (event && event->event.is_user_event && status <= CL_COMPLETE &&
        cltape_order_is_held_back(event->event.node)) {
        event->event.has_failed = status < CL_COMPLETE;
        cltape_order_set_user_event(event->event.node, event->event.has_failed);
    }
    cltape_state_unlock();
}

void cltape_commands_before_wait(struct cltape_capture *capture)
{
    cltape_state_lock();
    const struct cltape_captured_object *queue = capture->queue = queue_of(capture);
    if (queue)
        cltape_order_join(&capture->after, queue->queue.all);
    wait_for_listed(capture, CLTAPE_ARG_event_list, CLTAPE_EVENT);
    begin_blocking(capture);
    cltape_state_unlock();
}

/* A wait has reported that some event failed, so this asks which ones did, as the program may. */
static void see_each_status(struct cltape_capture *capture)
{
    for (size_t i = 0; i < list_length(capture, CLTAPE_ARG_event_list); i++) {
        const struct cltape_captured_object *event =
            cltape_capture_listed(capture, CLTAPE_ARG_event_list, i, CLTAPE_EVENT);
        if (!event)
            continue;
        struct cltape_value status =
            CLTAPE_ASK(capture, Event, event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS);
        if (status.type == CLTAPE_VALUE_BYTES)
            cltape_commands_see_status(event->handle, (cl_int)cltape_answer_number(&status),
                                       CLTAPE_SEEN_LATE);
    }
}

void cltape_commands_after_wait(struct cltape_capture *capture)
{
    cl_int status = capture->call.status;
    cltape_polled_after_wait(capture);
    if (!capture->after)
        return;
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        see_each_status(capture);
    cltape_state_lock();
    if (status == CL_SUCCESS)
        cltape_order_complete(capture->after, CLTAPE_SEEN_WAITING);
    else if (capture->call.function->operation == CLTAPE_OP_FINISH)
        cltape_order_complete(capture->after, CLTAPE_CANCELLED);
    forget_nodes(capture);
    cltape_state_unlock();
}

void cltape_commands_after_poll(struct cltape_capture *capture)
{
    if (CLTAPE_HAS(capture->call.function, event))
        cltape_commands_see_status(CLTAPE_RAW(capture, event),
                                   cltape_call_seen_status(&capture->call), CLTAPE_SEEN_POLLING);
}

/* CL_RUNNING is not taken to prove anything about earlier commands: a driver may say it of a whole
 * batch. The program may take it so, though. */
void cltape_commands_see_status(cl_event handle, cl_int status, enum cltape_completion how)
{
    if (status > CL_RUNNING)
        return;
    cltape_state_lock();
    struct cltape_captured_object *event = cltape_object_of(CLTAPE_EVENT, handle);
    if (status == CL_RUNNING) {
        cltape_sources_drop_all();
    } else if (event && status == CL_COMPLETE) {
        cltape_order_complete(event->event.node, how);
        cltape_polled_note_event(event->id);
    } else if (event) {
        event->event.has_failed = true;
        cltape_order_cancel(event->event.owns_node ? event->event.node : NULL, CLTAPE_CANCELLED);
    }
    cltape_state_unlock();
}
