/* Command queues: what is pending in them, and waiting for it where the program did not have to. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_queues_created(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_queues_set_property(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_queues_finish(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_queues_finished(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Notes a command that the driver has taken. */
void cltape_queues_enqueued(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Does the waiting that an early call left out, and notes what a blocking command completed. */
void cltape_queues_await(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Notes that a command is complete, and all that this implies in its queue, which may be NULL. */
void cltape_queue_complete(struct cltape_engine *engine, struct cltape_object *queue,
                           uint64_t command);

/* Keeps a way to wait for a queue that is about to be released. */
void cltape_queue_mark_release(struct cltape_engine *engine, struct cltape_object *queue);

/* Waits until a command is known to be complete. There must be no gate. */
void cltape_queue_await_command(struct cltape_engine *engine, struct cltape_object *queue,
                                uint64_t command);

/* Waits for all commands; only briefly, if some may be held back by what the program does later. */
void cltape_queues_drain(struct cltape_engine *engine);

/* The same with a limit in any case. True if all are complete. */
bool cltape_queues_drain_within(struct cltape_engine *engine, double seconds);

/* The lane of a command, as writers.h has it. */
static inline uint64_t cltape_queue_in_order_id(const struct cltape_object *queue)
{
    return queue && !queue->queue.is_out_of_order ? queue->id : 0;
}
