#include "analysis/reports/summary.h"

#include "analysis/text/text.h"
#include "format/call/sketch.h"

/* Counts things once, however often the trace repeats them. */
struct counter {
    struct cltape_summary *summary;
    GHashTable *listed, *kernels; /* sets of interned texts */
    bool has_succeeded[CLTAPE_FUNCTION_COUNT];
};

/* What not every driver offers, by a function that shows its use. */
static const char *const optional_features[CLTAPE_FUNCTION_COUNT] = {
    [CLTAPE_ID_clCreateImage] = "images",
    [CLTAPE_ID_clCreateImage2D] = "images",
    [CLTAPE_ID_clCreateImage3D] = "images",
    [CLTAPE_ID_clCreateImageWithProperties] = "images",
    [CLTAPE_ID_clCreatePipe] = "pipes",
    [CLTAPE_ID_clCreateSubDevices] = "sub-devices",
    [CLTAPE_ID_clCreateSubDevicesEXT] = "sub-devices",
    [CLTAPE_ID_clCreateProgramWithIL] = "SPIR-V",
    [CLTAPE_ID_clCreateProgramWithILKHR] = "SPIR-V",
    [CLTAPE_ID_clCreateProgramWithBuiltInKernels] = "built-in kernels",
    [CLTAPE_ID_clSVMAlloc] = "shared virtual memory",
    [CLTAPE_ID_clHostMemAllocINTEL] = "cl_intel_unified_shared_memory",
    [CLTAPE_ID_clDeviceMemAllocINTEL] = "cl_intel_unified_shared_memory",
    [CLTAPE_ID_clSharedMemAllocINTEL] = "cl_intel_unified_shared_memory",
    [CLTAPE_ID_clCreateCommandBufferKHR] = "cl_khr_command_buffer",
    [CLTAPE_ID_clCreateSemaphoreWithPropertiesKHR] = "cl_khr_semaphore",
    [CLTAPE_ID_clCreateBufferNV] = "cl_nv_create_buffer",
};

static char *keep(struct cltape_summary *summary, const char *text)
{
    return g_string_chunk_insert_const(summary->texts, text);
}

static void list_once(struct counter *counter, GPtrArray *list, const char *text)
{
    char *kept = keep(counter->summary, text);
    if (g_hash_table_add(counter->listed, kept))
        g_ptr_array_add(list, kept);
}

static void keep_all(struct cltape_summary *summary, GPtrArray *list,
                     const struct cltape_value *texts)
{
    g_ptr_array_set_size(list, 0);
    for (size_t i = 0; i < texts->count; i++)
        g_ptr_array_add(list, keep(summary, texts->items[i].text));
}

static void see_process(struct cltape_summary *summary, const struct cltape_record *record)
{
    keep_all(summary, summary->command, CLTAPE_FIELD(record, PROCESS_ARGUMENTS));
    keep_all(summary, summary->settings, CLTAPE_FIELD(record, PROCESS_SETTINGS));
    summary->system = keep(summary, CLTAPE_FIELD(record, PROCESS_SYSTEM)->text);
    summary->recorder = keep(summary, CLTAPE_FIELD(record, PROCESS_RECORDER)->text);
    const char *portable_to = cltape_value_text(CLTAPE_FIELD(record, PROCESS_PORTABLE));
    summary->portable_to = *portable_to ? keep(summary, portable_to) : NULL;
    summary->process_id = CLTAPE_FIELD(record, PROCESS_ID)->number;
    summary->unix_time = CLTAPE_FIELD(record, PROCESS_UNIX_TIME)->number;
}

static void see_note(struct counter *counter, const struct cltape_record *record)
{
    struct cltape_summary *summary = counter->summary;
    const char *text = CLTAPE_FIELD(record, NOTE_TEXT)->text;
    uint64_t kind = CLTAPE_FIELD(record, NOTE_KIND)->number;
    if (kind == CLTAPE_NOTE_TIED) {
        summary->tied_to_driver = true;
        list_once(counter, summary->warnings,
                  "this trace is tied to one driver: it holds program binaries without their "
                  "sources. Record again with --from-source; if the program cannot do without "
                  "its binaries, delete its kernel cache first");
    } else if (kind == CLTAPE_NOTE_CUT) {
        summary->cut = keep(summary, text);
    } else if (kind == CLTAPE_NOTE_GAP) {
        g_autofree char *warning =
            g_strconcat("this trace cannot be replayed in full: ", text, NULL);
        list_once(counter, summary->warnings, warning);
    } else {
        list_once(counter, kind == CLTAPE_NOTE_CHANGE ? summary->changes : summary->warnings, text);
    }
}

static void see_needs(struct counter *counter, const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    GPtrArray *needs = counter->summary->needs;
    if (function->id < CLTAPE_FUNCTION_COUNT && optional_features[function->id] &&
        !counter->has_succeeded[function->id]) {
        counter->has_succeeded[function->id] = true;
        list_once(counter, needs, optional_features[function->id]);
    }
    if (function->id == CLTAPE_ID_clSVMAlloc &&
        CLTAPE_ARG_NUMBER(call, flags) & CL_MEM_SVM_FINE_GRAIN_BUFFER)
        list_once(counter, needs, "fine-grained SVM");
    const struct cltape_recorded_object *queue =
        CLTAPE_FIND(&counter->summary->walk->state, QUEUE, cltape_value_id(&call->result));
    if (queue && queue->queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        list_once(counter, needs, "out-of-order queues");
}

static void see_call(struct counter *counter, const struct cltape_call *call)
{
    struct cltape_summary *summary = counter->summary;
    if (!call->returned) {
        struct cltape_call_in_flight in_flight = {
            call->number, call->thread, call->function->name,
            cltape_state_kernel_of(&summary->walk->state, call)};
        g_array_append_val(summary->in_flight, in_flight);
    } else if (call->status == CL_SUCCESS) {
        summary->programs += cltape_id_type(cltape_value_id(&call->result)) == CLTAPE_PROGRAM;
        see_needs(counter, call);
    }
}

static void see_build(struct counter *counter, const struct cltape_build *build)
{
    counter->summary->failed_later += cltape_build_failed_later(build);
    for (unsigned i = 0; i < build->files->len; i++) {
        const struct cltape_source_file *file = build->files->pdata[i];
        if (!file->is_header)
            list_once(counter, counter->summary->included_files, file->path);
    }
}

static void see_record(struct counter *counter, const struct cltape_walk *walk)
{
    struct cltape_summary *summary = counter->summary;
    const struct cltape_record *record = &walk->record;
    if (record->type == CLTAPE_RECORD_LEAVE)
        see_call(counter, record->call);
    else if (record->type == CLTAPE_RECORD_PROCESS)
        see_process(summary, record);
    else if (record->type == CLTAPE_RECORD_DEEP)
        summary->is_deep |= cltape_record_is_deep(record);
    else if (record->type == CLTAPE_RECORD_NOTE)
        see_note(counter, record);
    else if (record->type == CLTAPE_RECORD_KERNEL)
        g_hash_table_add(counter->kernels, keep(summary, CLTAPE_FIELD(record, KERNEL_NAME)->text));
    if (walk->state.builds.finished)
        see_build(counter, walk->state.builds.finished);
}

static void see_end(struct counter *counter, const struct cltape_state *state)
{
    struct cltape_summary *summary = counter->summary;
    for (unsigned i = 0; i < state->builds.running->len; i++)
        see_build(counter, state->builds.running->pdata[i]);
    summary->kernels = g_hash_table_size(counter->kernels);

    g_autoptr(GString) ended = g_string_new(NULL);
    cltape_put_ending(ended, state->ending, state->ending_code);
    summary->ended = keep(summary, ended->str);
    if (!summary->file.complete)
        list_once(
            counter, summary->warnings,
            "this trace is incomplete: the file was cut short, so its last calls are missing");

    g_autoptr(GPtrArray) objects = cltape_held_objects(&state->objects);
    for (unsigned i = 0; i < objects->len; i++) {
        const struct cltape_recorded_object *object = objects->pdata[i];
        if (!object->is_used)
            continue;
        struct cltape_device_identity device = cltape_device_identify(state, object);
        g_array_append_val(summary->devices, device);
    }
}

static bool read_trace(struct cltape_summary *summary, struct cltape_error *error)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) kernels = g_hash_table_new(NULL, NULL);
    struct counter counter = {.summary = summary, .listed = listed, .kernels = kernels};
    struct cltape_walk *walk = summary->walk;
    cltape_walk_skim(walk, UINT64_MAX);
    while (cltape_walk_next(walk, error)) {
        if (walk->record.type == CLTAPE_RECORD_LEAVE && !walk->record.call->returned)
            cltape_walk_recall_kernel(walk, error);
        see_record(&counter, walk);
    }
    see_end(&counter, &walk->state);
    return !walk->failed;
}

struct cltape_summary *cltape_summary_create(const char *path, struct cltape_error *error)
{
    struct cltape_walk *walk = cltape_walk_open(path, CLTAPE_TRACK_BUILDS, error);
    if (!walk)
        return NULL;
    struct cltape_summary *summary = g_new(struct cltape_summary, 1);
    *summary = (struct cltape_summary){
        .path = path,
        .file = *cltape_reader_facts(walk->reader),
        .command = g_ptr_array_new(),
        .settings = g_ptr_array_new(),
        .system = "",
        .recorder = "",
        .devices = g_array_new(false, false, sizeof(struct cltape_device_identity)),
        .in_flight = g_array_new(false, false, sizeof(struct cltape_call_in_flight)),
        .warnings = g_ptr_array_new(),
        .changes = g_ptr_array_new(),
        .needs = g_ptr_array_new(),
        .included_files = g_ptr_array_new(),
        .walk = walk,
        .texts = g_string_chunk_new(4096),
    };
    if (read_trace(summary, error))
        return summary;
    cltape_summary_destroy(summary);
    return NULL;
}

void cltape_summary_destroy(struct cltape_summary *summary)
{
    g_ptr_array_unref(summary->command);
    g_ptr_array_unref(summary->settings);
    g_array_unref(summary->devices);
    g_array_unref(summary->in_flight);
    g_ptr_array_unref(summary->warnings);
    g_ptr_array_unref(summary->changes);
    g_ptr_array_unref(summary->needs);
    g_ptr_array_unref(summary->included_files);
    g_string_chunk_free(summary->texts);
    cltape_walk_close(summary->walk);
    g_free(summary);
}
