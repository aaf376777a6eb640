#include "model/state/arguments.h"

#include "format/call/info.h"

static struct cltape_recorded_object *kernel_of(const struct cltape_object_tracker *objects,
                                                const struct cltape_call *call)
{
    return cltape_held_object(objects, CLTAPE_KERNEL, CLTAPE_ARG_ID(call, kernel));
}

static struct cltape_recorded_object *command_buffer_of(const struct cltape_object_tracker *objects,
                                                        const struct cltape_call *call)
{
    return cltape_held_object(objects, CLTAPE_COMMAND_BUFFER, CLTAPE_ARG_ID(call, command_buffer));
}

static void make_room(struct cltape_recorded_object *kernel, size_t count)
{
    if (count <= kernel->kernel.argument_count)
        return;
    kernel->kernel.arguments =
        g_renew(struct cltape_kernel_argument, kernel->kernel.arguments, count);
    while (kernel->kernel.argument_count < count)
        kernel->kernel.arguments[kernel->kernel.argument_count++] =
            (struct cltape_kernel_argument){0};
}

/* Each argument owns its bytes. */
static void assign(struct cltape_kernel_argument *argument, struct cltape_kernel_argument given)
{
    size_t size = given.value.type == CLTAPE_VALUE_BYTES ? given.value.count : 0;
    void *own = g_realloc((void *)argument->value.bytes, size);
    given.value.bytes = size ? memcpy(own, given.value.bytes, size) : NULL;
    *argument = given;
}

void cltape_argument_tracker_clear(struct cltape_recorded_object *object)
{
    if (cltape_id_type(object->id) == CLTAPE_COMMAND_BUFFER)
        g_clear_pointer(&object->commands, g_array_unref);
    if (cltape_id_type(object->id) != CLTAPE_KERNEL)
        return;
    for (size_t i = 0; i < object->kernel.argument_count; i++)
        g_free((void *)object->kernel.arguments[i].value.bytes);
    g_free(object->kernel.arguments);
}

static void describe_kernel(struct cltape_object_tracker *objects,
                            const struct cltape_record *record)
{
    struct cltape_recorded_object *kernel =
        cltape_held_object(objects, CLTAPE_KERNEL, CLTAPE_FIELD(record, KERNEL_ID)->number);
    kernel->kernel.parameters =
        cltape_value_copy(&kernel->arena, CLTAPE_FIELD(record, KERNEL_PARAMETERS));
    make_room(kernel, kernel->kernel.parameters.count);
}

/* A driver may accept arguments for a kernel whose parameters it did not count. */
static void set_argument(struct cltape_object_tracker *objects, const struct cltape_call *call)
{
    struct cltape_recorded_object *kernel = kernel_of(objects, call);
    uint64_t index = CLTAPE_ARG_NUMBER(call, arg_index);
    if (!kernel || !call->returned || index >= MAX(kernel->kernel.argument_count, UINT8_MAX))
        return;
    make_room(kernel, index + 1);
    struct cltape_kernel_argument *argument = &kernel->kernel.arguments[index];
    if (call->status != CL_SUCCESS) {
        argument->refused_by = call->number;
        return;
    }
    const struct cltape_value *value = CLTAPE_ARG(call, arg_value);
    cltape_id memory = cltape_memory_behind(objects, call, value);
    assign(argument,
           (struct cltape_kernel_argument){
               .set_by = call->number,
               .size = CLTAPE_ARG_NUMBER(call, arg_size),
               .value = *(value->type == CLTAPE_VALUE_LIST ? cltape_value_item(value, 0) : value),
               .object = memory ? memory : cltape_kernel_arg_object(value),
           });
}

static void clone_arguments(struct cltape_object_tracker *objects, const struct cltape_call *call)
{
    const struct cltape_recorded_object *original = kernel_of(objects, call);
    struct cltape_recorded_object *clone =
        cltape_held_object(objects, CLTAPE_KERNEL, call->result.number);
    if (!original || !clone || clone == original)
        return;
    make_room(clone, original->kernel.argument_count);
    for (size_t i = 0; i < original->kernel.argument_count; i++)
        assign(&clone->kernel.arguments[i], original->kernel.arguments[i]);
}

static void add_access(GArray *accesses, const struct cltape_call *call, cltape_id object,
                       bool writes)
{
    struct cltape_access access = {(uint32_t)call->number, writes, object};
    if (cltape_id_type(object) == CLTAPE_MEM || cltape_id_type(object) == CLTAPE_ALLOCATION)
        g_array_append_val(accesses, access);
}

/* Adds the accesses of a command, whether it is enqueued or goes into a command buffer. */
static void add_command(const struct cltape_object_tracker *objects, const struct cltape_call *call,
                        GArray *accesses)
{
    const struct cltape_recorded_object *kernel = kernel_of(objects, call);
    for (size_t i = 0; kernel && i < kernel->kernel.argument_count; i++) {
        cltape_id object = kernel->kernel.arguments[i].object;
        add_access(
            accesses, call, object,
            object && !cltape_info_is_read_only(cltape_value_item(&kernel->kernel.parameters, i)) &&
                !(cltape_memory_description(objects, object).flags & CL_MEM_READ_ONLY));
    }
    struct cltape_operand operand;
    for (size_t i = 0; !kernel && cltape_call_operand(call, i, &operand); i++)
        add_access(accesses, call, cltape_memory_behind(objects, call, operand.value),
                   operand.is_written);
}

void cltape_accesses_of(const struct cltape_object_tracker *objects, const struct cltape_call *call,
                        GArray *accesses)
{
    if (!cltape_function_enqueues(call->function))
        return;
    add_command(objects, call, accesses);
    const struct cltape_recorded_object *buffer = command_buffer_of(objects, call);
    for (guint i = 0; buffer && buffer->commands && i < buffer->commands->len; i++) {
        struct cltape_access access = g_array_index(buffer->commands, struct cltape_access, i);
        add_access(accesses, call, access.object, access.writes);
    }
}

static void follow_success(struct cltape_object_tracker *objects, const struct cltape_call *call)
{
    struct cltape_recorded_object *buffer = command_buffer_of(objects, call);
    if (call->function->operation == CLTAPE_OP_CREATE_KERNEL)
        clone_arguments(objects, call);
    if (!buffer || cltape_function_enqueues(call->function))
        return;
    if (!buffer->commands)
        buffer->commands = g_array_new(false, false, sizeof(struct cltape_access));
    add_command(objects, call, buffer->commands);
}

void cltape_argument_tracker_follow(struct cltape_object_tracker *objects,
                                    const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_KERNEL)
        describe_kernel(objects, record);
    if (record->type != CLTAPE_RECORD_LEAVE)
        return;
    if (record->call->function->operation == CLTAPE_OP_SET_ARG)
        set_argument(objects, record->call);
    else if (cltape_call_succeeded(record->call))
        follow_success(objects, record->call);
}
