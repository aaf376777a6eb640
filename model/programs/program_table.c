#include "model/programs/program_table.h"

#include "model/calls/calls.h"
#include "model/programs/facts.h"

#include <string.h>
#include <xxhash.h>

cl_version cltape_spirv_version(const struct cltape_value *code)
{
    const uint32_t magic = 0x07230203;
    return code->type == CLTAPE_VALUE_BYTES && code->count >= 8 &&
                   cltape_load(code->bytes, sizeof magic) == magic
               ? CL_MAKE_VERSION((cl_uint)code->bytes[6], (cl_uint)code->bytes[5], 0)
               : 0;
}

static void destroy_program(void *data)
{
    struct cltape_recorded_program *program = data;
    g_ptr_array_unref(program->inputs);
    g_ptr_array_unref(program->texts);
    g_ptr_array_unref(program->kernels);
    g_array_unref(program->hashes);
    g_array_unref(program->anchors);
    cltape_facts_destroy(program->facts);
    g_free(program->why_no_facts);
    g_free(program->code);
    g_clear_pointer(&program->declarations, g_hash_table_unref);
    g_free(program);
}

void cltape_program_table_init(struct cltape_program_table *table)
{
    table->programs = g_hash_table_new_full(NULL, NULL, NULL, destroy_program);
    table->texts = g_string_chunk_new(1 << 16);
    table->kernels = g_ptr_array_new();
    g_ptr_array_add(table->kernels, NULL);
}

void cltape_program_table_release(struct cltape_program_table *table)
{
    g_clear_pointer(&table->programs, g_hash_table_unref);
    g_clear_pointer(&table->texts, g_string_chunk_free);
    g_clear_pointer(&table->kernels, g_ptr_array_unref);
}

struct cltape_recorded_program *cltape_program_table_find(const struct cltape_program_table *table,
                                                          cltape_id id)
{
    return cltape_id_type(id) == CLTAPE_PROGRAM
               ? g_hash_table_lookup(table->programs, cltape_pointer(id))
               : NULL;
}

struct cltape_recorded_program *
cltape_program_table_subject(const struct cltape_program_table *table,
                             const struct cltape_call *call)
{
    return cltape_program_table_find(table, CLTAPE_HAS(call->function, program)
                                                ? CLTAPE_ARG_ID(call, program)
                                                : cltape_value_id(&call->result));
}

static struct cltape_recorded_program *declare(struct cltape_program_table *table,
                                               const struct cltape_value *handle)
{
    cltape_id id = cltape_value_id(handle);
    struct cltape_recorded_program *program = cltape_program_table_find(table, id);
    if (program || cltape_id_type(id) != CLTAPE_PROGRAM)
        return program;
    program = g_new(struct cltape_recorded_program, 1);
    *program = (struct cltape_recorded_program){
        .id = id,
        .inputs = g_ptr_array_new(),
        .texts = g_ptr_array_new(),
        .kernels = g_ptr_array_new(),
        .hashes = g_array_new(false, false, sizeof(uint64_t)),
        .anchors = g_array_new(false, false, sizeof(uint64_t)),
    };
    g_ptr_array_add(program->kernels, NULL);
    g_hash_table_insert(table->programs, cltape_pointer(id), program);
    return program;
}

static void add_once(GPtrArray *array, void *item)
{
    if (!g_ptr_array_find(array, item, NULL))
        g_ptr_array_add(array, item);
}

static void add_text(struct cltape_program_table *table, struct cltape_recorded_program *program,
                     const char *text)
{
    add_once(program->texts, g_string_chunk_insert_const(table->texts, text));
}

static void add_input(struct cltape_recorded_program *program,
                      struct cltape_recorded_program *input)
{
    for (guint i = 0; input && i < input->texts->len; i++)
        add_once(program->texts, input->texts->pdata[i]);
    if (input) {
        add_once(program->inputs, input);
        input->is_input = true;
    }
}

static void add_inputs(struct cltape_program_table *table, struct cltape_recorded_program *program,
                       const struct cltape_value *handles)
{
    for (size_t i = 0; i < cltape_value_length(handles); i++)
        add_input(program, cltape_program_table_find(table, cltape_value_id(&handles->items[i])));
}

/* Lists a kernel for its program, and for all the programs that went into that one. */
static void add_kernel(struct cltape_recorded_program *first, const char *name, bool is_described)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (g_ptr_array_add(due, first); due->len;) {
        struct cltape_recorded_program *program = g_ptr_array_steal_index(due, due->len - 1);
        if (g_ptr_array_find(program->kernels, name, NULL))
            continue;
        g_ptr_array_insert(program->kernels, (int)program->kernels->len - 1, (void *)name);
        program->has_undescribed_kernels |= !is_described;
        g_ptr_array_extend(due, program->inputs, NULL, NULL);
    }
}

static void see_kernel(struct cltape_program_table *table, const struct cltape_record *record)
{
    struct cltape_recorded_program *program = declare(table, CLTAPE_FIELD(record, KERNEL_PROGRAM));
    const struct cltape_value *parameters = CLTAPE_FIELD(record, KERNEL_PARAMETERS);
    const char *name = g_intern_string(cltape_value_text(CLTAPE_FIELD(record, KERNEL_NAME)));
    if (!g_ptr_array_find(table->kernels, name, NULL))
        g_ptr_array_insert(table->kernels, 0, (void *)name);
    if (program && !g_ptr_array_find(program->kernels, name, NULL))
        add_kernel(program, name, !parameters->count || cltape_value_length(parameters->items));
}

static void add_anchors(struct cltape_recorded_program *program, const struct cltape_value *anchors)
{
    for (size_t i = 0; program && i < anchors->count; i++)
        g_array_append_val(program->anchors, anchors->items[i].number);
}

static void see_includes(struct cltape_program_table *table, const struct cltape_record *record)
{
    struct cltape_recorded_program *program =
        declare(table, CLTAPE_FIELD(record, INCLUDES_PROGRAM));
    add_anchors(program, CLTAPE_FIELD(record, INCLUDES_SOURCE_ANCHORS));
    const struct cltape_value *headers = CLTAPE_FIELD(record, INCLUDES_HEADERS);
    for (size_t i = 0; i < headers->count; i++)
        add_anchors(declare(table, &headers->items[i].items[CLTAPE_HEADER_PROGRAM]),
                    &headers->items[i].items[CLTAPE_HEADER_ANCHORS]);
    const struct cltape_value *files = CLTAPE_FIELD(record, INCLUDES_FILES);
    for (size_t i = 0; program && i < files->count; i++)
        add_text(table, program,
                 cltape_value_text(cltape_value_item(&files->items[i], CLTAPE_FILE_TEXT)));
}

static void see_binary(struct cltape_program_table *table, const struct cltape_record *record)
{
    struct cltape_recorded_program *program = declare(table, CLTAPE_FIELD(record, BINARY_PROGRAM));
    struct cltape_recorded_program *origin =
        cltape_program_table_find(table, cltape_value_id(CLTAPE_FIELD(record, BINARY_ORIGIN)));
    if (!program)
        return;
    add_input(program, origin);
    program->is_tied |= !origin;
    if (origin && !program->binary_of)
        program->binary_of = origin->id;
}

static void see_fetch(struct cltape_program_table *table, const struct cltape_record *record)
{
    struct cltape_recorded_program *program = declare(table, CLTAPE_FIELD(record, FETCHED_PROGRAM));
    if (program)
        g_array_append_vals(program->hashes, &CLTAPE_FIELD(record, FETCHED_HASH)->number, 1);
}

static void see_creation(struct cltape_program_table *table,
                         struct cltape_recorded_program *program, const struct cltape_call *call)
{
    const struct cltape_value *strings = CLTAPE_ARG(call, strings);
    const struct cltape_value *binaries = CLTAPE_ARG(call, binaries), *il = CLTAPE_ARG(call, il);
    program->made_from = strings->type    ? CLTAPE_FROM_TEXT
                         : binaries->type ? CLTAPE_FROM_BINARY
                         : il->type       ? CLTAPE_FROM_IL
                                          : CLTAPE_BUILT_IN;
    g_autoptr(GString) source = cltape_call_source(call, false);
    if (strings->type)
        add_text(table, program, source->str);
    for (size_t i = 0; i < cltape_value_length(binaries); i++) {
        uint64_t hash = XXH3_128bits(binaries->items[i].bytes, binaries->items[i].count).low64;
        g_array_append_val(program->hashes, hash);
    }
    program->il_version = cltape_spirv_version(il);
}

static unsigned math_options_in(const char *options)
{
    bool is_relaxed = strstr(options, "-cl-fast-relaxed-math");
    bool is_unsafe = is_relaxed || strstr(options, "-cl-unsafe-math-optimizations");
    return (is_unsafe ? CLTAPE_RELAXES : 0) |
           (is_unsafe || strstr(options, "-cl-denorms-are-zero") ? CLTAPE_MAY_FLUSH : 0) |
           (is_relaxed || strstr(options, "-cl-finite-math-only") ? CLTAPE_ASSUMES_FINITE : 0);
}

static void see_call(struct cltape_program_table *table, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    if (operation != CLTAPE_OP_CREATE_PROGRAM && operation != CLTAPE_OP_BUILD)
        return;
    struct cltape_recorded_program *program = declare(
        table, CLTAPE_HAS(call->function, program) ? CLTAPE_ARG(call, program) : &call->result);
    if (program && operation == CLTAPE_OP_CREATE_PROGRAM) {
        see_creation(table, program, call);
    } else if (program && call->status == CL_SUCCESS) {
        program->builds++;
        add_inputs(table, program, CLTAPE_ARG(call, input_headers));
        add_inputs(table, program, CLTAPE_ARG(call, input_programs));
        program->options =
            g_string_chunk_insert_const(table->texts, cltape_value_text(CLTAPE_ARG(call, options)));
        table->math_options |= math_options_in(program->options);
    }
}

void cltape_program_table_follow(struct cltape_program_table *table,
                                 const struct cltape_record *record)
{
    static void (*const observers[CLTAPE_RECORD_TYPE_COUNT])(struct cltape_program_table *,
                                                             const struct cltape_record *) = {
        [CLTAPE_RECORD_KERNEL] = see_kernel,
        [CLTAPE_RECORD_INCLUDES] = see_includes,
        [CLTAPE_RECORD_BINARY] = see_binary,
        [CLTAPE_RECORD_FETCHED] = see_fetch,
    };
    if (record->type == CLTAPE_RECORD_LEAVE)
        see_call(table, record->call);
    else if (observers[record->type])
        observers[record->type](table, record);
}

void cltape_program_table_adopt(struct cltape_program_table *table,
                                struct cltape_recorded_program *program,
                                const struct cltape_recorded_program *origin)
{
    program->adopted_from = origin->id;
    for (guint i = 0; i < origin->texts->len; i++)
        add_text(table, program, origin->texts->pdata[i]);
}

static int compare_ids(const void *first, const void *second)
{
    const struct cltape_recorded_program *const *a = first, *const *b = second;
    return ((*a)->id > (*b)->id) - ((*a)->id < (*b)->id);
}

GPtrArray *cltape_program_table_list(const struct cltape_program_table *table)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter programs;
    g_hash_table_iter_init(&programs, table->programs);
    for (void *program; g_hash_table_iter_next(&programs, NULL, &program);)
        g_ptr_array_add(list, program);
    g_ptr_array_sort(list, compare_ids);
    return list;
}
