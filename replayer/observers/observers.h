/* The observers that a task can name; plan/task.h says what each does. They run in the worker and
 * answer through its log. A worker plays one trace, so each keeps its state in its own file.
 *
 * To add one, give it a cltape_observer_kind, a file with its hooks, and a row in observers.c. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Returns NULL for CLTAPE_OBSERVE_NOTHING. */
const struct cltape_observer *cltape_observer_get(enum cltape_observer_kind kind);

/* The rest is for the observers themselves. */

extern const struct cltape_observer cltape_snapshot_observer, cltape_transcript_observer,
    cltape_transcript_and_unread_observer, cltape_types_observer, cltape_profile_observer,
    cltape_lockstep_observer, cltape_binaries_observer;
extern const struct cltape_observer cltape_examination_observer;

/* Waits for all commands, with as much time as the whole program took. Returns false at once if a
 * user event holds some back. */
bool cltape_observer_await_all(struct cltape_engine *engine);

extern const struct cltape_observer cltape_launch_memory_observer;
