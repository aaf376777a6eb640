#include "replayer/observers/sync_each.h"

#include "replayer/engine/operations/queues.h"

bool cltape_sync_each_await(struct cltape_engine *engine)
{
    if (cltape_events_are_blocking(engine))
        return false;
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    cltape_queues_drain(engine);
    return true;
}

static void await_marker(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->queue)
        cltape_sync_each_await(engine);
}

static void finish(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (!invocation->queue || cltape_events_are_blocking(engine))
        return;
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    engine->cl->clFinish(invocation->queue->handle);
    cltape_queue_complete(engine, invocation->queue, invocation->command);
}

struct cltape_observer cltape_sync_each(const char *suspect_function)
{
    return (struct cltape_observer){
        .after = g_str_equal(suspect_function, "clFinish") ? await_marker : finish};
}
