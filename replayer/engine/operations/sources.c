#include "replayer/engine/operations/sources.h"

#include "replayer/engine/operations/queues.h"

struct source {
    struct cltape_range range;
    struct cltape_object *queue;
    uint64_t command;
};

void cltape_sources_add(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                        const struct cltape_layout *layout)
{
    if (!invocation->queue || CLTAPE_ARG_NUMBER(invocation->call, blocking) ||
        cltape_addresses_allocation(&engine->addresses, layout->start))
        return;
    struct source *source = g_new(struct source, 1);
    *source = (struct source){{.begin = layout->start, .end = cltape_layout_end(layout)},
                              invocation->queue,
                              invocation->command};
    cltape_ranges_insert(&engine->sources, &source->range);
}

void cltape_transfers_await_reads(struct cltape_engine *engine, const struct cltape_layout *layout)
{
    uint64_t end = cltape_layout_end(layout);
    struct cltape_range *range;
    while (!engine->gates &&
           (range = cltape_ranges_next(&engine->sources, layout->start, end, NULL))) {
        struct source *source = CLTAPE_CONTAINER_OF(range, struct source, range);
        cltape_engine_restart_clock(engine, engine->site, engine->time_ns);
        cltape_queue_await_command(engine, source->queue, source->command);
        cltape_ranges_remove(&engine->sources, range);
        g_free(source);
    }
}
