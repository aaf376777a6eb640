#include "replayer/observers/snapshot.h"

#include "replayer/engine/checks/spans.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/engine/operations/reached.h"
#include "replayer/observers/sync_each.h"
#include "replayer/result/log.h"

static void deposit_contents(struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    struct cltape_whole whole;
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    if (!bytes || !cltape_memory_ref_read_directly(engine, ref, bytes)) {
        cltape_engine_refuse(engine, "%s cannot be read",
                             cltape_object_label(cltape_memory_ref_id(ref)).text);
        return;
    }
    struct cltape_spans walk = cltape_spans_of_object(engine, ref, bytes, &whole);
    GBytes *gathered = cltape_spans_gather(walk);
    if (!gathered)
        return;
    size_t size;
    g_autofree uint8_t *contents = g_bytes_unref_to_data(gathered, &size);
    /* A lost write may show only against the fill. */
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (!piece.writer)
            memset(contents + walk.data_offset, engine->observer->fill, piece.size);
    cltape_deposit(engine, CLTAPE_DEPOSIT_CONTENTS, cltape_memory_ref_id(ref), contents, size);
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->call->number != engine->observer->stop_before)
        return;
    if (!cltape_sync_each_await(engine) && !cltape_queues_drain_within(engine, 1)) {
        cltape_engine_refuse(
            engine,
            "earlier commands still wait for a user event, so its inputs are not there yet");
        return;
    }
    g_autoptr(GArray) reach = cltape_reached_by(engine, invocation->call);
    for (guint i = 0; i < reach->len && cltape_engine_is_going(engine); i++)
        deposit_contents(engine, g_array_index(reach, struct cltape_reached, i).ref);
}

struct cltape_observer cltape_snapshot(uint64_t call)
{
    return (struct cltape_observer){.fills = true, .stop_before = call, .before = before};
}
