/* Plays the DEEP records of a trace, as result/deep.h explains. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Whether this run judges them. */
static inline bool cltape_deep_is_played(const struct cltape_engine *engine)
{
    return engine->plan->prescan->is_deep && !engine->task->ignores_deep &&
           (!engine->observer || engine->task->plays_deep);
}

/* In such a run, call this for each command that the driver has taken, before its writes are noted.
 */
void cltape_deep_follow(struct cltape_engine *engine, const struct cltape_invocation *invocation);

void cltape_deep_play(struct cltape_engine *engine, const struct cltape_record *record);
