#include "replayer/engine/playback.h"

#include "model/calls/memory.h"
#include "replayer/engine/calls.h"
#include "replayer/engine/core/adapter.h"
#include "replayer/engine/host_memory.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/operations.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/engine/operations/transfers.h"

/* How long the last commands get if the program or its machine died, which they may have caused. */
static const double last_seconds = 10;

static void play_memory(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_memory memory = cltape_record_memory(record);
    struct cltape_invocation *invocation = cltape_calls_find(engine->calls, record->call);
    if (invocation)
        invocation->described = memory.id;
    if (cltape_id_type(memory.id) == CLTAPE_MEM)
        cltape_mems_declare(engine, &memory);
}

static void play_limits(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_invocation *invocation = cltape_calls_find(engine->calls, record->call);
    const struct cltape_value *info = CLTAPE_FIELD(record, LIMITS_INFO);
    if (!invocation)
        return;
    struct cltape_kernel_limits *limits = &invocation->recorded_limits;
    limits->group_items = cltape_info_number(info, CL_KERNEL_WORK_GROUP_SIZE);
    limits->local_bytes = cltape_info_number(info, CL_KERNEL_LOCAL_MEM_SIZE);
    for (size_t axis = 0; axis < CLTAPE_DIMENSIONS; axis++)
        limits->required_size[axis] =
            cltape_info_size_at(info, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, axis);
}

static void play_note(struct cltape_engine *engine, const struct cltape_record *record)
{
    const char *text = cltape_value_text(CLTAPE_FIELD(record, NOTE_TEXT));
    uint64_t kind = CLTAPE_FIELD(record, NOTE_KIND)->number;
    if (kind == CLTAPE_NOTE_DOUBT)
        cltape_engine_make_inconclusive(engine, text);
    if (kind == CLTAPE_NOTE_CHANGE)
        cltape_remarks_add(&engine->findings->notes, "%s", text);
    if (kind == CLTAPE_NOTE_GAP) {
        engine->site = record->call ? cltape_site_of(record->call) : (struct cltape_site){0};
        cltape_engine_refuse(engine, "the trace cannot be replayed past this point: %s", text);
    }
}

static cltape_record_hook *const players[CLTAPE_RECORD_TYPE_COUNT] = {
    [CLTAPE_RECORD_ENTER] = cltape_calls_enter,
    [CLTAPE_RECORD_LEAVE] = cltape_calls_leave,
    [CLTAPE_RECORD_CONTEXT] = cltape_contexts_describe,
    [CLTAPE_RECORD_MEMORY] = play_memory,
    [CLTAPE_RECORD_KERNEL] = cltape_kernels_describe,
    [CLTAPE_RECORD_LIMITS] = play_limits,
    [CLTAPE_RECORD_INCLUDES] = cltape_includes_keep,
    [CLTAPE_RECORD_BUILD] = cltape_builds_expect,
    [CLTAPE_RECORD_BINARY] = cltape_programs_note_origin,
    [CLTAPE_RECORD_CALLBACK] = cltape_calls_callback,
    [CLTAPE_RECORD_INPUT] = cltape_host_memory_input,
    [CLTAPE_RECORD_OUTPUT] = cltape_host_memory_output,
    [CLTAPE_RECORD_CONTESTED] = cltape_host_memory_contested,
    [CLTAPE_RECORD_NOTE] = play_note,
};

static void play_records(struct cltape_engine *engine, bool only_builds)
{
    struct cltape_record record;
    while (cltape_engine_continues(engine) &&
           cltape_reader_next(engine->playback->reader, &record, engine->trouble) ==
               CLTAPE_READ_RECORD) {
        engine->position++;
        engine->time_ns = record.time_ns;
        bool is_skipped = only_builds && (cltape_record_has_content(record.type) ||
                                          record.type == CLTAPE_RECORD_NOTE);
        if (players[record.type] && !is_skipped)
            players[record.type](engine, &record);
        if (cltape_engine_is_going(engine))
            cltape_references_release_due(engine);
    }
}

void cltape_playback_try_builds(struct cltape_engine *engine, GHashTable *programs)
{
    cltape_calls_only_build(engine->calls, programs);
    engine->is_trial = true;
    if (g_hash_table_size(programs))
        play_records(engine, true);
    engine->is_trial = false;
}

static void finish(struct cltape_engine *engine)
{
    const struct cltape_prescan *prescan = engine->plan->prescan;
    if (prescan->was_killed || !prescan->facts.complete || engine->findings->printer.call) {
        /* A driver may also hold back what a kernel prints until the launch is complete. */
        cltape_engine_restart_clock(engine, engine->site, 0);
        cltape_queues_drain_within(engine, last_seconds);
    }
    if (!prescan->calls)
        cltape_engine_refuse(engine, "the trace holds no call, so there is nothing to compare");
    if (engine->observer && engine->observer->end)
        engine->observer->end(engine);
    cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
}

static bool may_round_otherwise(const struct cltape_plan *plan)
{
    bool may = plan->options->tolerance.is_given;
    for (size_t i = 0; i < plan->pairing_count; i++)
        may |= !plan->pairings[i].is_reference;
    return may;
}

void cltape_playback_run(const struct cltape_playback *playback, struct cltape_error *trouble)
{
    /* Not on the stack: the driver's threads go on using its memory until the worker has ended. */
    static struct cltape_engine engine;
    engine = (struct cltape_engine){
        .playback = playback,
        .plan = &playback->plan,
        .task = &playback->task,
        .options = playback->plan.options,
        .cl = &playback->driver.call,
        .adapter = playback->adapter,
        .observer = playback->observer,
        .findings = playback->findings,
        .trouble = trouble,
        .is_tolerant = may_round_otherwise(&playback->plan),
        .events = cltape_events_create(),
        .queues = cltape_queues_create(),
        .transfers = cltape_transfers_create(),
        .builds = cltape_builds_create(),
        .calls = cltape_calls_create(),
    };
    cltape_addresses_init(&engine.addresses, &engine.plan->prescan->host_ranges);
    cltape_objects_init(&engine);
    engine.adapter->begin(&engine);

    if (engine.observer && engine.observer->begin)
        engine.observer->begin(&engine);
    cltape_engine_restart_clock(&engine, (struct cltape_site){0}, 0);
    playback->findings->has_begun = true;
    play_records(&engine, playback->task.observer == CLTAPE_OBSERVE_BINARIES);
    if (cltape_engine_is_going(&engine))
        finish(&engine);
}
