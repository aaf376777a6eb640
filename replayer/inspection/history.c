#include "replayer/inspection/history.h"

#include "model/programs/inspector_request.h"

/* What is needed only while the trace is read. */
struct history_builder {
    struct cltape_history *history;
    const struct cltape_state *state;
    GHashTable *includes;   /* the fields of INCLUDES, by ticket */
    GHashTable *unlaunched; /* unlaunched_kernel by id */
    uint64_t outcomes;
};

struct unlaunched_kernel {
    struct cltape_program_history *program;
    uint64_t creation;
};

static void destroy_program(void *data)
{
    struct cltape_program_history *program = data;
    g_ptr_array_unref(program->builds);
    g_array_unref(program->outcomes);
    g_array_unref(program->launched);
    g_array_unref(program->constants);
    g_free(program);
}

static struct cltape_program_history *declare(struct history_builder *builder, cltape_id id)
{
    struct cltape_program_history *program =
        g_hash_table_lookup(builder->history->programs, cltape_pointer(id));
    if (program)
        return program;
    program = g_new(struct cltape_program_history, 1);
    *program = (struct cltape_program_history){
        .creation = builder->state->calls,
        .builds = g_ptr_array_new_with_free_func(g_free),
        .outcomes = g_array_new(false, false, sizeof(struct cltape_past_outcome)),
        .launched = g_array_new(false, false, sizeof(uint64_t)),
        .constants = g_array_new(false, false, sizeof(struct cltape_value)),
    };
    g_hash_table_insert(builder->history->programs, cltape_pointer(id), program);
    return program;
}

static struct cltape_value keep(struct history_builder *builder, const struct cltape_value *value)
{
    return cltape_value_copy(&builder->history->arena, value);
}

static struct cltape_value source_of(const struct history_builder *builder, cltape_id id)
{
    const char *source =
        cltape_program_source(cltape_program_table_find(&builder->state->program_table, id));
    return source ? cltape_text(source) : cltape_null;
}

static struct cltape_value list_headers(struct history_builder *builder,
                                        const struct cltape_call *call,
                                        const struct cltape_value *includes)
{
    struct cltape_arena *arena = &builder->history->arena;
    const struct cltape_value *programs = CLTAPE_ARG(call, input_headers),
                              *anchored = CLTAPE_PART(includes, INCLUDES_HEADERS);
    struct cltape_value headers = cltape_list(arena, cltape_value_length(programs));
    for (size_t i = 0; i < headers.count; i++) {
        cltape_id id = cltape_value_id(&programs->items[i]);
        struct cltape_value *file = &headers.items[i];
        *file = cltape_list(arena, CLTAPE_FILE_ANCHORS + 1);
        file->items[CLTAPE_FILE_PATH] =
            keep(builder, CLTAPE_ARG_ITEM(call, header_include_names, i));
        file->items[CLTAPE_FILE_TEXT] = source_of(builder, id);
        for (size_t j = 0; j < cltape_value_length(anchored); j++)
            if (cltape_value_id(CLTAPE_PART(&anchored->items[j], HEADER_PROGRAM)) == id)
                file->items[CLTAPE_FILE_ANCHORS] =
                    *CLTAPE_PART(&anchored->items[j], HEADER_ANCHORS);
    }
    return headers;
}

static struct cltape_value describe_unit(struct history_builder *builder,
                                         const struct cltape_call *call, cltape_id id)
{
    const struct cltape_program_history *program = declare(builder, id);
    struct cltape_value source = source_of(builder, id);
    if (!source.type && !program->il.type)
        return cltape_null;
    const struct cltape_value *includes =
        g_hash_table_lookup(builder->includes, cltape_pointer(call->ticket));
    includes = includes ? includes : &cltape_null;
    struct cltape_value constants =
        cltape_list_of((void *)program->constants->data, program->constants->len);
    struct cltape_value unit = cltape_list(&builder->history->arena, CLTAPE_UNIT_FIELD_COUNT);
    unit.items[CLTAPE_UNIT_IL] = program->il;
    unit.items[CLTAPE_UNIT_CONSTANTS] = keep(builder, &constants);
    unit.items[CLTAPE_UNIT_SOURCE] = source;
    unit.items[CLTAPE_UNIT_OPTIONS] = keep(builder, CLTAPE_ARG(call, options));
    unit.items[CLTAPE_UNIT_HEADERS] = list_headers(builder, call, includes);
    unit.items[CLTAPE_UNIT_FILES] = *CLTAPE_PART(includes, INCLUDES_FILES);
    unit.items[CLTAPE_UNIT_DIRECTORY] = *CLTAPE_PART(includes, INCLUDES_DIRECTORY);
    unit.items[CLTAPE_UNIT_SOURCE_ANCHORS] = *CLTAPE_PART(includes, INCLUDES_SOURCE_ANCHORS);
    unit.items[CLTAPE_UNIT_OPTION_ANCHORS] = *CLTAPE_PART(includes, INCLUDES_OPTION_ANCHORS);
    return unit;
}

static void see_build(struct history_builder *builder, const struct cltape_call *call, cltape_id id)
{
    struct cltape_past_build build = {
        .call = call->number,
        .function = call->function->id,
        .options = keep(builder, CLTAPE_ARG(call, options)),
        .devices = keep(builder, CLTAPE_ARG(call, device_list)),
        .inputs = keep(builder, CLTAPE_ARG(call, input_programs)),
        .unit = describe_unit(builder, call, id),
    };
    g_ptr_array_add(declare(builder, id)->builds, g_memdup2(&build, sizeof build));
}

/* Some drivers also take SPIR-V as a binary. */
static void see_creation(struct history_builder *builder, const struct cltape_call *call,
                         struct cltape_program_history *program)
{
    const struct cltape_value *code =
        CLTAPE_HAS(call->function, il) ? CLTAPE_ARG(call, il) : CLTAPE_ARG_ITEM(call, binaries, 0);
    if (cltape_spirv_version(code))
        program->il = keep(builder, code);
}

static void see_launch(struct history_builder *builder, cltape_id id)
{
    const struct unlaunched_kernel *kernel =
        g_hash_table_lookup(builder->unlaunched, cltape_pointer(id));
    if (!kernel)
        return;
    g_array_append_val(kernel->program->launched, kernel->creation);
    g_hash_table_remove(builder->unlaunched, cltape_pointer(id));
}

static void see_call(struct history_builder *builder, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_LAUNCH && (call->status == CL_SUCCESS || !call->returned))
        see_launch(builder, CLTAPE_ARG_ID(call, kernel));
    const struct cltape_recorded_program *subject =
        cltape_program_table_subject(&builder->state->program_table, call);
    if (!subject || call->status != CL_SUCCESS)
        return;
    if (operation == CLTAPE_OP_CREATE_PROGRAM) {
        see_creation(builder, call, declare(builder, subject->id));
    } else if (operation == CLTAPE_OP_BUILD) {
        see_build(builder, call, subject->id);
    } else if (call->function->id == CLTAPE_ID_clSetProgramSpecializationConstant) {
        struct cltape_value pair[] = {*CLTAPE_ARG(call, spec_id),
                                      keep(builder, CLTAPE_ARG(call, spec_value))};
        g_array_prepend_vals(declare(builder, subject->id)->constants, pair, G_N_ELEMENTS(pair));
    }
}

static void see_outcome(struct history_builder *builder, const struct cltape_record *record)
{
    struct cltape_past_outcome outcome = {
        .call = builder->state->calls,
        .number = ++builder->outcomes,
        .device = cltape_value_id(CLTAPE_FIELD(record, BUILD_DEVICE)),
        .digest = keep(builder, CLTAPE_FIELD(record, BUILD_DIGEST)),
        .facts = keep(builder, CLTAPE_FIELD(record, BUILD_FACTS)),
    };
    if (CLTAPE_FIELD(record, BUILD_STATUS)->number == CL_BUILD_SUCCESS)
        g_array_append_val(declare(builder, CLTAPE_FIELD(record, BUILD_PROGRAM)->number)->outcomes,
                           outcome);
}

static void put(GHashTable *table, const struct cltape_value *key, const void *item, size_t size)
{
    g_hash_table_insert(table, cltape_pointer(key->number), g_memdup2(item, size));
}

static void see_record(struct history_builder *builder, const struct cltape_record *record)
{
    uint64_t call = builder->state->calls;
    if (record->type == CLTAPE_RECORD_LEAVE) {
        see_call(builder, record->call);
    } else if (record->type == CLTAPE_RECORD_BUILD) {
        see_outcome(builder, record);
    } else if (record->type == CLTAPE_RECORD_INCLUDES) {
        struct cltape_value fields = keep(builder, &record->fields);
        put(builder->includes, CLTAPE_FIELD(record, INCLUDES_TICKET), &fields, sizeof fields);
    } else if (record->type == CLTAPE_RECORD_KERNEL) {
        struct unlaunched_kernel kernel = {
            declare(builder, CLTAPE_FIELD(record, KERNEL_PROGRAM)->number), call};
        put(builder->unlaunched, CLTAPE_FIELD(record, KERNEL_ID), &kernel, sizeof kernel);
    } else if (record->type == CLTAPE_RECORD_FETCHED) {
        struct cltape_past_fetch fetch = {call, CLTAPE_FIELD(record, FETCHED_PROGRAM)->number};
        put(builder->history->fetches, CLTAPE_FIELD(record, FETCHED_HASH), &fetch, sizeof fetch);
    } else if (record->type == CLTAPE_RECORD_DEVICE) {
        const struct cltape_recorded_object *device =
            CLTAPE_FIND(builder->state, DEVICE, CLTAPE_FIELD(record, DEVICE_ID)->number);
        if (device)
            g_hash_table_insert(builder->history->root_devices, cltape_pointer(device->id),
                                cltape_pointer(device->root_device));
    }
}

struct cltape_history *cltape_history_read(const char *trace, struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(trace, CLTAPE_TRACK_PROGRAMS, error);
    if (!walk)
        return NULL;
    g_autoptr(cltape_history) history = g_new0(struct cltape_history, 1);
    history->programs = g_hash_table_new_full(NULL, NULL, NULL, destroy_program);
    history->fetches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    history->root_devices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) includes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) unlaunched = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct history_builder builder = {history, &walk->state, includes, unlaunched, 0};
    while (cltape_walk_next(walk, error))
        see_record(&builder, &walk->record);
    history->program_table = walk->state.program_table;
    walk->state.program_table = (struct cltape_program_table){0};
    return walk->failed ? NULL : g_steal_pointer(&history);
}

void cltape_history_destroy(struct cltape_history *history)
{
    cltape_program_table_release(&history->program_table);
    g_hash_table_unref(history->programs);
    g_hash_table_unref(history->fetches);
    g_hash_table_unref(history->root_devices);
    cltape_arena_release(&history->arena);
    g_free(history);
}

const struct cltape_program_history *cltape_history_of(const struct cltape_history *history,
                                                       cltape_id program)
{
    return g_hash_table_lookup(history->programs, cltape_pointer(program));
}

static bool is_for(const struct cltape_past_build *build, cltape_id device)
{
    for (size_t i = 0; i < cltape_value_length(&build->devices); i++)
        if (cltape_value_id(&build->devices.items[i]) == device)
            return true;
    return !cltape_value_length(&build->devices);
}

const struct cltape_past_build *cltape_history_build(const struct cltape_program_history *program,
                                                     cltape_id device, uint64_t call)
{
    const struct cltape_past_build *last = NULL;
    for (guint i = program ? program->builds->len : 0; i-- > 0;) {
        const struct cltape_past_build *build = program->builds->pdata[i];
        if (build->call <= call && is_for(build, device))
            return build;
        last = last || build->call > call ? last : build;
    }
    return last;
}
