#include "model/prescan/prescan.h"

#include "format/call/driver_build.h"
#include "format/call/info.h"
#include "format/call/sketch.h"
#include "model/state/unordered.h"

enum {
    MOST_GAPS = 16
};

/* What is needed only while the trace is read. */
struct prescan_builder {
    struct cltape_prescan *prescan;
    const struct cltape_state *state;
    GChecksum *includes;
    struct cltape_value settings; /* of the recorded process */
    const char *last_launched;
};

static void use_device(struct prescan_builder *builder, const struct cltape_value *handle)
{
    const struct cltape_recorded_object *used = CLTAPE_FIND(builder->state, DEVICE, handle->number);
    for (guint i = 0; used && i < builder->prescan->devices->len; i++) {
        struct cltape_recorded_device *device =
            &g_array_index(builder->prescan->devices, struct cltape_recorded_device, i);
        device->is_used |= device->id == used->root_device;
    }
}

static void use_devices(struct prescan_builder *builder, const struct cltape_value *handles)
{
    for (size_t i = 0; i < cltape_value_length(handles); i++)
        use_device(builder, &handles->items[i]);
}

struct cltape_value cltape_info_add_settings(struct cltape_arena *arena,
                                             const struct cltape_value *info,
                                             const struct cltape_value *settings)
{
    const size_t most_bytes = 16 << 10; /* a trace may claim any amount */
    g_autoptr(GString) texts = g_string_new(NULL);
    for (size_t i = 0; i < cltape_value_length(settings) && texts->len < most_bytes; i++) {
        const char *text = cltape_value_text(&settings->items[i]);
        g_string_append_len(texts, text, (gssize)strnlen(text, most_bytes));
        g_string_append_c(texts, '\0');
    }
    return cltape_info_add(arena, info, CLTAPE_PLATFORM_SETTINGS,
                           cltape_bytes(texts->str, texts->len));
}

static void see_device(struct prescan_builder *builder, const struct cltape_record *record)
{
    if (cltape_value_id(CLTAPE_FIELD(record, DEVICE_PARENT)))
        return;
    struct cltape_recorded_device device = {
        .id = cltape_value_id(CLTAPE_FIELD(record, DEVICE_ID)),
        .platform = cltape_value_id(CLTAPE_FIELD(record, DEVICE_PLATFORM)),
        .info = cltape_value_copy(&builder->prescan->arena, CLTAPE_FIELD(record, DEVICE_INFO)),
    };
    const struct cltape_recorded_object *platform =
        CLTAPE_FIND(builder->state, PLATFORM, device.platform);
    if (platform) {
        struct cltape_value info = cltape_value_copy(&builder->prescan->arena, &platform->info);
        device.platform_info =
            cltape_info_add_settings(&builder->prescan->arena, &info, &builder->settings);
    }
    device.reference_info = device.info;
    device.reference_platform_info = device.platform_info;
    g_array_append_val(builder->prescan->devices, device);
}

static void see_blessing(struct cltape_blessing *blessing, const struct cltape_record *record)
{
    const struct cltape_value *fill = CLTAPE_FIELD(record, REFERENCE_FILL),
                              *printed = CLTAPE_FIELD(record, REFERENCE_PRINTED);
    if (blessing->is_present || cltape_value_length(&record->fields) <= CLTAPE_REFERENCE_PRINTED)
        return;
    blessing->is_present = true;
    blessing->fills = fill->type == CLTAPE_VALUE_NUMBER;
    blessing->has_noise = blessing->fills && fill->number;
    if (printed->type == CLTAPE_VALUE_BYTES)
        blessing->printed = g_bytes_new(printed->bytes, printed->count);
}

static void see_reference(struct prescan_builder *builder, const struct cltape_record *record)
{
    struct cltape_prescan *prescan = builder->prescan;
    see_blessing(&prescan->blessing, record);
    for (guint i = 0; i < prescan->devices->len; i++) {
        struct cltape_recorded_device *device =
            &g_array_index(prescan->devices, struct cltape_recorded_device, i);
        if (device->id != CLTAPE_FIELD(record, REFERENCE_DEVICE)->number)
            continue;
        device->reference_info =
            cltape_value_copy(&prescan->arena, CLTAPE_FIELD(record, REFERENCE_DEVICE_INFO));
        device->reference_platform_info =
            cltape_value_copy(&prescan->arena, CLTAPE_FIELD(record, REFERENCE_PLATFORM_INFO));
    }
}

static void see_context(struct prescan_builder *builder, const struct cltape_record *record)
{
    use_devices(builder, CLTAPE_FIELD(record, CONTEXT_DEVICES));
}

static void see_includes(struct prescan_builder *builder, const struct cltape_record *record)
{
    if (!builder->includes)
        builder->includes = g_checksum_new(G_CHECKSUM_SHA1);
    const struct cltape_value *files = CLTAPE_FIELD(record, INCLUDES_FILES);
    for (size_t i = 0; i < files->count; i++) {
        for (size_t part = CLTAPE_FILE_PATH; part <= CLTAPE_FILE_TEXT; part++) {
            const struct cltape_value *text = &files->items[i].items[part];
            g_checksum_update(builder->includes, text->bytes, (gssize)text->count + 1);
        }
    }
}

static void add_host_range(struct cltape_prescan *prescan, uint64_t begin, uint64_t end)
{
    const uint64_t page = 4096;
    if (begin < end && end < UINT64_MAX - page)
        cltape_extents_set(&prescan->host_ranges, begin / page * page,
                           (end + page - 1) / page * page, prescan);
}

static void see_contents(struct prescan_builder *builder, const struct cltape_record *record)
{
    uint64_t flags = CLTAPE_FIELD(record, CONTENT_FLAGS)->number;
    struct cltape_layout layout = cltape_record_layout(record);
    if (!(flags & (CLTAPE_CONTENT_MAPPED | CLTAPE_CONTENT_FOREIGN)))
        add_host_range(builder->prescan, layout.start, cltape_layout_end(&layout));
}

static void add_argument_range(struct prescan_builder *builder, const struct cltape_call *call,
                               uint64_t address)
{
    struct cltape_memory memory =
        cltape_memory_description(&builder->state->objects, CLTAPE_ARG_ID(call, memobj));
    struct cltape_layout layout;
    if (!cltape_address_reach(call, memory.id ? &memory : NULL, address, &layout))
        return;
    /* The driver may touch the padding after a new image's last row and slice as well. */
    uint64_t end = cltape_layout_end(&layout);
    if (call->function->operation == CLTAPE_OP_CREATE_MEM)
        end = MAX(end, layout.start +
                           MAX(layout.rows * layout.row_pitch, layout.slices * layout.slice_pitch));
    add_host_range(builder->prescan, layout.start, end);
}

static void see_leave(struct prescan_builder *builder, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    builder->prescan->exhausts_memory |= call->status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (!cltape_call_succeeded(call))
        g_hash_table_insert(builder->prescan->recorded_results, cltape_pointer(call->number),
                            GINT_TO_POINTER(call->status));
    if (call->status != CL_SUCCESS && call->status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return;
    if (call->function->operation == CLTAPE_OP_CREATE_CONTEXT)
        use_devices(builder, CLTAPE_ARG(call, devices));
    if (call->function->operation == CLTAPE_OP_CREATE_SUB_DEVICES)
        use_device(builder, CLTAPE_ARG(call, in_device));
    for (size_t i = 0; i < call->function->parameter_count; i++)
        if (call->args[i].type == CLTAPE_VALUE_ADDRESS)
            add_argument_range(builder, call, call->args[i].number);
}

static void append_text(GString **texts, const struct cltape_value *text, char separator)
{
    if (text->type != CLTAPE_VALUE_BYTES)
        return;
    *texts = *texts ? *texts : g_string_new(NULL);
    g_string_append_c(g_string_append(*texts, text->text), separator);
}

static void see_note(struct prescan_builder *builder, const struct cltape_record *record)
{
    const char *text = cltape_value_text(CLTAPE_FIELD(record, NOTE_TEXT));
    GPtrArray *gaps = builder->prescan->gaps;
    if (CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_GAP && gaps->len < MOST_GAPS &&
        !g_ptr_array_find_with_equal_func(gaps, text, g_str_equal, NULL))
        g_ptr_array_add(gaps, g_strdup(text));
    if (CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_CHANGE) {
        append_text(&builder->prescan->changes.options, CLTAPE_FIELD(record, NOTE_OPTIONS), ' ');
        append_text(&builder->prescan->changes.rules, CLTAPE_FIELD(record, NOTE_RULE), '\n');
        append_text(&builder->prescan->changes.edits, CLTAPE_FIELD(record, NOTE_EDITS), ' ');
        if (cltape_value_id(CLTAPE_FIELD(record, NOTE_FALLBACK)))
            builder->prescan->changes.fallback =
                cltape_value_id(CLTAPE_FIELD(record, NOTE_FALLBACK));
    }
}

static void see_process(struct prescan_builder *builder, const struct cltape_record *record)
{
    g_strlcpy(builder->prescan->system, cltape_value_text(CLTAPE_FIELD(record, PROCESS_SYSTEM)),
              sizeof builder->prescan->system);
    builder->prescan->is_portable = *cltape_value_text(CLTAPE_FIELD(record, PROCESS_PORTABLE));
    builder->settings =
        cltape_value_copy(&builder->prescan->arena, CLTAPE_FIELD(record, PROCESS_SETTINGS));
}

static void see_deep(struct prescan_builder *builder, const struct cltape_record *record)
{
    builder->prescan->is_deep |= cltape_record_is_deep(record);
}

static void (*const handlers[CLTAPE_RECORD_TYPE_COUNT])(struct prescan_builder *,
                                                        const struct cltape_record *) = {
    [CLTAPE_RECORD_LEAVE] = see_leave,       [CLTAPE_RECORD_PROCESS] = see_process,
    [CLTAPE_RECORD_DEVICE] = see_device,     [CLTAPE_RECORD_CONTEXT] = see_context,
    [CLTAPE_RECORD_INCLUDES] = see_includes, [CLTAPE_RECORD_INPUT] = see_contents,
    [CLTAPE_RECORD_OUTPUT] = see_contents,   [CLTAPE_RECORD_CONTESTED] = see_contents,
    [CLTAPE_RECORD_NOTE] = see_note,         [CLTAPE_RECORD_REFERENCE] = see_reference,
    [CLTAPE_RECORD_DEEP] = see_deep,
};

static void see_launch(struct prescan_builder *builder, const struct cltape_call *call)
{
    const char *name = cltape_state_kernel_name(builder->state, CLTAPE_ARG_ID(call, kernel));
    struct cltape_prescan *prescan = builder->prescan;
    if (name && name != builder->last_launched &&
        !g_hash_table_contains(prescan->launched_kernels, name))
        g_hash_table_insert(prescan->launched_kernels, (void *)name,
                            cltape_pointer(builder->state->position));
    prescan->first_launch =
        prescan->first_launch ? prescan->first_launch : builder->state->position;
    builder->last_launched = name;
}

/* The state's names are mended, so one that is not UTF-8 cannot be looked up. */
bool cltape_prescan_launches(const struct cltape_prescan *prescan, const char *kernel)
{
    return g_hash_table_contains(prescan->launched_kernels, kernel) ||
           !g_utf8_validate(kernel, -1, NULL);
}

static void note_need(G_GNUC_UNUSED void *id, void *value, void *context)
{
    struct cltape_recorded_program *program = value;
    const struct cltape_prescan *prescan = context;
    program->needed_from = program->is_input || program->inputs->len ? 0 : UINT64_MAX;
    for (const char *const *kernel = cltape_program_kernels(program); *kernel; kernel++)
        if (cltape_prescan_launches(prescan, *kernel))
            program->needed_from =
                MIN(program->needed_from,
                    (uintptr_t)g_hash_table_lookup(prescan->launched_kernels, *kernel));
}

static void read_records(struct cltape_prescan *prescan, struct cltape_walk *walk,
                         struct cltape_error *error)
{
    struct prescan_builder builder = {prescan, &walk->state, NULL, cltape_null, NULL};
    const struct cltape_record *record = &walk->record;
    while (cltape_walk_next(walk, error)) {
        cltape_usage_follow(&prescan->usage, record);
        prescan->duration_ns = record->time_ns;
        if (record->type == CLTAPE_RECORD_ENTER) {
            if (record->call->function->operation == CLTAPE_OP_LAUNCH)
                see_launch(&builder, record->call);
            continue;
        }
        cltape_lifetimes_follow(&prescan->lifetimes, &walk->state, record);
        cltape_needs_follow(&prescan->needs, &walk->state, record);
        if (handlers[record->type])
            handlers[record->type](&builder, record);
    }
    cltape_lifetimes_finish(&prescan->lifetimes);
    if (builder.includes)
        prescan->includes_hash = g_strdup(g_checksum_get_string(builder.includes));
    g_checksum_free(builder.includes);
    prescan->records = walk->state.position;
    prescan->calls = walk->state.calls;
    prescan->was_killed = walk->state.ending >= CLTAPE_ENDED_SIGNAL;
    prescan->facts = *cltape_reader_facts(walk->reader);
    prescan->program_table = walk->state.program_table;
    walk->state.program_table = (struct cltape_program_table){0};
    g_hash_table_foreach(prescan->program_table.programs, note_need, prescan);
}

struct cltape_prescan *cltape_prescan_create(const char *trace, struct cltape_error *error)
{
    /* A program may still read a mem object after its last release. */
    g_autoptr(cltape_walk) walk =
        cltape_walk_open(trace, CLTAPE_TRACK_PROGRAMS | CLTAPE_TRACK_RELEASED_MEMORY, error);
    if (!walk)
        return NULL;
    g_autoptr(cltape_prescan) prescan = g_new0(struct cltape_prescan, 1);
    prescan->path = g_strdup(trace);
    prescan->devices = g_array_new(false, false, sizeof(struct cltape_recorded_device));
    prescan->gaps = g_ptr_array_new_with_free_func(g_free);
    prescan->recorded_results = g_hash_table_new(NULL, NULL);
    prescan->launched_kernels = g_hash_table_new(NULL, NULL);
    cltape_lifetimes_init(&prescan->lifetimes);
    cltape_needs_init(&prescan->needs);
    read_records(prescan, walk, error);
    return walk->failed ? NULL : g_steal_pointer(&prescan);
}

void cltape_prescan_destroy(struct cltape_prescan *prescan)
{
    g_array_unref(prescan->devices);
    g_ptr_array_unref(prescan->gaps);
    g_hash_table_unref(prescan->recorded_results);
    g_hash_table_unref(prescan->launched_kernels);
    g_clear_pointer(&prescan->unordered, g_hash_table_unref);
    cltape_lifetimes_release(&prescan->lifetimes);
    cltape_program_table_release(&prescan->program_table);
    cltape_needs_release(&prescan->needs);
    cltape_usage_release(&prescan->usage);
    cltape_extents_clear(&prescan->host_ranges);
    cltape_arena_release(&prescan->arena);
    g_bytes_unref(prescan->blessing.printed);
    GString *texts[] = {prescan->changes.options, prescan->changes.rules, prescan->changes.edits};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i])
            g_string_free(texts[i], true);
    g_free(prescan->includes_hash);
    g_free(prescan->path);
    g_free(prescan);
}

bool cltape_prescan_find_unordered(struct cltape_prescan *prescan, struct cltape_error *error)
{
    g_clear_pointer(&prescan->unordered, g_hash_table_unref);
    prescan->unordered = cltape_unordered_find(prescan->path, &prescan->program_table, error);
    return prescan->unordered;
}

const struct cltape_recorded_device *
cltape_prescan_first_device(const struct cltape_prescan *prescan)
{
    const struct cltape_recorded_device *devices = (const void *)prescan->devices->data;
    for (guint i = 0; i < prescan->devices->len; i++)
        if (devices[i].is_used)
            return &devices[i];
    return prescan->devices->len ? devices : NULL;
}

struct cltape_recorded_result cltape_prescan_result(const struct cltape_prescan *prescan,
                                                    uint64_t call)
{
    void *status = NULL;
    bool has_failed = g_hash_table_lookup_extended(prescan->recorded_results, cltape_pointer(call),
                                                   NULL, &status);
    return (struct cltape_recorded_result){!has_failed || status, GPOINTER_TO_INT(status)};
}

const GArray *cltape_prescan_anchors(const struct cltape_prescan *prescan, cltape_id id)
{
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&prescan->program_table, id);
    return program && program->anchors->len ? program->anchors : NULL;
}
