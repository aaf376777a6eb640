#include "model/state/effects.h"

static void begin_free(struct cltape_state *state, const struct cltape_call *call, uint64_t address)
{
    const struct cltape_recorded_object *allocation =
        cltape_ledger_allocation_at(&state->ledger, address);
    if (!allocation || allocation->memory.address != address)
        return;
    struct cltape_pending_free pending = {call->number, allocation->id};
    g_array_append_val(state->frees, pending);
}

void cltape_effects_enter(struct cltape_state *state, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    state->calls = call->number;
    if (call->function->operation != CLTAPE_OP_FREE)
        return;

    /* By the time that a free returns, its address may be another allocation's. */
    begin_free(state, call, CLTAPE_ARG_NUMBER(call, ptr));
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(call, svm_pointers)); i++)
        begin_free(state, call, CLTAPE_ARG_ITEM(call, svm_pointers, i)->number);
}

static void end_frees(struct cltape_state *state, const struct cltape_call *call)
{
    for (unsigned i = state->frees->len; i-- > 0;) {
        struct cltape_pending_free pending =
            g_array_index(state->frees, struct cltape_pending_free, i);
        if (pending.call != call->number)
            continue;
        if (cltape_call_succeeded(call))
            cltape_ledger_drop_reference(&state->ledger, pending.allocation, call->number);
        g_array_remove_index_fast(state->frees, i);
    }
}

/* A new object is in the context of the first object that its call takes. */
static void adopt(struct cltape_state *state, const struct cltape_call *call, cltape_id id)
{
    enum cltape_object_type type = cltape_id_type(id);
    if (!id || cltape_ledger_released_by(&state->ledger, id))
        return;
    struct cltape_recorded_object *object = cltape_ledger_obtain(&state->ledger, type, id);
    if (object->created_by)
        return;
    object->created_by = call->number;
    object->created_with = call->function;
    cltape_id first = type > CLTAPE_CONTEXT ? cltape_call_first_handle(call) : 0;
    const struct cltape_recorded_object *taken =
        cltape_ledger_find(&state->ledger, cltape_id_type(first), first);
    if (!taken)
        return;
    object->context = cltape_id_type(taken->id) == CLTAPE_CONTEXT ? taken->id : taken->context;
    if (cltape_id_type(taken->id) == CLTAPE_QUEUE)
        object->owner = taken->id;
    cltape_ledger_charge(&state->ledger, object);
}

static void adopt_outputs(struct cltape_state *state, const struct cltape_call *call)
{
    const struct cltape_recorded_object *allocation =
        call->function->operation == CLTAPE_OP_ALLOCATE
            ? cltape_ledger_allocation_at(&state->ledger, call->result.number)
            : NULL;
    adopt(state, call, allocation ? allocation->id : cltape_value_id(&call->result));
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        enum cltape_kind kind = call->function->parameters[i].kind;
        if (kind == CLTAPE_KIND_OUT_HANDLE)
            adopt(state, call, cltape_value_id(&call->args[i]));
        else if (kind == CLTAPE_KIND_OUT_HANDLES)
            for (size_t item = 0; item < cltape_value_length(&call->args[i]); item++)
                adopt(state, call, cltape_value_id(&call->args[i].items[item]));
    }
}

static void retain(struct cltape_state *state, const struct cltape_call *call)
{
    cltape_ledger_add_reference(&state->ledger, cltape_value_id(&call->args[0]));
}

static void release(struct cltape_state *state, const struct cltape_call *call)
{
    cltape_ledger_drop_reference(&state->ledger, cltape_value_id(&call->args[0]), call->number);
}

static void create_queue(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *queue = CLTAPE_FIND(state, QUEUE, call->result.number);
    if (!queue)
        return;
    queue->owner = CLTAPE_ARG_ID(call, device);
    queue->queue.properties = cltape_queue_properties_of(call);
}

static void set_queue_property(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE, CLTAPE_ARG_ID(call, command_queue));
    uint64_t properties = CLTAPE_ARG_NUMBER(call, properties);
    if (queue)
        queue->queue.properties = (queue->queue.properties & ~properties) |
                                  (CLTAPE_ARG_NUMBER(call, enable) ? properties : 0);
}

static void create_program(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *program = CLTAPE_FIND(state, PROGRAM, call->result.number);
    const struct cltape_value *strings = CLTAPE_ARG(call, strings);
    if (!program || program->program.source || strings->type != CLTAPE_VALUE_LIST)
        return;
    GString *source = g_string_new(NULL);
    for (size_t i = 0; i < strings->count; i++)
        g_string_append(source, cltape_value_text(&strings->items[i]));
    program->program.source = g_string_free_to_bytes(source);
}

static void create_kernel(struct cltape_state *state, const struct cltape_call *call)
{
    const struct cltape_recorded_object *original =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, source_kernel));
    struct cltape_recorded_object *clone = CLTAPE_FIND(state, KERNEL, call->result.number);
    if (!original || !clone)
        return;
    size_t count = cltape_min(original->kernel.parameters.count, clone->kernel.parameters.count);
    for (size_t i = 0; i < count; i++)
        clone->kernel.arguments[i] = original->kernel.arguments[i];
}

static void set_argument(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *kernel = CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    uint64_t index = CLTAPE_ARG_NUMBER(call, arg_index);
    if (!kernel || index >= kernel->kernel.parameters.count)
        return;
    struct cltape_argument_state *argument = &kernel->kernel.arguments[index];
    if (cltape_call_succeeded(call))
        *argument = (struct cltape_argument_state){
            .set_by = call->number,
            .object = cltape_kernel_arg_object(CLTAPE_ARG(call, arg_value)),
        };
    else if (call->returned)
        argument->refused_by = call->number;
}

static void set_user_event(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *event = CLTAPE_FIND(state, EVENT, CLTAPE_ARG_ID(call, event));
    cl_int status = (cl_int)CLTAPE_ARG_NUMBER(call, execution_status);
    if (event)
        event->user_event = (struct cltape_user_event_state){call->number, status};
}

static void launch(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE, CLTAPE_ARG_ID(call, command_queue));
    if (!queue || !cltape_function_enqueues(call->function))
        return;
    queue->queue.launched_by = call->number;
    queue->queue.launched = cltape_state_kernel_of(state, call);
}

static void finish(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE, CLTAPE_ARG_ID(call, command_queue));
    if (queue && queue->queue.launched_by < call->number)
        queue->queue.launched_by = 0;
}

static void (*const effects_of_success[CLTAPE_OP_COUNT])(struct cltape_state *,
                                                         const struct cltape_call *) = {
    [CLTAPE_OP_RETAIN] = retain,
    [CLTAPE_OP_RELEASE] = release,
    [CLTAPE_OP_CREATE_QUEUE] = create_queue,
    [CLTAPE_OP_SET_QUEUE_PROPERTY] = set_queue_property,
    [CLTAPE_OP_CREATE_PROGRAM] = create_program,
    [CLTAPE_OP_CREATE_KERNEL] = create_kernel,
    [CLTAPE_OP_SET_USER_EVENT] = set_user_event,
    [CLTAPE_OP_LAUNCH] = launch,
    [CLTAPE_OP_FINISH] = finish,
};

void cltape_effects_leave(struct cltape_state *state, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    enum cltape_operation operation = call->function->operation;
    state->transfer = (struct cltape_transfer){0};
    if (operation == CLTAPE_OP_SET_ARG) {
        set_argument(state, call);
        return;
    }
    end_frees(state, call);
    adopt_outputs(state, call); /* a link that fails may still make a program */
    if (!cltape_call_succeeded(call))
        return;
    if (effects_of_success[operation])
        effects_of_success[operation](state, call);
    state->transfer = cltape_transfer_of(&state->ledger, state->mappings, call);
}
