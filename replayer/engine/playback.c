#include "replayer/engine/playback.h"

#include "model/calls/memory.h"
#include "replayer/adapt/adapter.h"
#include "replayer/adapt/limits.h"
#include "replayer/adapt/preflight.h"
#include "replayer/engine/calls.h"
#include "replayer/engine/checks/contents.h"
#include "replayer/engine/only_builds.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/contexts.h"
#include "replayer/engine/operations/includes.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/mems.h"
#include "replayer/engine/operations/programs.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/engine/operations/transfers.h"
#include "replayer/engine/polled.h"
#include "replayer/engine/unmapped_writes.h"
#include "replayer/observers/binaries.h"

/* For the last commands of a program or a machine that died, which one of them may have caused. */
static const double last_seconds = 10;

static void play_memory(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_memory memory = cltape_record_memory(record);
    struct cltape_invocation *invocation = cltape_calls_find(engine, record->call);
    if (invocation)
        invocation->described = memory.id;
    if (cltape_id_type(memory.id) == CLTAPE_MEM)
        cltape_mems_declare(engine, &memory);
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

static void (*const players[CLTAPE_RECORD_TYPE_COUNT])(struct cltape_engine *,
                                                       const struct cltape_record *) = {
    [CLTAPE_RECORD_ENTER] = cltape_calls_enter,
    [CLTAPE_RECORD_LEAVE] = cltape_calls_leave,
    [CLTAPE_RECORD_CONTEXT] = cltape_contexts_describe,
    [CLTAPE_RECORD_MEMORY] = play_memory,
    [CLTAPE_RECORD_KERNEL] = cltape_kernels_describe,
    [CLTAPE_RECORD_LIMITS] = cltape_limits_keep,
    [CLTAPE_RECORD_INCLUDES] = cltape_includes_keep,
    [CLTAPE_RECORD_BUILD] = cltape_builds_expect,
    [CLTAPE_RECORD_BINARY] = cltape_programs_note_origin,
    [CLTAPE_RECORD_CALLBACK] = cltape_calls_callback,
    [CLTAPE_RECORD_INPUT] = cltape_unmapped_writes_store,
    [CLTAPE_RECORD_OUTPUT] = cltape_polled_check,
    [CLTAPE_RECORD_CONTESTED] = cltape_unmapped_writes_contest,
    [CLTAPE_RECORD_NOTE] = play_note,
};

static void play_records(struct cltape_engine *engine)
{
    struct cltape_record record;
    while (cltape_engine_is_going(engine) &&
           cltape_reader_next(engine->playback->reader, &record, engine->trouble) ==
               CLTAPE_READ_RECORD) {
        engine->position++;
        engine->time_ns = record.time_ns;
        if (players[record.type] && cltape_only_builds_plays(engine, &record))
            players[record.type](engine, &record);
        if (cltape_engine_is_going(engine))
            cltape_references_release_due(engine);
        cltape_engine_go_on(engine);
    }
}

/* Only the compiler can tell what is left of a source after its conditions. A replay finds that out
 * at the build, and --check builds the programs that may need something. */
static void hold_preflight(struct cltape_engine *engine)
{
    cltape_preflight_run(engine);
    engine->only_programs = engine->options->only_checks ? cltape_preflight_suspects(engine) : NULL;
    while (engine->only_programs && g_hash_table_size(engine->only_programs)) {
        play_records(engine);
        if (!engine->findings->verdict)
            break;
        engine->findings->verdict = CLTAPE_VERDICT_NONE;
        engine->findings->reason[0] = engine->findings->first.message[0] = '\0';
    }
    cltape_preflight_conclude(engine);
}

static void conclude(struct cltape_engine *engine)
{
    const struct cltape_prescan *prescan = engine->plan->prescan;
    if (engine->task->lending)
        cltape_lending_finish(engine);
    else if (prescan->was_killed || !prescan->facts.complete || engine->findings->printer.call) {
        /* A driver may also hold back what a kernel prints until the launch is complete. */
        cltape_engine_restart_clock(engine, engine->site, 0);
        cltape_queues_drain_within(engine,
                                   MIN(last_seconds, engine->findings->current_seconds / 2));
    }
    if (engine->observer && engine->observer->end)
        engine->observer->end(engine);
    if (!prescan->calls)
        cltape_findings_refuse(engine->findings,
                               "the trace holds no call, so there is nothing to compare");
    if (cltape_engine_is_going(engine))
        engine->findings->verdict = CLTAPE_VERDICT_MATCH;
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
        .findings = playback->findings,
        .observer = playback->task.observer,
        .trouble = trouble,
        .busy_queues = g_ptr_array_new(),
        .addresses.host_ranges = &playback->plan.prescan->host_ranges,
    };

    cltape_objects_bind_devices(&engine);
    cltape_calls_init(&engine);
    cltape_transfers_init(&engine);
    cltape_adapter_begin(&engine);

    if (playback->task.lending)
        engine.only_programs = playback->task.lending->needed;
    else
        hold_preflight(&engine);
    cltape_engine_restart_clock(&engine, (struct cltape_site){0}, 0);
    playback->findings->has_begun = true;
    if (playback->results)
        cltape_engine_go_on(&engine);
    play_records(&engine);
    if (cltape_engine_is_going(&engine))
        conclude(&engine);
}
