/* The observer that ends a run before a command, and logs all that the command can reach. */
#include "replayer/engine/checks/spans.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/observers/observers.h"

static void log_contents(struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    if (!bytes || !cltape_memory_ref_read_directly(engine, ref, bytes)) {
        cltape_engine_refuse(engine, "%s cannot be read",
                             cltape_object_label(cltape_memory_ref_id(ref)).text);
        return;
    }
    struct cltape_spans walk = cltape_spans_of_object(engine, ref, bytes);
    GBytes *gathered = cltape_spans_gather(walk);
    if (!gathered)
        return;
    size_t size;
    g_autofree uint8_t *contents = g_bytes_unref_to_data(gathered, &size);
    /* A lost write may show only against the fill. */
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (!piece.writer)
            memset(contents + walk.data_offset, cltape_fill_byte(engine->task->fill), piece.size);
    cltape_engine_log(engine, CLTAPE_LOG_CONTENTS, cltape_memory_ref_id(ref), contents, size);
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->call->number != engine->task->stop_before)
        return;
    if (!cltape_observer_await_all(engine) && !cltape_queues_drain_within(engine, 1)) {
        cltape_engine_refuse(
            engine,
            "earlier commands still wait for a user event, so its inputs are not there yet");
        return;
    }
    const GArray *ids = engine->task->numbers;
    for (guint i = 0; ids && i < ids->len && cltape_engine_is_going(engine); i++)
        log_contents(engine, cltape_memory_ref_find(engine, g_array_index(ids, cltape_id, i)));
    g_autoptr(GArray) reach = ids ? NULL : cltape_reached_by(engine, invocation->call);
    for (guint i = 0; reach && i < reach->len && cltape_engine_is_going(engine); i++)
        log_contents(engine, g_array_index(reach, struct cltape_reached, i).ref);
}

const struct cltape_observer cltape_snapshot_observer = {.before = before};
