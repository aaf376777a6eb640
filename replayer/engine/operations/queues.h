/* Command queues: which of their commands are known to be complete, and waiting for commands where
 * the program did not have to. events.h says when that is safe. */
#pragma once

#include "replayer/engine/operations/events.h"

struct cltape_queues *cltape_queues_create(void);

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
