/* When and how each call is made.
 *
 * One thread replays them all, so a call is made at its LEAVE: all that it may have waited for has
 * been replayed by then. The exception is a call whose effect others can see before it returns. If
 * anything happens while such a call is open, it starts early, without blocking. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_calls_init(struct cltape_engine *engine);
void cltape_calls_enter(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_calls_leave(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_calls_callback(struct cltape_engine *engine, const struct cltape_record *record);

/* The invocation of an open call; NULL for NULL. */
struct cltape_invocation *cltape_calls_find(const struct cltape_engine *engine,
                                            const struct cltape_call *call);

/* Whether a call that is still open must be made before another thread's next one, or a callback.
 */
bool cltape_call_can_start_early(const struct cltape_call *call,
                                 struct cltape_recorded_result recorded_result, bool for_callback);
