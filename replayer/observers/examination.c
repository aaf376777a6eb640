#include "replayer/observers/examination.h"

#include "replayer/engine/core/adapter.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/observers/non_finite.h"
#include "replayer/observers/observers.h"
#include "replayer/oclgrind/simulator.h"

static struct {
    GHashTable *wanted;      /* the task's calls that are still to come */
    GHashTable *overrunning; /* interned names of kernels */
    bool has_found_non_finite;
    double seconds; /* that examinations have cost, besides the kernels themselves */

    /* These are of the launch that is under way. `objects` is NULL unless it is examined. */
    const struct cltape_call *call;
    GArray *objects;
    bool is_skipped, has_snapshot;
} examiner;

static struct cltape_launch_object *object_at(size_t index)
{
    return &g_array_index(examiner.objects, struct cltape_launch_object, index);
}

static void begin(struct cltape_engine *engine)
{
    const GArray *calls = engine->task->numbers;
    examiner.wanted = g_hash_table_new(NULL, NULL);
    examiner.overrunning = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < calls->len; i++)
        g_hash_table_add(examiner.wanted, cltape_pointer(g_array_index(calls, uint64_t, i)));
}

static bool is_spoilt(void)
{
    for (guint i = 0; i < examiner.objects->len; i++) {
        struct cltape_place place = cltape_memory_ref_place(object_at(i)->ref);
        for (uint64_t at = 0, run; object_at(i)->is_read && at < object_at(i)->size; at += run) {
            run = object_at(i)->size - at;
            const struct cltape_writer *writer = cltape_place_writer(&place, at, &run);
            if (writer && writer->freedoms & CLTAPE_FREE_IGNORED)
                return true;
        }
    }
    return false;
}

static void log_state(const struct cltape_engine *engine, uint64_t state)
{
    cltape_engine_log(engine, CLTAPE_LOG_SNAPSHOT_STATE, examiner.call->number, &state,
                      sizeof state);
    examiner.has_snapshot = true;
}

/* What the kernel does not read is left out. */
static void log_snapshot(const struct cltape_engine *engine)
{
    for (guint i = 0; i < examiner.objects->len; i++) {
        struct cltape_launch_object *object = object_at(i);
        uint64_t key = cltape_argument_key(examiner.call->number, object->parameter);
        if (!object->is_read || object->parameter >= CLTAPE_MOST_ARGUMENTS)
            continue;
        if (!cltape_launch_object_before(engine, object)) {
            log_state(engine, CLTAPE_SNAPSHOT_REFUSED);
            return;
        }
        cltape_engine_log(engine, CLTAPE_LOG_ARGUMENT, key, object->before, object->size);
        if (object->unwritten->len)
            cltape_engine_log(engine, CLTAPE_LOG_UNWRITTEN, key, object->unwritten->data,
                              object->unwritten->len * sizeof(struct cltape_span));
    }
    log_state(engine, CLTAPE_SNAPSHOT_TAKEN);
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = examiner.call = invocation->call;
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    g_clear_pointer(&examiner.objects, g_array_unref);
    examiner.is_skipped = examiner.has_snapshot = false;
    if (engine->task->ends_after_numbers && !g_hash_table_size(examiner.wanted))
        cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
    if (!kernel || call->function->operation != CLTAPE_OP_LAUNCH ||
        !cltape_function_enqueues(call->function) ||
        invocation->recorded_result.status != CL_SUCCESS)
        return;
    const char *name = cltape_kernel_name(kernel);
    const char *const *skipped = (const char *const *)engine->task->ignored_kernels;
    examiner.is_skipped = skipped && g_strv_contains(skipped, name);
    bool is_wanted = g_hash_table_remove(examiner.wanted, cltape_pointer(call->number));
    if (!is_wanted && !g_hash_table_contains(examiner.overrunning, name) &&
        (examiner.is_skipped || examiner.seconds > engine->task->examination_seconds))
        return;
    if (cltape_events_has_unset(engine, call) || !cltape_observer_await_all(engine)) {
        log_state(engine, CLTAPE_SNAPSHOT_BLOCKED);
        return;
    }
    examiner.objects = cltape_launch_objects_list(kernel);
    if (is_spoilt()) {
        log_state(engine, CLTAPE_SNAPSHOT_SPOILT);
        examiner.is_skipped = true;
    } else if (is_wanted) {
        log_snapshot(engine);
    }
}

/* Sets what the guards show in `examination`. */
static void run_guarded(struct cltape_engine *engine, struct cltape_request *request,
                        struct cltape_examination *examination)
{
    examiner.seconds -= cltape_events_now();
    examination->is_guarded = cltape_launch_objects_prepare(
        engine, request->kernel, examiner.objects,
        cltape_sizes_product(CLTAPE_ARG(examiner.call, global_work_size)));
    examiner.seconds += cltape_events_now();

    engine->adapter->call(engine, request);
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    engine->cl->clFinish(CLTAPE_POINTER(request, command_queue));

    examiner.seconds -= cltape_events_now();
    cltape_launch_objects_finish(engine, request->kernel, examiner.objects, &examination->overrun);
    examiner.seconds += cltape_events_now();
}

/* A second run makes no event, and all of its time counts as the examination's. */
static void run_until_unmarked(struct cltape_engine *engine, struct cltape_request *request,
                               struct cltape_examination *examination)
{
    struct cltape_request again = *request;
    CLTAPE_WORD(&again, event) = 0;
    run_guarded(engine, request, examination);
    double start = cltape_events_now() - examiner.seconds;
    if (cltape_launch_objects_rewind(engine, examiner.objects))
        run_guarded(engine, &again, examination);
    examiner.seconds = cltape_events_now() - start;
}

static void examine(struct cltape_engine *engine, struct cltape_request *request)
{
    const struct cltape_object *kernel = request->kernel;
    struct cltape_examination examination = {0};
    g_strlcpy(examination.kernel, cltape_kernel_name(kernel), sizeof examination.kernel);
    run_until_unmarked(engine, request, &examination);
    examiner.seconds -= cltape_events_now();
    if (!examiner.has_found_non_finite && !examination.overrun.bytes)
        examination.non_finite = cltape_non_finite_find(engine, kernel, examiner.objects);
    examiner.has_found_non_finite |= examination.non_finite.object != 0;
    bool is_news = examination.non_finite.object ||
                   (examination.overrun.bytes &&
                    g_hash_table_add(examiner.overrunning, (void *)cltape_kernel_name(kernel)));
    if (is_news && !examiner.has_snapshot)
        log_snapshot(engine);
    if (request->status == CL_SUCCESS)
        cltape_engine_log(engine, CLTAPE_LOG_EXAMINATION, examiner.call->number, &examination,
                          sizeof examination);
    examiner.seconds += cltape_events_now();
}

/* A marker takes the place of a launch that is left out, for the sake of its event. */
static void call(struct cltape_engine *engine, struct cltape_request *request)
{
    bool launches = request->function->operation == CLTAPE_OP_LAUNCH;
    if (launches && examiner.is_skipped) {
        struct cltape_request marker =
            cltape_request_as(request, CLTAPE_ID_clEnqueueMarkerWithWaitList);
        marker.kernel = NULL;
        engine->adapter->call(engine, &marker);
        request->status = marker.status;
        request->makes_imitation = true;
    } else if (launches && examiner.objects) {
        examine(engine, request);
    } else {
        engine->adapter->call(engine, request);
    }
}

/* The engine passes a freedom on to all that is computed from the bytes. */
static void spoil_results(const struct cltape_object *kernel)
{
    g_autoptr(GArray) objects = cltape_launch_objects_list(kernel);
    for (guint i = 0; i < objects->len; i++) {
        const struct cltape_launch_object *object =
            &g_array_index(objects, struct cltape_launch_object, i);
        struct cltape_place place = cltape_memory_ref_place(object->ref);
        if (object->is_written)
            cltape_place_add_freedoms(
                &place, cltape_writer_with_freedoms(CLTAPE_HOST_WRITER, CLTAPE_FREE_IGNORED, NULL),
                0);
    }
}

static void after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (examiner.is_skipped)
        spoil_results(CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL));
    else if (examiner.objects)
        cltape_launch_objects_note_unwritten(examiner.objects);
}

const struct cltape_observer cltape_examination_observer = {
    .begin = begin, .before = before, .call = call, .after = after};
