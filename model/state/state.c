#include "model/state/state.h"

#include "common/id_table.h"
#include "model/calls/memory.h"
#include "model/programs/source.h"
#include "model/state/effects.h"

void cltape_state_init(struct cltape_state *state)
{
    *state = (struct cltape_state){
        .mappings = cltape_mappings_new(),
        .kernel_names = cltape_id_table_new(),
        .names = g_string_chunk_new(4096),
        .frees = g_array_new(false, false, sizeof(struct cltape_pending_free)),
    };
    cltape_ledger_init(&state->ledger);
    cltape_build_tracker_init(&state->builds);
}

void cltape_state_release(struct cltape_state *state)
{
    cltape_build_tracker_release(&state->builds);
    cltape_ledger_release(&state->ledger);
    g_hash_table_unref(state->mappings);
    g_hash_table_unref(state->kernel_names);
    g_string_chunk_free(state->names);
    g_array_unref(state->frees);
}

static const char *intern(const struct cltape_state *state, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_string_chunk_insert_const(state->names, valid);
}

/* The object that a record's first field names, with its second field as `info`. */
static struct cltape_recorded_object *describe(struct cltape_state *state,
                                               enum cltape_object_type type,
                                               const struct cltape_record *record)
{
    struct cltape_recorded_object *object =
        cltape_ledger_obtain(&state->ledger, type, cltape_value_item(&record->fields, 0)->number);
    if (object)
        object->info = cltape_value_copy(&object->arena, cltape_value_item(&record->fields, 1));
    return object;
}

static void describe_platform(struct cltape_state *state, const struct cltape_record *record)
{
    describe(state, CLTAPE_PLATFORM, record);
}

static void describe_device(struct cltape_state *state, const struct cltape_record *record)
{
    struct cltape_recorded_object *device = describe(state, CLTAPE_DEVICE, record);
    if (!device)
        return;
    device->owner = cltape_value_id(CLTAPE_FIELD(record, DEVICE_PLATFORM));
    device->parent_device = cltape_value_id(CLTAPE_FIELD(record, DEVICE_PARENT));
    device->is_counted = device->parent_device != 0;
}

static void describe_context(struct cltape_state *state, const struct cltape_record *record)
{
    describe(state, CLTAPE_CONTEXT, record);
    const struct cltape_value *devices = CLTAPE_FIELD(record, CONTEXT_DEVICES);
    for (size_t i = 0; i < devices->count; i++) {
        struct cltape_recorded_object *device =
            CLTAPE_FIND(state, DEVICE, devices->items[i].number);
        if (device)
            device->is_used = true;
    }
}

static void describe_memory(struct cltape_state *state, const struct cltape_record *record)
{
    struct cltape_memory memory = cltape_record_memory(record);
    cltape_ledger_describe_memory(&state->ledger, &memory);
}

/* Most drivers describe parameters only after -cl-kernel-arg-info, which few programs pass. */
static const char *declared_parameters(struct cltape_state *state, cltape_id id, const char *kernel)
{
    struct cltape_recorded_object *object = CLTAPE_FIND(state, PROGRAM, id);
    if (!object || !object->program.source)
        return NULL;
    if (!object->program.parameter_lists)
        object->program.parameter_lists = cltape_source_find_parameters(object->program.source);
    const char *list = g_hash_table_lookup(object->program.parameter_lists, kernel);
    return list ? intern(state, list) : NULL;
}

static void describe_kernel(struct cltape_state *state, const struct cltape_record *record)
{
    struct cltape_recorded_object *object = cltape_ledger_obtain(
        &state->ledger, CLTAPE_KERNEL, CLTAPE_FIELD(record, KERNEL_ID)->number);
    if (!object)
        return;
    struct cltape_kernel_state *kernel = &object->kernel;
    object->owner = cltape_value_id(CLTAPE_FIELD(record, KERNEL_PROGRAM));
    kernel->parameters = cltape_value_copy(&object->arena, CLTAPE_FIELD(record, KERNEL_PARAMETERS));
    g_free(kernel->arguments);
    kernel->arguments = g_new0(struct cltape_argument_state, kernel->parameters.count);
    const char *name = intern(state, CLTAPE_FIELD(record, KERNEL_NAME)->text);
    cltape_id_table_set(state->kernel_names, object->id, (uintptr_t)name);
    if (!cltape_value_length(cltape_value_item(&kernel->parameters, 0)))
        kernel->declared = declared_parameters(state, object->owner, name);
}

static void describe_limits(struct cltape_state *state, const struct cltape_record *record)
{
    if (CLTAPE_FIND(state, KERNEL, CLTAPE_FIELD(record, LIMITS_KERNEL)->number))
        describe(state, CLTAPE_KERNEL, record);
}

static void describe_binary(struct cltape_state *state, const struct cltape_record *record)
{
    struct cltape_recorded_object *program = cltape_ledger_obtain(
        &state->ledger, CLTAPE_PROGRAM, CLTAPE_FIELD(record, BINARY_PROGRAM)->number);
    if (program && !program->program.origin)
        program->program.origin = cltape_value_id(CLTAPE_FIELD(record, BINARY_ORIGIN));
}

static void describe_end(struct cltape_state *state, const struct cltape_record *record)
{
    uint64_t how = CLTAPE_FIELD(record, END_HOW)->number;
    state->ending = how <= CLTAPE_ENDED_TERMINATED ? (enum cltape_ending)how : CLTAPE_ENDED_UNKNOWN;
    state->ending_code = CLTAPE_FIELD(record, END_CODE)->number;
}

static void (*const followers[CLTAPE_RECORD_TYPE_COUNT])(struct cltape_state *,
                                                         const struct cltape_record *) = {
    [CLTAPE_RECORD_ENTER] = cltape_effects_enter, [CLTAPE_RECORD_LEAVE] = cltape_effects_leave,
    [CLTAPE_RECORD_PLATFORM] = describe_platform, [CLTAPE_RECORD_DEVICE] = describe_device,
    [CLTAPE_RECORD_CONTEXT] = describe_context,   [CLTAPE_RECORD_MEMORY] = describe_memory,
    [CLTAPE_RECORD_KERNEL] = describe_kernel,     [CLTAPE_RECORD_LIMITS] = describe_limits,
    [CLTAPE_RECORD_BINARY] = describe_binary,     [CLTAPE_RECORD_END] = describe_end,
};

void cltape_state_follow(struct cltape_state *state, const struct cltape_record *record)
{
    cltape_ledger_forget_departing(&state->ledger);
    if (followers[record->type])
        followers[record->type](state, record);
    cltape_build_tracker_follow(&state->builds, &state->ledger, record);
}

const char *cltape_state_kernel_name(const struct cltape_state *state, cltape_id kernel)
{
    return kernel ? cltape_pointer(cltape_id_table_get(state->kernel_names, kernel)) : NULL;
}

const char *cltape_state_kernel_of(const struct cltape_state *state, const struct cltape_call *call)
{
    if (CLTAPE_ARG(call, kernel_name)->type == CLTAPE_VALUE_BYTES)
        return intern(state, CLTAPE_ARG(call, kernel_name)->text);
    const struct cltape_value *made = CLTAPE_ARG(call, kernels);
    return cltape_state_kernel_name(state, cltape_value_length(made) == 1
                                               ? made->items[0].number
                                               : CLTAPE_ARG_ID(call, kernel));
}

const struct cltape_value *cltape_state_parameter_of(const struct cltape_state *state,
                                                     const struct cltape_call *call)
{
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    return kernel
               ? cltape_value_item(&kernel->kernel.parameters, CLTAPE_ARG_NUMBER(call, arg_index))
               : &cltape_null;
}

const struct cltape_recorded_object *cltape_state_device_of(const struct cltape_state *state,
                                                            const struct cltape_call *call)
{
    /* A command buffer's commands name no queue; the buffer does. */
    const struct cltape_recorded_object *buffer =
        CLTAPE_FIND(state, COMMAND_BUFFER, CLTAPE_ARG_ID(call, command_buffer));
    cltape_id id = CLTAPE_ARG_ID(call, command_queue);
    const struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE, buffer && !id ? buffer->owner : id);
    return queue ? CLTAPE_FIND(state, DEVICE, queue->owner) : NULL;
}
