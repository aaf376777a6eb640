#include "replayer/engine/playback.h"

#include "replayer/engine/checks/deep.h"
#include "replayer/engine/core/adapter.h"
#include "replayer/engine/host_memory.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/operations.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/engine/operations/transfers.h"

#include <inttypes.h>

static void skip_silently(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    cltape_invocation_skip(engine, invocation, NULL);
}

static void refuse_unknown(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->recorded_result.status != CL_SUCCESS)
        cltape_invocation_skip(engine, invocation, "it failed, and cannot be made again");
    else if (invocation->function->operation == CLTAPE_OP_NATIVE_KERNEL)
        cltape_engine_refuse(engine, "it runs code of the program's own, which no trace holds");
    else
        cltape_engine_refuse(engine, "this cltape does not know the function; try a newer one");
}

/* What an operation needs beyond having its arguments passed. */
static const struct behaviour {
    cltape_call_hook *execute;  /* instead of preparing and calling */
    cltape_call_hook *call;     /* instead of cltape_invocation_call, once the call is prepared */
    cltape_call_hook *accepted; /* once the driver has taken the call */
    cltape_call_hook
        *returned; /* at the LEAVE of a call that succeeded both times, with its objects bound */
} behaviours[CLTAPE_OP_COUNT] = {
    [CLTAPE_OP_UNKNOWN] = {.execute = refuse_unknown},
    [CLTAPE_OP_NATIVE_KERNEL] = {.execute = refuse_unknown},
    [CLTAPE_OP_PLAIN] = {.returned = cltape_command_buffers_created},
    [CLTAPE_OP_ENUMERATE] = {.call = cltape_queries_enumerate},
    [CLTAPE_OP_LOOKUP] = {.call = cltape_queries_enumerate},
    [CLTAPE_OP_QUERY] = {.call = cltape_queries_ask, .returned = cltape_queries_compare},
    [CLTAPE_OP_QUERY_FOREIGN] = {.execute = skip_silently},
    [CLTAPE_OP_RETAIN] = {.accepted = cltape_references_retained},
    [CLTAPE_OP_RELEASE] = {.call = cltape_references_release},
    [CLTAPE_OP_CREATE_SUB_DEVICES] = {.call = cltape_contexts_create_sub_devices},
    [CLTAPE_OP_CREATE_CONTEXT] = {.call = cltape_contexts_create},
    [CLTAPE_OP_CREATE_QUEUE] = {.returned = cltape_queues_created},
    [CLTAPE_OP_SET_QUEUE_PROPERTY] = {.accepted = cltape_queues_set_property},
    [CLTAPE_OP_CREATE_MEM] = {.returned = cltape_mems_created},
    [CLTAPE_OP_CREATE_FOREIGN] = {.execute = cltape_foreign_create,
                                  .returned = cltape_foreign_created},
    [CLTAPE_OP_ALLOCATE] = {.returned = cltape_allocations_created},
    [CLTAPE_OP_FREE] = {.call = cltape_allocations_free, .accepted = cltape_allocations_freed},
    [CLTAPE_OP_CREATE_PROGRAM] = {.execute = cltape_programs_create},
    [CLTAPE_OP_BUILD] = {.call = cltape_builds_run},
    [CLTAPE_OP_CREATE_KERNEL] = {.returned = cltape_kernels_created},
    [CLTAPE_OP_SET_ARG] = {.call = cltape_kernels_set_argument},
    [CLTAPE_OP_SET_EXEC_INFO] = {.accepted = cltape_kernels_exec_info_set},
    [CLTAPE_OP_CREATE_USER_EVENT] = {.returned = cltape_events_created},
    [CLTAPE_OP_SET_USER_EVENT] = {.accepted = cltape_events_set},
    [CLTAPE_OP_WAIT] = {.returned = cltape_queues_events_waited},
    [CLTAPE_OP_FINISH] = {.call = cltape_queues_finish, .returned = cltape_queues_finished},
    [CLTAPE_OP_COMMAND] = {.accepted = cltape_events_count_semaphores},
    [CLTAPE_OP_SIGNAL] = {.accepted = cltape_events_count_semaphores},
    [CLTAPE_OP_READ] = {.call = cltape_transfers_run_read, .accepted = cltape_transfers_accepted},
    [CLTAPE_OP_MEMCPY] = {.call = cltape_transfers_run_read, .accepted = cltape_transfers_accepted},
    [CLTAPE_OP_MAP] = {.returned = cltape_transfers_mapped},
    [CLTAPE_OP_UNMAP] = {.call = cltape_transfers_unmap, .accepted = cltape_transfers_unmapped},
    [CLTAPE_OP_WRITE] = {.accepted = cltape_transfers_accepted},
    [CLTAPE_OP_COPY] = {.accepted = cltape_effects_accepted},
    [CLTAPE_OP_FILL] = {.accepted = cltape_effects_accepted},
    [CLTAPE_OP_LAUNCH] = {.call = cltape_kernels_launch, .accepted = cltape_kernels_launched},
    [CLTAPE_OP_RUN_COMMAND_BUFFER] = {.accepted = cltape_effects_command_buffer_run},
    [CLTAPE_OP_ACQUIRE_FOREIGN] = {.execute = cltape_foreign_enqueue_marker},
    [CLTAPE_OP_RELEASE_FOREIGN] = {.execute = cltape_foreign_enqueue_marker},
};

struct cltape_calls {
    GPtrArray *open;           /* the invocations between their ENTER and their LEAVE */
    GPtrArray *unused;         /* invocations to use again, with their arenas */
    GHashTable *only_programs; /* if not NULL, no call is made but those that build these */
};

void cltape_playback_only_build(struct cltape_engine *engine, GHashTable *programs)
{
    engine->calls->only_programs = g_hash_table_new(NULL, NULL);
    for (GList *due = g_hash_table_get_keys(programs); due;) {
        struct cltape_recorded_program *program = due->data;
        due = g_list_delete_link(due, due);
        if (g_hash_table_add(engine->calls->only_programs, program))
            for (guint i = 0; i < program->inputs->len; i++)
                due = g_list_prepend(due, program->inputs->pdata[i]);
    }
}

static bool is_needed_to_build(const struct cltape_engine *engine,
                               const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_program_table *program_table = &engine->plan->prescan->program_table;
    enum cltape_operation operation = call->function->operation;
    if (!invocation->recorded_result.returns || invocation->recorded_result.status != CL_SUCCESS)
        return false;
    if (operation == CLTAPE_OP_CREATE_CONTEXT || operation == CLTAPE_OP_CREATE_SUB_DEVICES)
        return true;

    /* A link may start before its result is known. */
    struct cltape_recorded_program *program = cltape_program_table_subject(program_table, call);
    if (!program)
        program = cltape_program_table_find(
            program_table, cltape_value_id(CLTAPE_ARG_ITEM(call, input_programs, 0)));
    bool affects_program = operation == CLTAPE_OP_CREATE_PROGRAM || operation == CLTAPE_OP_BUILD ||
                           call->function->id == CLTAPE_ID_clSetProgramSpecializationConstant ||
                           (program && program->is_input &&
                            CLTAPE_ARG_NUMBER(call, param_name) == CL_PROGRAM_BINARIES);
    return affects_program && g_hash_table_contains(engine->calls->only_programs, program);
}

static bool could_wait_for_ever(const struct cltape_engine *engine, const struct cltape_call *call)
{
    bool waits = cltape_call_is_blocking(call) || call->function->operation == CLTAPE_OP_WAIT ||
                 call->function->id == CLTAPE_ID_clMemBlockingFreeINTEL;
    return waits && (cltape_events_are_blocking(engine) || cltape_events_has_unset(engine, call));
}

/* A varied module has the values of its specialisation constants already. */
static bool specialises_varied_module(struct cltape_engine *engine, const struct cltape_call *call)
{
    return call->function->id == CLTAPE_ID_clSetProgramSpecializationConstant &&
           cltape_program_is_varied(&engine->varied, cltape_program_of(engine, call));
}

/* A program such as darktable builds dozens of programs, and launches kernels of a few. Where the
 * target is trusted, the others matter only if they did not build when recorded. */
static bool skips_idle_program(const struct cltape_engine *engine, const struct cltape_call *call)
{
    if (!engine->task->skips_idle_programs && !engine->options->doubts_recording)
        return false;
    const struct cltape_object *kernel =
        call->function->parameter_count ? CLTAPE_OBJECT_IN(engine, &call->args[0], KERNEL) : NULL;
    const struct cltape_recorded_program *program =
        kernel ? kernel->kernel.program : cltape_program_of(engine, call);
    uint64_t horizon = engine->task->horizon ? engine->task->horizon : UINT64_MAX - 1;
    return program && program->needed_from > horizon &&
           (engine->task->skips_idle_programs || *cltape_program_kernels(program));
}

/* It gives false if the observer ends the replay before this call. */
static bool observe_start(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (engine->observer->before)
        engine->observer->before(engine, invocation);
    if (invocation->call->number == engine->task->stop_before)
        cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
    return cltape_engine_is_going(engine);
}

static void start(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct behaviour *behaviour = &behaviours[call->function->operation];
    invocation->has_started = true;
    /* How long an early call took is not known yet. */
    cltape_engine_restart_clock(engine, cltape_site_of(call),
                                invocation->is_early ? engine->time_ns
                                                     : call->end_ns - call->start_ns);
    if (call->flags & CLTAPE_CALL_REFUSED || specialises_varied_module(engine, call) ||
        skips_idle_program(engine, call) ||
        (engine->calls->only_programs && !is_needed_to_build(engine, invocation)) ||
        (engine->observer && !observe_start(engine, invocation)))
        cltape_invocation_skip(engine, invocation, NULL);
    else if (!invocation->recorded_result.returns && could_wait_for_ever(engine, call))
        cltape_invocation_skip(
            engine, invocation,
            "it never returned, and may wait for a user event that is never set");
    else if (behaviour->execute)
        behaviour->execute(engine, invocation);
    else if (cltape_invocation_prepare(engine, invocation)) {
        cltape_command_buffers_translate(engine, invocation);
        (behaviour->call ? behaviour->call : cltape_invocation_call)(engine, invocation);
    }

    /* A replay that goes on past its verdict must not treat a refused call as made. */
    invocation->is_skipped |= !cltape_engine_is_going(engine);
    if (invocation->is_skipped || invocation->status != CL_SUCCESS)
        return;
    if (cltape_function_enqueues(call->function))
        cltape_queues_enqueued(engine, invocation);
    if (invocation->queue && call->ticket)
        cltape_transfers_note_site(engine->transfers, call);
    if (invocation->queue && cltape_deep_is_played(engine))
        cltape_deep_follow(engine, invocation);
    if (behaviour->accepted)
        behaviour->accepted(engine, invocation);
    if (engine->observer && engine->observer->after)
        engine->observer->after(engine, invocation);
}

static void start_open_calls(struct cltape_engine *engine, bool for_callback)
{
    for (guint i = 0; i < engine->calls->open->len && cltape_engine_is_going(engine); i++) {
        struct cltape_invocation *invocation = engine->calls->open->pdata[i];
        if (!invocation->has_started &&
            cltape_call_can_start_early(invocation->call, invocation->recorded_result,
                                        for_callback)) {
            invocation->is_early = true;
            start(engine, invocation);
        }
    }
}

/* A call whose invalid arguments could only be approximated need not fail as it did. */
static void note_approximate_status(struct cltape_engine *engine,
                                    const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    g_autofree char *remark = g_strdup_printf(
        "call %" PRIu64 " %s gave %s, not %s, but its invalid arguments could only be imitated",
        call->number, call->function->name, cltape_status_label(invocation->status).text,
        cltape_status_label(call->status).text);
    cltape_remarks_add(&engine->findings->notes, "%s", remark);
    if (invocation->status == CL_SUCCESS && cltape_function_creates(call->function))
        cltape_engine_make_inconclusive(engine, remark);
}

/* Where several errors apply, the specification lets a driver give any. */
static bool accepts_other_error(struct cltape_engine *engine,
                                const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    return call->status != CL_SUCCESS && invocation->status != CL_SUCCESS && !engine->observer &&
           !cltape_is_same_vendor(invocation->pairing) && !engine->options->tolerance.is_exact &&
           cltape_engine_adapt(engine, "%s fails with %s, where the recorded driver chose %s",
                               call->function->name, cltape_status_label(invocation->status).text,
                               cltape_status_label(call->status).text);
}

/* Another status is a difference, or a refusal if a limit of either device explains it. */
static void differ_in_status(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_difference details = {
        .expected = cltape_status_label(call->status),
        .actual = cltape_status_label(invocation->status),
        .is_status = true,
        .status = invocation->status,
    };
    g_autofree char *limit =
        call->returned ? engine->adapter->explain_status(engine, invocation) : NULL;
    if (limit && invocation->status == CL_SUCCESS && !cltape_function_enqueues(call->function) &&
        cltape_engine_adapt(engine, "%s, which gave %s when recorded, succeeds here to no effect",
                            call->function->name, details.expected.text))
        return;
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    g_strlcpy(details.kernel, kernel ? cltape_kernel_name(kernel) : "", sizeof details.kernel);
    /* A limit's explanation of a failed build has the compiler's message already. */
    g_autofree char *log = limit && cltape_is_build_failure(invocation->status)
                               ? NULL
                               : cltape_builds_explain(engine, invocation);
    g_autofree char *message =
        g_strdup_printf("it gave %s, but %s when recorded%s%s%s", details.actual.text,
                        call->returned ? details.expected.text : "never returned",
                        limit ? ": " : "", limit ? limit : "", log ? log : "");
    bool is_compared =
        call->function->operation == CLTAPE_OP_LAUNCH && cltape_engine_compares_refusals(engine);
    if (!limit || is_compared)
        cltape_engine_differ(engine, cltape_site_of(call), &details, "%s", message);
    if (limit && !(is_compared && invocation->status == CL_SUCCESS))
        cltape_engine_refuse(engine, "%s", message);
}

static void finish(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (invocation->is_early)
        cltape_engine_restart_clock(engine, cltape_site_of(call), call->end_ns - call->start_ns);
    cltape_queues_await(engine, invocation);
    cltape_engine_note_result(engine, call->number, CLTAPE_MADE, invocation->status);
    if (!call->returned && (!engine->observer || invocation->status == CL_SUCCESS)) {
        cltape_remarks_add(&engine->findings->notes,
                           "call %" PRIu64 " %s never returned when recorded; here it gave %s",
                           call->number, call->function->name,
                           cltape_status_label(invocation->status).text);
        return;
    }
    if (invocation->status != call->status && !invocation->is_status_free) {
        if (invocation->is_approximate)
            note_approximate_status(engine, invocation);
        else if (!accepts_other_error(engine, invocation))
            differ_in_status(engine, invocation);
        return;
    }
    cltape_invocation_bind(engine, invocation);
    if (call->function->operation == CLTAPE_OP_BUILD) {
        cltape_builds_note_site(engine, &call->result, call);
        cltape_builds_check(engine, call->thread);
    }
    if (invocation->status != CL_SUCCESS || call->status != CL_SUCCESS ||
        !cltape_engine_is_going(engine))
        return;
    cltape_command_buffers_bind(engine, invocation);
    if (behaviours[call->function->operation].returned)
        behaviours[call->function->operation].returned(engine, invocation);
}

static void play_enter(struct cltape_engine *engine, const struct cltape_record *record)
{
    start_open_calls(engine, false);
    GPtrArray *unused = engine->calls->unused;
    struct cltape_invocation *invocation = unused->len
                                               ? g_ptr_array_steal_index(unused, unused->len - 1)
                                               : g_new0(struct cltape_invocation, 1);
    *invocation = (struct cltape_invocation){
        .call = record->call,
        .function = record->call->function,
        .recorded_result = cltape_prescan_result(engine->plan->prescan, record->call->number),
        .arena = invocation->arena,
    };
    g_ptr_array_add(engine->calls->open, invocation);
}

/* Gives the invocation of an open call, or NULL if `call` is NULL. */
static struct cltape_invocation *find_open_call(const struct cltape_calls *calls,
                                                const struct cltape_call *call)
{
    for (guint i = 0; i < calls->open->len; i++) {
        struct cltape_invocation *invocation = calls->open->pdata[i];
        if (invocation->call == call)
            return invocation;
    }
    return NULL;
}

static void play_leave(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_invocation *invocation = find_open_call(engine->calls, record->call);
    g_ptr_array_remove(engine->calls->open, invocation);

    start_open_calls(engine, false);
    if (!invocation->has_started && cltape_engine_is_going(engine))
        start(engine, invocation);
    if (!invocation->is_skipped && cltape_engine_is_going(engine))
        finish(engine, invocation);
    engine->findings->calls += !engine->calls->only_programs;

    if (invocation->uses_dummy_memory)
        cltape_addresses_wipe_dummy(&engine->addresses);
    cltape_arena_reset(&invocation->arena);
    g_ptr_array_add(engine->calls->unused, invocation);
}

/* The callback of a link is given the new program before the link returns it. */
static void bind_linked_program(struct cltape_engine *engine, const struct cltape_record *record)
{
    for (guint i = 0; i < engine->calls->open->len; i++) {
        struct cltape_invocation *invocation = engine->calls->open->pdata[i];
        if (invocation->function->id == CLTAPE_ID_clLinkProgram &&
            invocation->call->ticket == CLTAPE_FIELD(record, CALLBACK_TICKET)->number) {
            cltape_object_bind(engine, CLTAPE_FIELD(record, CALLBACK_OBJECT), CLTAPE_PROGRAM,
                               cltape_pointer(invocation->result), invocation->pairing);
            cltape_builds_note_site(engine, CLTAPE_FIELD(record, CALLBACK_OBJECT),
                                    invocation->call);
            invocation->result = 0;
        }
    }
}

static void play_callback(struct cltape_engine *engine, const struct cltape_record *record)
{
    bool is_context_error = CLTAPE_FIELD(record, CALLBACK_ERROR_TEXT)->type != CLTAPE_VALUE_NULL;
    if (is_context_error)
        return;
    start_open_calls(engine, true);
    if (!cltape_engine_is_going(engine))
        return;
    cltape_engine_allow_wait(engine);
    const struct cltape_value *object = CLTAPE_FIELD(record, CALLBACK_OBJECT);
    switch (cltape_id_type(cltape_value_id(object))) {
    case CLTAPE_EVENT:
        cltape_queues_await_event(engine, CLTAPE_OBJECT_IN(engine, object, EVENT),
                                  (cl_int)CLTAPE_FIELD(record, CALLBACK_STATUS)->number);
        break;
    case CLTAPE_PROGRAM:
        bind_linked_program(engine, record);
        cltape_builds_check(engine, record->thread);
        break;
    default:
        /* Something has been destroyed or may be freed, so no command uses it any more. */
        cltape_queues_drain(engine);
    }
}

/* How long the last commands get if the program or its machine died, which they may have caused. */
static const double last_seconds = 10;

static void play_memory(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_memory memory = cltape_record_memory(record);
    struct cltape_invocation *invocation = find_open_call(engine->calls, record->call);
    if (invocation)
        invocation->described = memory.id;
    struct cltape_object *mem =
        cltape_id_type(memory.id) == CLTAPE_MEM ? cltape_object_declare(engine, memory.id) : NULL;
    if (mem && !mem->handle && !mem->mem.whole.storage)
        mem->mem.description = memory;
}

static void play_limits(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_invocation *invocation = find_open_call(engine->calls, record->call);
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
    if (kind == CLTAPE_NOTE_DOUBT || kind == CLTAPE_NOTE_SOURCE_CHANGED)
        cltape_engine_make_inconclusive(engine, text);
    if (kind == CLTAPE_NOTE_CHANGE || kind == CLTAPE_NOTE_CUT)
        cltape_remarks_add(&engine->findings->notes, "%s", text);
    if (kind == CLTAPE_NOTE_GAP) {
        engine->site = record->call ? cltape_site_of(record->call) : (struct cltape_site){0};
        cltape_engine_refuse(engine, "the trace cannot be replayed past this point: %s", text);
    }
}

static cltape_record_hook *const players[CLTAPE_RECORD_TYPE_COUNT] = {
    [CLTAPE_RECORD_ENTER] = play_enter,
    [CLTAPE_RECORD_LEAVE] = play_leave,
    [CLTAPE_RECORD_CONTEXT] = cltape_contexts_describe,
    [CLTAPE_RECORD_MEMORY] = play_memory,
    [CLTAPE_RECORD_KERNEL] = cltape_kernels_describe,
    [CLTAPE_RECORD_LIMITS] = play_limits,
    [CLTAPE_RECORD_INCLUDES] = cltape_includes_keep,
    [CLTAPE_RECORD_BUILD] = cltape_builds_expect,
    [CLTAPE_RECORD_BINARY] = cltape_programs_note_origin,
    [CLTAPE_RECORD_CALLBACK] = play_callback,
    [CLTAPE_RECORD_INPUT] = cltape_host_memory_input,
    [CLTAPE_RECORD_OUTPUT] = cltape_host_memory_output,
    [CLTAPE_RECORD_CONTESTED] = cltape_host_memory_contested,
    [CLTAPE_RECORD_NOTE] = play_note,
    [CLTAPE_RECORD_DEEP] = cltape_deep_play,
};

static void play_records(struct cltape_engine *engine, bool only_builds)
{
    struct cltape_record record;
    while (cltape_engine_continues(engine) &&
           cltape_reader_next(engine->reader, &record, engine->trouble) == CLTAPE_READ_RECORD) {
        engine->position++;
        engine->time_ns = record.time_ns;
        bool is_skipped = only_builds && (cltape_record_has_content(record.type) ||
                                          record.type == CLTAPE_RECORD_NOTE);
        if (players[record.type] && !is_skipped)
            players[record.type](engine, &record);
        if (cltape_engine_is_going(engine))
            cltape_references_release_due(engine);
        if (engine->position == engine->task->horizon)
            cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
    }
}

void cltape_playback_try_builds(struct cltape_engine *engine, GHashTable *programs)
{
    cltape_playback_only_build(engine, programs);
    engine->is_trial = true;
    if (g_hash_table_size(programs))
        play_records(engine, true);
    engine->is_trial = false;
}

static void finish_trace(struct cltape_engine *engine)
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

void cltape_playback_run(struct cltape_engine *engine)
{
    engine->options = engine->plan->options;
    engine->cl = &engine->driver.call;
    engine->findings = engine->shared_findings;
    for (size_t i = 0; i < engine->plan->pairing_count; i++)
        engine->is_other_device |= !engine->plan->pairings[i].is_reference ||
                                   cltape_sources_have_changed(engine->options->sources);
    engine->queues = cltape_queues_create();
    engine->transfers = cltape_transfers_create();
    engine->calls = g_new(struct cltape_calls, 1);
    *engine->calls = (struct cltape_calls){g_ptr_array_new(), g_ptr_array_new(), NULL};
    cltape_addresses_init(&engine->addresses, &engine->plan->prescan->host_ranges);
    if (engine->task->is_varied)
        engine->varied = cltape_varied_programs_find(&engine->plan->prescan->program_table);
    cltape_objects_init(engine);
    engine->adapter->begin(engine);

    if (engine->observer && engine->observer->begin)
        engine->observer->begin(engine);
    cltape_engine_restart_clock(engine, (struct cltape_site){0}, 0);
    engine->shared_findings->has_begun = true;
    play_records(engine, engine->task->observer == CLTAPE_OBSERVE_BINARIES);
    if (cltape_engine_is_going(engine))
        finish_trace(engine);
}
