/* User events and semaphores, and waiting for any event.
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

struct cltape_events *cltape_events_create(void);

/* Notes that the unset user events in the wait list of an enqueued command now block. */
void cltape_events_count_blocking(struct cltape_engine *engine, const struct cltape_call *call);

/* Tells whether any user event or semaphore holds a command back. */
bool cltape_events_are_blocking(const struct cltape_engine *engine);

/* Tells whether a call's wait list has a user event that is not set. */
bool cltape_events_has_unset(const struct cltape_engine *engine, const struct cltape_call *call);

/* Tells whether the program has set any user event to an error. */
bool cltape_events_any_failed(const struct cltape_events *events);

/* Has `callback` called each time that something stops blocking, until the time that leaves nothing
 * blocking: then `is_last` is true. Something must be blocking now. */
typedef void (*cltape_unblocked)(struct cltape_engine *engine, void *data, bool is_last);
void cltape_events_defer(struct cltape_events *events, cltape_unblocked callback, void *data);

/* Waits until an event has reached a status. It gives false if the deadline comes first, which may
 * be INFINITY. */
bool cltape_event_await(const struct cltape_engine *engine, cl_event event, cl_int status,
                        double deadline);

/* Gives the time that deadlines go by, in seconds. */
double cltape_events_now(void);

/* Gives an event's execution status, or the error of the query for it. */
cl_int cltape_event_status(const struct cltape_engine *engine, cl_event event);
