#include "replayer/observers/observers.h"

#include "replayer/engine/operations/queues.h"

bool cltape_observer_await_all(struct cltape_engine *engine)
{
    if (cltape_events_are_blocking(engine))
        return false;
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    cltape_queues_drain(engine);
    return true;
}

static void await_command(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->queue)
        cltape_observer_await_all(engine);
}

static void finish_queue(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (!invocation->queue || cltape_events_are_blocking(engine))
        return;
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    engine->cl->clFinish(invocation->queue->handle);
    cltape_queue_complete(engine, invocation->queue, invocation->command);
}

const struct cltape_observer *cltape_observer_get(enum cltape_observer_kind kind)
{
    static const struct cltape_observer outcomes, finish_each = {.after = finish_queue},
                                                  await_each = {.after = await_command};
    static const struct cltape_observer *const observers[CLTAPE_OBSERVER_KIND_COUNT] = {
        [CLTAPE_OBSERVE_OUTCOMES] = &outcomes,
        [CLTAPE_OBSERVE_FINISH_EACH] = &finish_each,
        [CLTAPE_OBSERVE_AWAIT_EACH] = &await_each,
        [CLTAPE_OBSERVE_SNAPSHOT] = &cltape_snapshot_observer,
        [CLTAPE_OBSERVE_TRANSCRIPT] = &cltape_transcript_observer,
        [CLTAPE_OBSERVE_TRANSCRIPT_AND_UNREAD] = &cltape_transcript_and_unread_observer,
        [CLTAPE_OBSERVE_TYPES] = &cltape_types_observer,
        [CLTAPE_OBSERVE_LAUNCH_MEMORY] = &cltape_launch_memory_observer,
        [CLTAPE_OBSERVE_PROFILE] = &cltape_profile_observer,
        [CLTAPE_OBSERVE_LOCKSTEP] = &cltape_lockstep_observer,
        [CLTAPE_OBSERVE_EXAMINATION] = &cltape_examination_observer,
        [CLTAPE_OBSERVE_BINARIES] = &cltape_binaries_observer,
    };
    return observers[kind];
}
