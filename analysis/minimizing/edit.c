#include "analysis/minimizing/edit.h"

#include "analysis/traces/new_trace.h"
#include "common/id_table.h"

struct editor {
    const struct cltape_graph *graph;
    const struct cltape_culprit *culprit;
    const struct cltape_edit *edit;
    struct cltape_cut_result before, *after;
    struct cltape_composer composer;
    uint64_t new_build; /* the call that builds a program which is made anew */
};

static bool creates(const struct editor *editor, const struct cltape_call *call, cltape_id object)
{
    return call && call->number == cltape_id_table_get(editor->graph->creators, object);
}

static struct cltape_value list_of_one(struct editor *editor, struct cltape_value item)
{
    return cltape_composer_list(&editor->composer, &item, 1);
}

static void set_code(struct editor *editor, struct cltape_call *call)
{
    size_t size;
    const void *bytes = g_bytes_get_data(editor->edit->code, &size);
    CLTAPE_SET_ARG(call, il, cltape_bytes(bytes, size));
    CLTAPE_SET_ARG(call, length, cltape_number(size));
    CLTAPE_SET_ARG(call, count, cltape_number(1));
    CLTAPE_SET_ARG(call, strings, list_of_one(editor, cltape_bytes(bytes, size)));
    CLTAPE_SET_ARG(call, lengths, cltape_null);
}

static void crop_call(struct editor *editor, struct cltape_call *call)
{
    const struct cltape_memory *memory = editor->edit->cropped;
    const struct cltape_value *given = CLTAPE_ARG(call, image_desc);
    if (given->type == CLTAPE_VALUE_LIST) {
        struct cltape_value desc =
            cltape_composer_list(&editor->composer, given->items, given->count);
        desc.items[CLTAPE_DESC_WIDTH] = cltape_number(memory->extent[0]);
        desc.items[CLTAPE_DESC_HEIGHT] = cltape_number(memory->extent[1]);
        CLTAPE_SET_ARG(call, image_desc, desc);
    }
    CLTAPE_SET_ARG(call, image_width, cltape_number(memory->extent[0]));
    CLTAPE_SET_ARG(call, image_height, cltape_number(memory->extent[1]));
    CLTAPE_SET_ARG(call, size, cltape_number(memory->size));
    CLTAPE_SET_ARG(call, region, cltape_numbers_pack(&editor->composer.arena, memory->extent, 3));
}

static void set_sizes(struct editor *editor, struct cltape_call *call)
{
    const struct cltape_edit *edit = editor->edit;
    struct cltape_arena *arena = &editor->composer.arena;
    size_t count = editor->culprit->work_dim;
    CLTAPE_SET_ARG(call, global_work_size, cltape_numbers_pack(arena, edit->global_size, count));
    if (*edit->local_size)
        CLTAPE_SET_ARG(call, local_work_size, cltape_numbers_pack(arena, edit->local_size, count));
}

/* The program's other kernels are gone from a source that is made anew. */
static void create_one_kernel(const struct editor *editor, struct cltape_call *call)
{
    *call = cltape_call_recast(call, CLTAPE_ID_clCreateKernel);
    call->result = cltape_handle(editor->culprit->kernel);
    CLTAPE_SET_ARG(call, kernel_name, cltape_text(editor->culprit->name));
}

/* Returns false if the call is left out. */
static bool edit_call(struct editor *editor, struct cltape_call *call)
{
    const struct cltape_edit *edit = editor->edit;
    const struct cltape_culprit *culprit = editor->culprit;
    enum cltape_operation operation = call->function->operation;
    uint64_t position = CLTAPE_ARG_NUMBER(call, arg_index) + 1;
    if (edit->options &&
        (creates(editor, call, culprit->program) ||
         (operation == CLTAPE_OP_BUILD && CLTAPE_ARG_ID(call, program) == culprit->program)))
        return false;
    if (edit->dropped_parameter && operation == CLTAPE_OP_SET_ARG &&
        CLTAPE_ARG_ID(call, kernel) == culprit->kernel && position >= edit->dropped_parameter) {
        CLTAPE_SET_ARG(call, arg_index, cltape_number(position - 2));
        return position > edit->dropped_parameter;
    }
    if (edit->code && creates(editor, call, culprit->program))
        set_code(editor, call);
    else if (edit->options && culprit->kernel && creates(editor, call, culprit->kernel))
        create_one_kernel(editor, call);
    else if (edit->global_size && call->number == culprit->launch)
        set_sizes(editor, call);
    else if (edit->cropped && (creates(editor, call, edit->cropped->id) ||
                               cltape_transferred_object(call) == edit->cropped->id))
        crop_call(editor, call);
    return true;
}

static uint64_t add_call(struct editor *editor, const struct cltape_call *call)
{
    uint64_t number = cltape_composer_enter(&editor->composer, call);
    cltape_composer_leave(&editor->composer, call);
    return number;
}

static void make_program_anew(struct editor *editor, const struct cltape_call *old)
{
    struct cltape_call none = {0},
                       creation = cltape_call_recast(&none, CLTAPE_ID_clCreateProgramWithSource),
                       build = cltape_call_recast(&none, CLTAPE_ID_clBuildProgram);
    creation.result = cltape_handle(editor->culprit->program);
    CLTAPE_SET_ARG(&creation, context, *CLTAPE_ARG(old, context));
    CLTAPE_SET_ARG(&creation, errcode_ret, CLTAPE_OPAQUE);
    set_code(editor, &creation);
    add_call(editor, &creation);
    CLTAPE_SET_ARG(&build, program, creation.result);
    CLTAPE_SET_ARG(&build, options, cltape_text(editor->edit->options));
    editor->new_build = add_call(editor, &build);
}

static void enter(struct editor *editor, struct cltape_call call)
{
    uint64_t old = call.number, number = edit_call(editor, &call)
                                             ? cltape_composer_enter(&editor->composer, &call)
                                             : 0;
    if (old == editor->before.subject)
        editor->after->subject = number;
    if (old == editor->before.read_back)
        editor->after->read_back = number;
}

static void leave(struct editor *editor, struct cltape_call call)
{
    if (edit_call(editor, &call))
        cltape_composer_leave(&editor->composer, &call);
    else if (creates(editor, &call, editor->culprit->program))
        make_program_anew(editor, &call);
}

/* Whether a record tells how the old program came about, or of its other kernels. */
static bool is_outdated(const struct editor *editor, const struct cltape_record *record)
{
    const struct cltape_culprit *culprit = editor->culprit;
    switch (record->type) {
    case CLTAPE_RECORD_INCLUDES:
        return CLTAPE_FIELD(record, INCLUDES_PROGRAM)->number == culprit->program;
    case CLTAPE_RECORD_BUILD:
        return CLTAPE_FIELD(record, BUILD_PROGRAM)->number == culprit->program;
    case CLTAPE_RECORD_CALLBACK:
        return CLTAPE_FIELD(record, CALLBACK_OBJECT)->number == culprit->program;
    case CLTAPE_RECORD_KERNEL:
        return culprit->kernel && creates(editor, record->call, culprit->kernel) &&
               CLTAPE_FIELD(record, KERNEL_ID)->number != culprit->kernel;
    default:
        return creates(editor, record->call, culprit->program);
    }
}

static void drop_parameter(struct editor *editor, struct cltape_value *parameters)
{
    size_t dropped = editor->edit->dropped_parameter;
    if (dropped > parameters->count)
        return;
    *parameters = cltape_composer_list(&editor->composer, parameters->items, parameters->count);
    memmove(parameters->items + dropped - 1, parameters->items + dropped,
            (parameters->count-- - dropped) * sizeof *parameters->items);
}

static bool has_cropped_contents(const struct editor *editor, const struct cltape_record *record)
{
    cltape_id object = editor->edit->cropped->id;
    return cltape_record_has_content(record->type) &&
           (CLTAPE_FIELD(record, CONTENT_OBJECT)->number == object ||
            cltape_call_of_ticket(editor->graph->tickets,
                                  CLTAPE_FIELD(record, CONTENT_TICKET)->number) ==
                cltape_id_table_get(editor->graph->creators, object));
}

static void crop_contents(struct editor *editor, struct cltape_value *fields)
{
    struct cltape_composer *composer = &editor->composer;
    const struct cltape_memory *memory = editor->edit->cropped;
    struct cltape_memory whole = cltape_memory_table_get(editor->graph->memory, memory->id);
    struct cltape_layout layout = cltape_record_layout(&composer->record);
    uint64_t rows = memory->element_size ? memory->extent[1] : 1, row_size = memory->size / rows,
             pitch = memory->element_size ? whole.size / whole.extent[1] : whole.size;
    uint8_t *bytes = cltape_arena_alloc(&composer->arena, memory->size, 1);
    editor->after->is_legal &= bytes && cltape_content_size(&composer->record) == whole.size &&
                               cltape_layout_end(&layout) == layout.start + whole.size;
    if (!editor->after->is_legal)
        return;
    for (uint64_t row = 0; row < rows && !composer->has_failed; row++)
        composer->has_failed =
            !cltape_reader_copy(composer->reader, &fields->items[CLTAPE_CONTENT_DATA], row * pitch,
                                bytes + row * row_size, row_size, composer->error);
    layout = layout.rows == 1
                 ? cltape_layout_linear(layout.start, memory->size)
                 : (struct cltape_layout){layout.start, row_size, rows, 1, row_size, memory->size};
    fields->items[CLTAPE_CONTENT_LAYOUT] =
        cltape_numbers_pack(&composer->arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT);
    fields->items[CLTAPE_CONTENT_SPANS] =
        cltape_numbers_pack(&composer->arena, &(struct cltape_span){0, memory->size}, 2);
    fields->items[CLTAPE_CONTENT_DATA] = cltape_bytes(bytes, memory->size);
    fields->count = CLTAPE_CONTENT_DATA + 1;
}

static void copy(struct editor *editor, const struct cltape_record *record)
{
    const struct cltape_edit *edit = editor->edit;
    struct cltape_value fields =
        cltape_composer_list(&editor->composer, record->fields.items, record->fields.count);
    if (edit->dropped_parameter && record->type == CLTAPE_RECORD_KERNEL &&
        CLTAPE_FIELD(record, KERNEL_ID)->number == editor->culprit->kernel)
        drop_parameter(editor, &fields.items[CLTAPE_KERNEL_PARAMETERS]);
    else if (edit->cropped && record->type == CLTAPE_RECORD_MEMORY &&
             cltape_record_memory(record).id == edit->cropped->id)
        fields =
            cltape_numbers_pack(&editor->composer.arena, edit->cropped, CLTAPE_MEMORY_FIELD_COUNT);
    else if (edit->cropped && has_cropped_contents(editor, record))
        crop_contents(editor, &fields);
    cltape_composer_add(&editor->composer, record->type, fields);
}

bool cltape_edit_write(const struct cltape_graph *graph, const struct cltape_culprit *culprit,
                       const struct cltape_edit *edit, const char *path,
                       struct cltape_cut_result *numbers, struct cltape_error *error)
{
    struct editor editor = {graph, culprit, edit, *numbers, .after = numbers};
    if (!cltape_composer_begin(&editor.composer, graph->path, path, error))
        return false;
    while (cltape_composer_next(&editor.composer)) {
        const struct cltape_record *record = &editor.composer.record;
        if (record->type == CLTAPE_RECORD_ENTER)
            enter(&editor, *record->call);
        else if (record->type == CLTAPE_RECORD_LEAVE)
            leave(&editor, *record->call);
        else if (!edit->options || !is_outdated(&editor, record))
            copy(&editor, record);
    }
    numbers->subject = numbers->subject ? numbers->subject : editor.new_build;
    numbers->calls = editor.composer.calls;
    return cltape_composer_finish(&editor.composer);
}
