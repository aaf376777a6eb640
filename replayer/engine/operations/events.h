/* Events and semaphores: waiting for what the program saw happen, and knowing when waiting is safe.
 *
 * A gate is a user event or a semaphore that holds a command back until a later call. While there
 * is one, the engine must not wait for more than the program did. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_events_created(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_events_set(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_events_waited(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_events_count_semaphores(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation);

/* These look at a call's wait list. */
void cltape_events_count_gates(struct cltape_engine *engine, const struct cltape_call *call);
bool cltape_events_has_unset(const struct cltape_engine *engine, const struct cltape_call *call);

/* Waits until an event, which may be NULL, has come as far as the program saw it come. */
void cltape_events_reach(struct cltape_engine *engine, struct cltape_object *event, cl_int seen);

/* False if the deadline, which may be INFINITY, comes first. */
bool cltape_event_await(const struct cltape_engine *engine, cl_event event, cl_int status,
                        double deadline);

/* The clock of deadlines, in seconds. */
double cltape_events_now(void);

/* An execution status, or the error of the query for it. */
cl_int cltape_event_status(const struct cltape_engine *engine, cl_event event);
