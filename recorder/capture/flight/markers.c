#include "recorder/capture/flight/markers.h"

#include "recorder/capture/core/emit.h"
#include "recorder/capture/memory/order.h"
#include "recorder/capture/objects/reading.h"

#include <string.h>

enum {
    MOST_MARKERS = 256
};

struct own_marker {
    cl_event event;
    cltape_id id;
    struct cltape_order_node *before;  /* the commands that it waits for */
    struct cltape_order_node *awaited; /* what the command after it waits for */
};

static struct own_markers {
    struct own_marker all[MOST_MARKERS];
    size_t count;
    struct cltape_order_node
        *obstacles; /* the commands that rule out a checkpoint until they run */
} markers;

static void add_obstacle(struct cltape_order_node *node)
{
    if (!cltape_order_is_held_back(markers.obstacles))
        cltape_order_replace(&markers.obstacles, NULL);
    if (cltape_order_is_held_back(node))
        cltape_order_join(&markers.obstacles, node);
}

#define EMIT_ENTER(function, ...)                                                               \
    CLTAPE_EMIT(ENTER, cltape_number(CLTAPE_ID_##function), cltape_number(0), cltape_number(0), \
                __VA_ARGS__)

/* Returns the events in the call's wait list that are held back, as one node, or NULL. */
static struct cltape_order_node *join_awaited(struct cltape_capture *capture)
{
    struct cltape_order_node *awaited = NULL;
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(&capture->call, event_list)); i++) {
        const struct cltape_captured_object *event =
            cltape_capture_listed(capture, CLTAPE_ARG_event_list, i, CLTAPE_EVENT);
        if (event && cltape_order_is_held_back(event->event.node))
            cltape_order_join(&awaited, event->event.node);
    }
    return awaited;
}

/* Returns NULL if there is none. Rusticl reports no command as complete before all that were
 * flushed with it, so the marker gets a flush of its own. Oclgrind's flush would wait for the user
 * event. */
static cl_event enqueue_marker(struct cltape_capture *capture, cl_command_queue queue)
{
    const cl_icd_dispatch *cl = &capture->driver->call;
    void *device = cltape_pointer(CLTAPE_ASK_NUMBER(capture, CommandQueue, queue, CL_QUEUE_DEVICE));
    struct cltape_value name = CLTAPE_ASK(capture, Device, device, CL_DEVICE_NAME);
    cl_event event;
    if (strstr(cltape_value_text(&name), "Oclgrind") ||
        cl->clEnqueueMarker(queue, &event) != CL_SUCCESS)
        return NULL;
    cl->clFlush(queue);
    return event;
}

/* This takes over the marker's event and `awaited`, and returns true, if there is room. */
static bool list_marker(const struct cltape_captured_object *queue, struct own_marker marker)
{
    if (!marker.event || markers.count == MOST_MARKERS) {
        add_obstacle(marker.awaited);
        cltape_order_replace(&marker.awaited, NULL);
        return false;
    }
    marker.id = cltape_object_next_id(CLTAPE_EVENT);
    cltape_order_replace(&marker.before, queue->queue.all);
    markers.all[markers.count++] = marker;
    EMIT_ENTER(clEnqueueMarkerWithWaitList, cltape_handle(queue->id), cltape_number(0), cltape_null,
               CLTAPE_OPAQUE);
    CLTAPE_EMIT(LEAVE, cltape_number(0), cltape_null, cltape_handle(marker.id));
    return true;
}

static struct cltape_captured_object *queue_of_command(struct cltape_capture *capture)
{
    return cltape_function_enqueues(capture->call.function)
               ? CLTAPE_OBJECT(capture, QUEUE, command_queue)
               : NULL;
}

void cltape_markers_enter(struct cltape_capture *capture)
{
    struct cltape_captured_object *queue = queue_of_command(capture);
    if (queue && queue->queue.enqueuing++)
        queue->queue.has_rival_threads = true;
    if (!queue || !cltape_reading_has_unset_user_events() || queue->queue.is_out_of_order)
        return;
    cltape_state_lock();
    struct own_marker marker = {.awaited = join_awaited(capture)};
    cltape_state_unlock();
    if (!marker.awaited)
        return;
    marker.event = enqueue_marker(capture, queue->handle);
    cltape_state_lock();
    bool is_listed = list_marker(queue, marker);
    cltape_state_unlock();
    if (!is_listed && marker.event)
        capture->driver->call.clReleaseEvent(marker.event);
}

static void release_passed(const cl_icd_dispatch *cl)
{
    cl_event passed[MOST_MARKERS];
    size_t kept = 0, count = 0;
    cltape_state_lock();
    for (struct own_marker *marker = markers.all; marker < markers.all + markers.count; marker++) {
        if (cltape_order_is_held_back(marker->awaited)) {
            markers.all[kept++] = *marker;
            continue;
        }
        passed[count++] = marker->event;
        cltape_order_replace(&marker->before, NULL);
        cltape_order_replace(&marker->awaited, NULL);
        EMIT_ENTER(clReleaseEvent, cltape_handle(marker->id));
        CLTAPE_EMIT(LEAVE, cltape_number(0), cltape_null);
    }
    markers.count = kept;
    cltape_state_unlock();
    while (count)
        cl->clReleaseEvent(passed[--count]);
}

/* Drivers differ in which commands fail with a user event, and when. */
static void see_failure(void)
{
    cltape_state_lock();
    CLTAPE_FOR_EACH_OBJECT (queue, QUEUE) {
        add_obstacle(queue->queue.all);
    }
    cltape_state_unlock();
}

void cltape_markers_leave(struct cltape_capture *capture)
{
    const struct cltape_function *function = capture->call.function;
    struct cltape_captured_object *queue = queue_of_command(capture);
    if (queue)
        queue->queue.enqueuing--;
    if (function->operation == CLTAPE_OP_SET_USER_EVENT) {
        release_passed(&capture->driver->call);
        if (CLTAPE_WORD(capture, execution_status))
            see_failure();
    }
    if (!capture->queue || !cltape_function_enqueues(function) ||
        (cltape_function_may_span_cut(function) && !capture->will_fail) ||
        !cltape_reading_has_unset_user_events())
        return;
    cltape_state_lock();
    add_obstacle(capture->queue->queue.all);
    cltape_state_unlock();
}

/* In a queue that is out of order, or that two threads fill at once, a command that runs may come
 * after the marker. */
bool cltape_markers_fall_short(void)
{
    bool falls_short = cltape_order_is_held_back(markers.obstacles);
    CLTAPE_FOR_EACH_OBJECT (queue, QUEUE) {
        bool is_followed =
            !queue->queue.is_out_of_order && !queue->queue.has_rival_threads && queue->retains >= 0;
        falls_short |= cltape_order_is_held_back(queue->queue.blocked_calls) ||
                       (!is_followed && cltape_order_is_held_back(queue->queue.all));
    }
    return falls_short;
}

/* A callback may set a user event meanwhile, so the markers are retained. */
bool cltape_markers_await(const cl_icd_dispatch *cl)
{
    cl_event due[MOST_MARKERS];
    size_t count = 0;
    cltape_state_lock();
    for (size_t i = 0; i < markers.count; i++)
        if (!cltape_order_is_held_back(markers.all[i].before) &&
            cl->clRetainEvent(markers.all[i].event) == CL_SUCCESS)
            due[count++] = markers.all[i].event;
    cltape_state_unlock();
    bool are_complete = true;
    while (count--) {
        are_complete = are_complete && cltape_reading_await_event(cl, due[count]) == CL_COMPLETE;
        cl->clReleaseEvent(due[count]);
    }
    return are_complete;
}

void cltape_markers_record_waits(void)
{
    for (struct own_marker *marker = markers.all; marker < markers.all + markers.count; marker++) {
        if (cltape_order_is_held_back(marker->before))
            continue;
        struct cltape_value event = cltape_handle(marker->id);
        EMIT_ENTER(clWaitForEvents, cltape_number(1), cltape_list_of(&event, 1));
        CLTAPE_EMIT(LEAVE, cltape_number(0), cltape_null);
        cltape_order_complete(marker->before, CLTAPE_SEEN_WAITING);
    }
}

void cltape_markers_forget(void)
{
    markers = (struct own_markers){0};
}
