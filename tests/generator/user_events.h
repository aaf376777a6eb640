/* User events that hold commands back until the host has to wait for them. */
#pragma once

#include "tests/generator/device.h"

/* A set has one bit for each user event. */
typedef uint64_t user_event_set;

bool user_events_exhausted(void);
/* Makes a user event and adds it to `set`. */
cl_event user_event_create(user_event_set *set);
void user_events_complete(user_event_set set);
void user_events_complete_all(void);
void user_events_release_completed(void);

/* Call these around a wait for commands behind `set`. The events are completed first, or by a
 * second thread while this one is blocked. */
void user_events_begin_wait(user_event_set set);
void user_events_end_wait(void);
