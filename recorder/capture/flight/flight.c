#include "recorder/capture/flight/flight.h"

#include "recorder/capture/core/gate.h"
#include "recorder/capture/flight/markers.h"
#include "recorder/capture/flight/snapshot.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/polled.h"
#include "recorder/capture/objects/reading.h"
#include "recorder/channel/bulk.h"

/* How long other threads get to leave their calls. One may be waiting for a user event that only a
 * thread at the gate would set. */
static const uint64_t patience_ns = 2000000000, patience_with_user_events_ns = 50000000;
static const uint64_t nap_ns = 100000;

enum {
    MOST_ROUNDS = 8, /* of waiting for commands, while callbacks add new ones */
    BACKOFF = 10,    /* after a failure, the program runs this many times as long as that took */
};

static struct flight {
    _Atomic uint64_t launches, retry_ns;
    atomic_bool awaits_user_event; /* at the last try, and no user event has been set since */
    atomic_int unfinished_queues;  /* that the program has released */
} flight;

void cltape_flight_count(const struct cltape_function *function, cl_int status)
{
    if (status == CL_SUCCESS && cltape_function_enqueues(function) &&
        (function->operation == CLTAPE_OP_LAUNCH ||
         function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER))
        flight.launches++;
}

/* While a user event is not set, the order of commands tells which are held back. */
bool cltape_flight_skips(const struct cltape_function *function, const uint64_t *words)
{
    enum cltape_operation operation = function->operation;
    bool only_moves_data = operation == CLTAPE_OP_LAUNCH ||
                           (operation >= CLTAPE_OP_READ && operation <= CLTAPE_OP_FILL);
    bool skips = cltape_sender_is_paused() && !cltape_reading_has_unset_user_events() &&
                 (operation == CLTAPE_OP_FINISH || function->id == CLTAPE_ID_clFlush ||
                  (only_moves_data && CLTAPE_HAS(function, event) &&
                   !words[CLTAPE_POSITION(function, event)]));
    if (skips)
        cltape_snapshot_note_use(function, words);
    return skips;
}

static void CL_CALLBACK note_finished(cl_event marker, cl_int status, void *unused)
{
    (void)marker, (void)status, (void)unused;
    flight.unfinished_queues--;
}

/* A queue's commands go on after its last release. */
static void follow_released_queue(const struct cltape_capture *capture)
{
    const cl_icd_dispatch *cl = &capture->driver->call;
    const struct cltape_captured_object *queue = CLTAPE_OBJECT(capture, QUEUE, command_queue);
    cl_event marker;
    if (!queue || queue->retains || queue->queue.is_on_device ||
        cl->clEnqueueMarker(queue->handle, &marker) != CL_SUCCESS)
        return;
    flight.unfinished_queues++;
    if (cl->clSetEventCallback(marker, CL_COMPLETE, note_finished, NULL) != CL_SUCCESS)
        flight.unfinished_queues--;
    cl->clReleaseEvent(marker);
}

void cltape_flight_enter(struct cltape_capture *capture)
{
    const struct cltape_function *function = capture->call.function;
    if (function->id == CLTAPE_ID_clReleaseCommandQueue)
        follow_released_queue(capture);
    else if (function->operation >= CLTAPE_OP_READ)
        cltape_snapshot_note_use(function, capture->words);
    cltape_markers_enter(capture);
}

void cltape_flight_leave(struct cltape_capture *capture)
{
    const struct cltape_function *function = capture->call.function;
    cltape_flight_count(function, capture->call.status);
    cltape_markers_leave(capture);
    if (function->operation == CLTAPE_OP_SET_USER_EVENT)
        flight.awaits_user_event = false;
    if (capture->call.status == CL_SUCCESS)
        cltape_snapshot_follow(capture);
}

static bool await(bool (*condition)(void))
{
    uint64_t end =
        cltape_os_now_ns() +
        (cltape_reading_has_unset_user_events() ? patience_with_user_events_ns : patience_ns);
    while (!condition() && cltape_os_now_ns() < end)
        cltape_os_sleep(nap_ns);
    return condition();
}

static bool released_queues_are_finished(void)
{
    return flight.unfinished_queues <= 0;
}

static bool must_await_user_event(void)
{
    cltape_state_lock();
    bool must_wait = cltape_markers_fall_short();
    flight.awaits_user_event = must_wait;
    cltape_state_unlock();
    return must_wait;
}

static bool takes_commands(const struct cltape_captured_object *queue)
{
    return queue->retains >= 0 && !queue->queue.is_on_device;
}

/* This needs the state lock. */
static bool can_finish(const struct cltape_captured_object *queue)
{
    return takes_commands(queue) && !cltape_order_is_held_back(queue->queue.all);
}

/* A callback may release a queue meanwhile, so each is retained. A command may wait for one of
 * another queue, so all are flushed first. */
static bool finish_queues(const cl_icd_dispatch *cl)
{
    struct retained_queue {
        cl_command_queue handle;
        bool can_finish;
    };
    struct cltape_buffer list = {0};
    CLTAPE_FOR_EACH_OBJECT (queue, QUEUE) {
        cltape_state_lock();
        struct retained_queue retained = {queue->handle, can_finish(queue)};
        cltape_state_unlock();
        if (takes_commands(queue) && cl->clRetainCommandQueue(queue->handle) == CL_SUCCESS)
            cltape_buffer_append(&list, &retained, sizeof retained);
    }
    const struct retained_queue *queues = CLTAPE_ITEMS(&list, struct retained_queue);
    size_t count = CLTAPE_ITEM_COUNT(&list, struct retained_queue);
    for (size_t i = 0; i < count; i++)
        cl->clFlush(queues[i].handle);
    bool are_finished = !list.failed && cltape_markers_await(cl);
    for (size_t i = 0; i < count; i++) {
        are_finished =
            are_finished && (!queues[i].can_finish ||
                             cltape_reading_await_queue(cl, queues[i].handle) <= CL_COMPLETE);
        cl->clReleaseCommandQueue(queues[i].handle);
    }
    cltape_buffer_release(&list);
    return are_finished && await(released_queues_are_finished);
}

/* Closes the gate, with `finishes` at a moment when no command can run. */
static bool come_to_rest(const cl_icd_dispatch *cl, bool finishes)
{
    if (finishes) {
        cltape_state_lock();
        cltape_allocations_before_waiting();
        cltape_host_ptrs_before_waiting();
        cltape_state_unlock();
    }
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if ((finishes && must_await_user_event()) || !await(cltape_gate_is_clear) ||
            (finishes && (must_await_user_event() || !finish_queues(cl))))
            return false;
        if (cltape_gate_try_closing())
            return true;
    }
    return false;
}

/* The trace shows the wait as a clFinish, after which the results of all commands are known. Those
 * in a released queue go unchecked. */
static void record_finishes(void)
{
    cltape_markers_record_waits();
    CLTAPE_FOR_EACH_OBJECT (queue, QUEUE) {
        if (!can_finish(queue))
            continue;
        CLTAPE_EMIT(ENTER, cltape_number(CLTAPE_ID_clFinish), cltape_number(0), cltape_number(0),
                    cltape_handle(queue->id));
        CLTAPE_EMIT(LEAVE, cltape_number(0), cltape_null);
    }
    for (int is_last = 0; is_last < 2; is_last++) {
        CLTAPE_FOR_EACH_OBJECT (queue, QUEUE) {
            if (takes_commands(queue) != is_last)
                cltape_order_complete(queue->queue.all,
                                      is_last ? CLTAPE_CANCELLED : CLTAPE_SEEN_WAITING);
        }
    }
}

static void emit_mark(enum cltape_checkpoint_message type, struct cltape_value value)
{
    cltape_emit_record(cltape_thread_self(), (enum cltape_record_type)type, &value, 1);
}

/* Callbacks that make no call pass the gate, but need the state lock to send a chunk. */
static void take_checkpoint(struct cltape_capture *capture, bool has_snapshot)
{
    cltape_state_lock();
    if (has_snapshot)
        record_finishes();
    cltape_polled_forget();
    emit_mark(CLTAPE_CHECKPOINT_BEGIN, cltape_number(flight.launches));
    cltape_bulk_restart();
    cltape_sender_set_paused(!has_snapshot);
    cltape_state_unlock();
    if (has_snapshot)
        cltape_snapshot_send(capture);
    emit_mark(CLTAPE_CHECKPOINT_END, cltape_number(has_snapshot));
    if (has_snapshot) {
        cltape_state_lock();
        cltape_allocations_watch_anew();
        cltape_host_ptrs_watch_anew();
        cltape_state_unlock();
    }
    cltape_sender_end_checkpoint();
}

void cltape_flight_before_call(struct cltape_thread *thread, const union cltape_dispatch *driver)
{
    if (thread->gate_depth || thread->callback_depth || flight.awaits_user_event ||
        !cltape_sender_wants_checkpoint(flight.launches))
        return;
    uint64_t start_ns = cltape_os_now_ns();
    if (start_ns < flight.retry_ns || !cltape_gate_take(thread))
        return;
    struct cltape_capture capture = {.driver = driver, .thread = thread};
    bool has_snapshot = !cltape_sender_stays_paused(flight.launches);
    /* Another thread may just have taken one. */
    bool is_due = cltape_sender_wants_checkpoint(flight.launches);
    if (is_due && come_to_rest(&driver->call, has_snapshot)) {
        take_checkpoint(&capture, has_snapshot);
    } else if (is_due) {
        cltape_sender_put_off_checkpoint();
        if (!flight.awaits_user_event)
            flight.retry_ns = start_ns + (1 + BACKOFF) * (cltape_os_now_ns() - start_ns);
    }
    cltape_arena_release(&capture.arena);
    cltape_gate_open(thread);
}

void cltape_flight_forget(void)
{
    flight = (struct flight){0};
    cltape_gate_forget();
    cltape_markers_forget();
    cltape_snapshot_forget();
}
