/* Writes the calls of an opening. */
#include "model/composing/opening.h"

#include "model/composing/kept.h"
#include "model/composing/uploads.h"

#include <inttypes.h>

/* The calls after the cut may be still to come, so these lie beyond all that a program reaches. One
 * address serves all uploads, since each has taken its bytes when it returns. */
static const uint64_t first_ticket = UINT64_C(1) << 48, upload_address = UINT64_C(1) << 58;

static const struct counting_functions {
    enum cltape_function_id retain, release;
} counting_functions[CLTAPE_OBJECT_TYPE_COUNT] = {
    [CLTAPE_DEVICE] = {CLTAPE_ID_clRetainDevice, CLTAPE_ID_clReleaseDevice},
    [CLTAPE_CONTEXT] = {CLTAPE_ID_clRetainContext, CLTAPE_ID_clReleaseContext},
    [CLTAPE_QUEUE] = {CLTAPE_ID_clRetainCommandQueue, CLTAPE_ID_clReleaseCommandQueue},
    [CLTAPE_MEM] = {CLTAPE_ID_clRetainMemObject, CLTAPE_ID_clReleaseMemObject},
    [CLTAPE_SAMPLER] = {CLTAPE_ID_clRetainSampler, CLTAPE_ID_clReleaseSampler},
    [CLTAPE_PROGRAM] = {CLTAPE_ID_clRetainProgram, CLTAPE_ID_clReleaseProgram},
    [CLTAPE_KERNEL] = {CLTAPE_ID_clRetainKernel, CLTAPE_ID_clReleaseKernel},
    [CLTAPE_EVENT] = {CLTAPE_ID_clRetainEvent, CLTAPE_ID_clReleaseEvent},
    [CLTAPE_COMMAND_BUFFER] = {CLTAPE_ID_clRetainCommandBufferKHR,
                               CLTAPE_ID_clReleaseCommandBufferKHR},
    [CLTAPE_SEMAPHORE] = {CLTAPE_ID_clRetainSemaphoreKHR, CLTAPE_ID_clReleaseSemaphoreKHR},
};

struct opening_writer {
    const struct cltape_opening *opening;
    GHashTable *snapshot;
    struct cltape_composer *composer;
    struct cltape_uploader uploader;
    GPtrArray *objects, *calls; /* the needed ones, in the order of writing */
    GPtrArray *busy;            /* the queues that have got a command */
};

/* Pointers in a snapshot are recognised only once their allocations exist, and uploads need queues.
 * So those come first. */
static bool is_foundation(const struct cltape_kept_call *call)
{
    enum cltape_operation operation = call->function->operation;
    return operation == CLTAPE_OP_CREATE_SUB_DEVICES || operation == CLTAPE_OP_CREATE_CONTEXT ||
           operation == CLTAPE_OP_CREATE_QUEUE || operation == CLTAPE_OP_ALLOCATE;
}

static int compare_calls(const void *first, const void *second)
{
    const struct cltape_kept_call *a = *(void *const *)first, *b = *(void *const *)second;
    if (is_foundation(a) != is_foundation(b))
        return is_foundation(a) ? -1 : 1;
    uint64_t left = a->number != b->number ? a->number : a->rank,
             right = a->number != b->number ? b->number : b->rank;
    return (left > right) - (left < right);
}

static int compare_objects(const void *first, const void *second)
{
    const struct cltape_kept_object *a = *(void *const *)first, *b = *(void *const *)second;
    int by_creation = compare_calls(a->history->pdata, b->history->pdata);
    return by_creation ? by_creation : (a->id > b->id) - (a->id < b->id);
}

static void list_call(G_GNUC_UNUSED void *key, void *data, void *calls)
{
    struct cltape_kept_call *call = data;
    if (!call->is_listed)
        g_ptr_array_add(calls, call);
    call->is_listed = true;
}

static void list_object(G_GNUC_UNUSED void *id, void *data, void *context)
{
    struct opening_writer *writer = context;
    struct cltape_kept_object *object = data;
    if (!object->is_needed || (object->is_held_back && !object->memory))
        return;
    g_ptr_array_add(writer->objects, object);
    for (guint i = 0; i < object->history->len; i++)
        list_call(NULL, object->history->pdata[i], writer->calls);
    if (object->settings && object->needs_settings)
        g_hash_table_foreach(object->settings, list_call, writer->calls);
}

static const struct cltape_value *contents_of(const struct opening_writer *writer,
                                              const struct cltape_kept_object *object)
{
    const struct cltape_value *contents =
        g_hash_table_lookup(writer->snapshot, cltape_pointer(object->id));
    return contents && contents->type != CLTAPE_VALUE_NULL &&
                   cltape_kept_has_contents(writer->opening, object)
               ? contents
               : NULL;
}

static void note_busy(struct opening_writer *writer, cltape_id queue)
{
    if (!g_ptr_array_find(writer->busy, cltape_pointer(queue), NULL))
        g_ptr_array_add(writer->busy, cltape_pointer(queue));
}

static void upload(struct opening_writer *writer, const struct cltape_kept_object *object)
{
    const struct cltape_kept_object *context = cltape_kept_object(writer->opening, object->context);
    const struct cltape_value *contents = contents_of(writer, object);
    if (!contents || cltape_kept_is_fillable(object) || !context || !context->queue)
        return;
    writer->uploader.free_address = upload_address;
    cltape_uploader_transfer(&writer->uploader, context->queue, object->memory,
                             cltape_kept_creator(object), contents);
    note_busy(writer, context->queue);
}

/* An upload into a sub-buffer needs access to its parent too, which is then a released one. */
static void prepare_mem(struct opening_writer *writer, const struct cltape_kept_object *mem,
                        struct cltape_call *creation)
{
    const struct cltape_value *contents = contents_of(writer, mem);
    uint64_t flags = CLTAPE_ARG_NUMBER(creation, flags);
    writer->uploader.free_address = upload_address;
    if (!mem->references || (contents && !cltape_kept_is_fillable(mem)))
        CLTAPE_SET_ARG(creation, flags, cltape_number(flags & ~CLTAPE_HOST_LIMITS));
    else if (contents && flags & CL_MEM_USE_HOST_PTR)
        cltape_uploader_fill_in_place(&writer->uploader, creation, mem->memory, contents);
    else if (contents)
        cltape_uploader_fill(&writer->uploader, creation, contents);
}

/* A command buffer keeps memory alive that the program has released, and no snapshot has that. */
static bool holds_released_memory(const struct cltape_opening *opening,
                                  const struct cltape_kept_object *object)
{
    for (guint i = 0; i < object->history->len; i++) {
        const struct cltape_kept_call *call = object->history->pdata[i];
        for (size_t at = 0; at < CLTAPE_ITEM_COUNT(&call->objects, cltape_id); at++) {
            const struct cltape_kept_object *used =
                cltape_kept_object(opening, CLTAPE_ITEMS(&call->objects, cltape_id)[at]);
            if (used && used->memory && !used->references)
                return true;
        }
    }
    return false;
}

static void note_unknown_state(struct opening_writer *writer,
                               const struct cltape_kept_object *object)
{
    const struct cltape_value *contents =
        g_hash_table_lookup(writer->snapshot, cltape_pointer(object->id));
    bool lacks_snapshot = cltape_id_type(object->id) == CLTAPE_COMMAND_BUFFER
                              ? holds_released_memory(writer->opening, object)
                              : object->is_held_back && !object->references;
    if (contents ? contents->type != CLTAPE_VALUE_NULL : !lacks_snapshot)
        return;
    g_autofree char *text = g_strdup_printf(
        "what %s held where the trace begins is not known; record the whole run instead",
        cltape_object_label(object->id).text);
    cltape_composer_add_note(writer->composer, CLTAPE_NOTE_DOUBT, text);
}

/* A replay takes its time limit for a build from the recorded duration. */
static void enter(struct cltape_composer *composer, struct cltape_call call)
{
    for (size_t i = 0; i < call.function->parameter_count; i++)
        if (cltape_parameter_is_output(&call.function->parameters[i]) && call.args[i].type)
            call.args[i] = CLTAPE_OPAQUE;
    cltape_composer_enter(composer, &call);
    composer->record.time_ns += call.end_ns;
}

static void write_record(struct cltape_composer *composer, const struct cltape_call *call,
                         struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_MEMORY && call && CLTAPE_HAS(call->function, flags)) {
        struct cltape_memory memory = cltape_record_memory(record);
        memory.flags = CLTAPE_ARG_NUMBER(call, flags);
        record->fields = cltape_numbers_pack(&composer->arena, &memory, CLTAPE_MEMORY_FIELD_COUNT);
    }
    /* What a blessing knew of the whole run does not hold for a part. */
    if (record->type == CLTAPE_RECORD_REFERENCE)
        record->fields.count = CLTAPE_REFERENCE_FILL;
    cltape_composer_add(composer, record->type, record->fields);
}

static void write_records(struct cltape_composer *composer, const struct cltape_buffer *records)
{
    struct cltape_cursor encoded =
        records ? cltape_kept_records(records) : (struct cltape_cursor){0};
    for (struct cltape_record record;
         cltape_kept_record_decode(&encoded, &composer->arena, &record);)
        write_record(composer, NULL, &record);
}

/* `made` is the first object that the call makes, or NULL. */
static void write_call(struct opening_writer *writer, const struct cltape_kept_call *kept,
                       const struct cltape_kept_object *made)
{
    struct cltape_composer *composer = writer->composer;
    struct cltape_cursor encoded = cltape_kept_records(&kept->encoded);
    struct cltape_call call = {0};
    cltape_arena_reset(&composer->arena);
    for (struct cltape_record record;
         cltape_kept_record_decode(&encoded, &composer->arena, &record);) {
        if (record.type != CLTAPE_RECORD_ENTER) {
            write_record(composer, call.function ? &call : NULL, &record);
            continue;
        }
        call = cltape_kept_call_decode(&record);
        if (made && cltape_id_type(made->id) == CLTAPE_MEM)
            prepare_mem(writer, made, &call);
        enter(composer, call);
        if (made)
            note_unknown_state(writer, made);
    }
    if (!call.function)
        return;
    cltape_composer_leave(composer, &call);
    if (call.function->operation == CLTAPE_OP_BUILD)
        write_records(composer,
                      g_hash_table_lookup(writer->opening->sequels, cltape_pointer(call.ticket)));
    if (cltape_function_enqueues(call.function))
        note_busy(writer, CLTAPE_ARG_ID(&call, command_queue));
}

/* Memory is uploaded as soon as it can be, since a later call may map it. */
static void write_calls(struct opening_writer *writer, bool foundation, guint *call, guint *object)
{
    struct cltape_kept_object **objects = (struct cltape_kept_object **)writer->objects->pdata;
    guint uploaded = *object;
    for (; *call < writer->calls->len && is_foundation(writer->calls->pdata[*call]) == foundation;
         ++*call) {
        const struct cltape_kept_call *kept = writer->calls->pdata[*call];
        guint first = *object;
        while (*object < writer->objects->len && objects[*object]->history->pdata[0] == kept)
            ++*object;
        write_call(writer, kept, first < *object ? objects[first] : NULL);
        while (!foundation && uploaded < *object)
            upload(writer, objects[uploaded++]);
    }
    while (uploaded < *object)
        upload(writer, objects[uploaded++]);
}

static void write_references(struct cltape_composer *composer,
                             const struct cltape_kept_object *object)
{
    struct counting_functions functions = counting_functions[cltape_id_type(object->id)];
    if (!functions.retain || object->references == 1)
        return;
    struct cltape_call call =
        cltape_call_on_queue(object->references ? functions.retain : functions.release, 0);
    call.args[0] = cltape_handle(object->id);
    for (uint64_t i = object->references ? object->references - 1 : 1; i > 0; i--)
        cltape_composer_add_call(composer, &call);
}

static void write_setting(G_GNUC_UNUSED void *key, void *call, void *writer)
{
    write_call(writer, call, NULL);
}

/* These come after all waits. A kernel then gets its latest arguments back. */
static void write_held_back(struct opening_writer *writer)
{
    const GPtrArray *commands = writer->opening->held_back.commands;
    for (guint i = 0; i < commands->len; i++) {
        const struct cltape_held_command *command = commands->pdata[i];
        for (guint at = 0; at < command->calls->len; at++)
            write_call(writer, command->calls->pdata[at], NULL);
    }
    g_autoptr(GHashTable) kernels = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < commands->len; i++) {
        const struct cltape_held_command *command = commands->pdata[i];
        struct cltape_kept_object *kernel = cltape_kept_object(writer->opening, command->kernel);
        if (kernel && kernel->settings && kernel->needs_settings &&
            g_hash_table_add(kernels, kernel))
            g_hash_table_foreach(kernel->settings, write_setting, writer);
        if (command->event)
            write_references(writer->composer, cltape_kept_object(writer->opening, command->event));
    }
}

static void write_doubt(void *text, G_GNUC_UNUSED void *unused, void *composer)
{
    cltape_composer_add_note(composer, CLTAPE_NOTE_DOUBT, text);
}

void cltape_opening_write(const struct cltape_opening *opening, GHashTable *snapshot,
                          const char *reason, struct cltape_composer *composer)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new(), calls = g_ptr_array_new(),
                         busy = g_ptr_array_new();
    struct opening_writer writer = {
        opening, snapshot, composer, {composer, MAX(opening->last_ticket + 1, first_ticket), 0},
        objects, calls,    busy};
    g_hash_table_foreach(opening->objects, list_object, &writer);
    g_ptr_array_sort(objects, compare_objects);
    g_ptr_array_sort(calls, compare_calls);

    composer->record = (struct cltape_record){.thread = 1};
    write_records(composer, &opening->general);
    guint call = 0, object = 0;
    write_calls(&writer, true, &call, &object);
    write_calls(&writer, false, &call, &object);
    for (guint i = 0; i < busy->len; i++) {
        struct cltape_call finish =
            cltape_call_on_queue(CLTAPE_ID_clFinish, (uintptr_t)busy->pdata[i]);
        cltape_composer_add_call(composer, &finish);
    }
    write_held_back(&writer);
    for (guint i = objects->len; i-- > 0;)
        write_references(composer, objects->pdata[i]);
    for (guint i = 0; i < calls->len; i++)
        ((struct cltape_kept_call *)calls->pdata[i])->is_listed = false;

    composer->record.thread = 0;
    g_hash_table_foreach(opening->doubts, write_doubt, composer);
    g_autofree char *text =
        g_strdup_printf("%s; its first %" PRIu64 " calls restore the state of that moment", reason,
                        composer->calls);
    cltape_composer_add_note(composer, CLTAPE_NOTE_CUT, text);
}
