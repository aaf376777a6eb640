/* Command queues and events: which commands are known to be complete, which may be blocked, and
 * waiting for them.
 *
 * The engine often waits where the program did not: before it frees SVM, say, or reads an object
 * for its own ends. That is safe as long as every command can complete without the host. A user
 * event breaks that:
 *
 *     user = clCreateUserEvent()
 *     clEnqueueNDRangeKernel(queue, ..., 1, &user)    from here on `user` is *blocking*
 *     clSVMFree(unrelated)                            to wait for `queue` here is a deadlock
 *     clSetUserEventStatus(user, CL_COMPLETE)         nothing blocks any more
 *
 * A semaphore that has been waited for more often than signalled blocks in the same way. The engine
 * does not work out which commands are held back. While anything blocks, it takes all of them to
 * be, and waits only briefly for more than the program did. What needs a full wait, such as that
 * free, is deferred until nothing blocks.
 *
 * A blocked command also runs later than its place in the trace suggests, so the host or another
 * queue may still change what it will read. effects.c and transfers.c allow for that. */
#pragma once

#include "replayer/engine/core/invocation.h"

struct cltape_queues *cltape_queues_create(void);

/* Tells whether any user event or semaphore holds a command back. */
bool cltape_events_are_blocking(const struct cltape_engine *engine);

/* Tells whether a call's wait list has a user event that is not set. */
bool cltape_events_has_unset(const struct cltape_engine *engine, const struct cltape_call *call);

/* Has `callback` called each time that something stops blocking, until the time that leaves nothing
 * blocking: then `is_last` is true. Something must be blocking now. */
typedef void (*cltape_unblocked)(struct cltape_engine *engine, void *data, bool is_last);
void cltape_events_defer(struct cltape_engine *engine, cltape_unblocked callback, void *data);

/* Lists a launch of that command in the findings until it is known to be complete, as a suspect if
 * the driver crashes or hangs. `kernel` is an interned name. */
void cltape_queues_note_launch(struct cltape_engine *engine,
                               const struct cltape_invocation *invocation, const char *kernel);

/* Waits until an event, which may be NULL, has the status that the program saw it have. */
void cltape_queues_await_event(struct cltape_engine *engine, struct cltape_object *event,
                               cl_int seen);

/* Waits for all that a command follows, as the recorder did before its snapshot of a shared object.
 */
void cltape_queues_await_dependencies(struct cltape_engine *engine, const struct cltape_call *call);

/* Notes that a command is complete, and all that this implies in its queue, which may be NULL. */
void cltape_queue_complete(struct cltape_engine *engine, struct cltape_object *queue,
                           uint64_t command);

/* Keeps a way to wait for a queue that is about to be released. */
void cltape_queue_mark_release(struct cltape_engine *engine, struct cltape_object *queue);

/* Waits until a command is known to be complete. No user event may be blocking. */
void cltape_queue_await_command(struct cltape_engine *engine, struct cltape_object *queue,
                                uint64_t command);

/* Waits for all commands, but only briefly while a user event is blocking. It gives true if all are
 * complete. */
bool cltape_queues_drain(struct cltape_engine *engine);

/* Does the same for at most `seconds`, and gives up well before the wait would count as a hang. */
bool cltape_queues_drain_within(struct cltape_engine *engine, double seconds);

/* Gives the id of a queue that is in order, and 0 for any other or for NULL. */
static inline uint64_t cltape_queue_in_order_id(const struct cltape_object *queue)
{
    return queue && !queue->queue.is_out_of_order ? queue->id : 0;
}
