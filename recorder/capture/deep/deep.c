#include "recorder/capture/deep/deep.h"

#include "recorder/capture/deep/versions.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/objects/kernels.h"
#include "recorder/capture/objects/reading.h"

/* Memory that a launch is given. */
struct reached {
    struct cltape_readable object;
    enum cltape_summand summand;
    bool is_written;
    struct cltape_object_version before;
    uint64_t version; /* that it has once the launch is enqueued */
};

struct cltape_deep_launch {
    bool is_named; /* the user wants this kernel's memory whole */
    size_t count;
    struct reached reached[];
};

/* Memory that the host uses without a map is left out, since its OUTPUTs are recorded anyway. */
static struct reached describe_mem(const struct cltape_captured_object *mem)
{
    if (mem->mem.watch || mem->mem.memory.type == CL_MEM_OBJECT_PIPE)
        return (struct reached){0};
    return (struct reached){{mem->mem.memory, mem->handle},
                            .is_written = !(mem->mem.memory.flags & CL_MEM_READ_ONLY)};
}

static struct reached describe_pointer(uint64_t pointer)
{
    const struct cltape_captured_allocation *allocation = cltape_allocation_near(pointer);
    /* With system SVM, a kernel can wait for the host in any memory. */
    if (pointer && !allocation)
        cltape_reading_expect_ties();
    if (!allocation || allocation->watch)
        return (struct reached){0};
    const struct cltape_range *range = &allocation->range;
    return (struct reached){
        {.memory = {allocation->id, .size = range->end - range->begin, .address = range->begin}},
        .is_written = !allocation->is_read_only};
}

static void add_reached(struct cltape_deep_launch *launch, struct reached reached)
{
    for (size_t i = 0; i < launch->count; i++) {
        if (launch->reached[i].object.memory.id == reached.object.memory.id) {
            launch->reached[i].is_written |= reached.is_written;
            return;
        }
    }
    if (reached.object.memory.size)
        launch->reached[launch->count++] = reached;
}

/* The program may have released a mem object that is still an argument. */
static void add_argument(struct cltape_deep_launch *launch,
                         const struct cltape_kernel_parameter *parameter)
{
    const struct cltape_captured_object *mem = cltape_object_of(CLTAPE_MEM, parameter->mem);
    if (mem && mem->retains < 0)
        return;
    struct reached reached = mem ? describe_mem(mem) : describe_pointer(parameter->address);
    reached.is_written &= !parameter->is_read_only;
    reached.summand = parameter->summand;
    add_reached(launch, reached);
}

static struct cltape_deep_launch *list_reached(struct cltape_capture *capture,
                                               const struct cltape_captured_object *kernel)
{
    const struct cltape_buffer *declared = kernel->kernel.declared;
    size_t most =
        kernel->kernel.parameter_count + (declared[0].size + declared[1].size) / sizeof(uint64_t);
    struct cltape_deep_launch *launch =
        cltape_arena_alloc(&capture->arena, 1, sizeof *launch + most * sizeof(struct reached));
    if (!launch)
        return NULL;
    launch->count = 0;
    for (size_t i = 0; i < kernel->kernel.parameter_count; i++)
        add_argument(launch, &kernel->kernel.parameters[i]);
    for (size_t kind = 0; kind < CLTAPE_COUNT_OF(kernel->kernel.declared); kind++)
        for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&declared[kind], uint64_t); i++)
            add_reached(launch, describe_pointer(CLTAPE_ITEMS(&declared[kind], uint64_t)[i]));
    return launch;
}

static void note_writes(struct cltape_capture *capture, struct cltape_deep_launch *launch,
                        bool reaches_all)
{
    struct reached *end = launch->reached + launch->count;
    for (struct reached *reached = launch->reached; reached < end; reached++)
        reached->before = cltape_version_before(capture, reached->object.memory.id);
    for (struct reached *reached = launch->reached; reached < end; reached++) {
        if (reached->is_written) {
            cltape_versions_write(capture, reached->object.memory.id);
            cltape_capture_ticket(capture);
        }
    }
    if (reaches_all)
        cltape_versions_write(capture, 0);
    for (struct reached *reached = launch->reached; reached < end; reached++)
        reached->version = cltape_version_number(reached->object.memory.id);
}

/* Another thread's command may have come in between, and a replay would make that first. */
static void send_if_unchanged(struct cltape_capture *capture, const struct reached *reached,
                              unsigned flags, struct cltape_value data,
                              const struct cltape_sketch *sketch)
{
    cltape_id id = reached->object.memory.id;
    struct cltape_value fields = cltape_deep_fields(
        &capture->arena,
        (struct cltape_deep_record){capture->call.ticket, id, flags, data, .sketch = *sketch});
    uint64_t shown =
        flags & CLTAPE_CONTENT_BEFORE_LAUNCH ? reached->before.number : reached->version;
    cltape_state_lock();
    if (!capture->arena.failed && cltape_version_number(id) == reached->version) {
        cltape_emit_record(capture->thread, CLTAPE_RECORD_DEEP, fields.items, fields.count);
        cltape_version_keep(id, shown);
    }
    cltape_state_unlock();
}

static void keep(struct cltape_capture *capture, const struct reached *reached, unsigned flags)
{
    const struct cltape_memory *memory = &reached->object.memory;
    uint8_t *bytes = cltape_reading_take(capture, &reached->object);
    if (!bytes)
        return;
    struct cltape_sketch sketch = {0};
    struct cltape_value data = cltape_bytes(bytes, memory->size);
    bool is_new = flags & CLTAPE_CONTENT_BEFORE_LAUNCH && !reached->before.is_written;
    bool is_named = capture->deep->is_named && (!is_new || memory->size <= CLTAPE_LARGEST_WHOLE);
    if (memory->size > CLTAPE_LARGEST_WHOLE && !is_named) {
        sketch = cltape_sketch_plan(memory, reached->summand, bytes);
        uint8_t *sketched = cltape_arena_alloc(&capture->arena, cltape_sketch_size(&sketch), 1);
        if (sketched)
            cltape_sketch_make(&sketch, bytes, NULL, sketched);
        data = cltape_bytes(sketched, cltape_sketch_size(&sketch));
    }
    flags |= is_named ? CLTAPE_CONTENT_NAMED : 0;
    send_if_unchanged(capture, reached, flags, data, &sketch);
    cltape_reading_give_back(bytes);
}

/* What a new object happens to hold is kept too. A replay starts from the same where the record
 * shows it, and need not wonder which bytes a kernel leaves unwritten. */
static bool needs_record_before(const struct cltape_deep_launch *launch,
                                const struct reached *reached)
{
    return launch->is_named || !reached->before.is_kept;
}

static void keep_all(struct cltape_capture *capture, unsigned flags)
{
    const struct cltape_deep_launch *launch = capture->deep;
    bool has_waited = false;
    for (size_t i = 0; i < launch->count; i++) {
        const struct reached *reached = &launch->reached[i];
        bool is_due = flags & CLTAPE_CONTENT_BEFORE_LAUNCH ? needs_record_before(launch, reached)
                                                           : reached->is_written;
        if (!is_due || !reached->before.is_settled)
            continue;
        if (!has_waited && !(has_waited = cltape_reading_await(capture)))
            return;
        keep(capture, reached, flags);
    }
}

static void before_launch(struct cltape_capture *capture)
{
    const struct cltape_captured_object *kernel = CLTAPE_OBJECT(capture, KERNEL, kernel);
    if (!kernel || !capture->queue || cltape_sender_is_paused())
        return;
    cltape_state_lock();
    if ((capture->deep = list_reached(capture, kernel)))
        note_writes(capture, capture->deep, kernel->kernel.indirect_access);
    cltape_state_unlock();
    if (!capture->deep)
        return;
    capture->deep->is_named =
        kernel->kernel.name && cltape_sender_take_named_kernel(kernel->kernel.name);
    keep_all(capture, CLTAPE_CONTENT_BEFORE_LAUNCH);
}

/* Returns the mem object or the allocation that an argument refers to, or 0. */
static cltape_id memory_behind(const struct cltape_value *argument)
{
    const struct cltape_captured_allocation *allocation =
        argument->type == CLTAPE_VALUE_ADDRESS ? cltape_allocation_near(argument->number) : NULL;
    cltape_id id = cltape_value_id(argument);
    return allocation ? allocation->id : cltape_id_type(id) == CLTAPE_MEM ? id : 0;
}

/* Returns what a transfer or a map is about. For a read, that is the pointer that it fills. */
static cltape_id destination_of(const struct cltape_call *call)
{
    if (CLTAPE_HAS(call->function, memobj) && call->function->operation != CLTAPE_OP_READ)
        return memory_behind(CLTAPE_ARG(call, memobj));
    return memory_behind(CLTAPE_HAS(call->function, dst) ? CLTAPE_ARG(call, dst)
                                                         : CLTAPE_ARG(call, dst_ptr));
}

static void before_command(struct cltape_capture *capture)
{
    enum cltape_operation operation = capture->call.function->operation;
    bool may_write_any = operation == CLTAPE_OP_RUN_COMMAND_BUFFER ||
                         operation == CLTAPE_OP_NATIVE_KERNEL ||
                         operation == CLTAPE_OP_ACQUIRE_FOREIGN;
    cltape_state_lock();
    cltape_id destination = destination_of(&capture->call);
    if (may_write_any || (destination && operation != CLTAPE_OP_COMMAND))
        cltape_versions_write(capture, may_write_any ? 0 : destination);
    cltape_state_unlock();
}

void cltape_deep_before_call(struct cltape_capture *capture)
{
    if (!cltape_function_enqueues(capture->call.function))
        return;
    if (capture->call.function->operation == CLTAPE_OP_LAUNCH)
        before_launch(capture);
    else
        before_command(capture);
}

static void follow_objects(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    enum cltape_operation operation = call->function->operation;
    cltape_state_lock();
    const struct cltape_captured_object *mem =
        operation == CLTAPE_OP_CREATE_MEM ? CLTAPE_RESULT_OBJECT(capture, MEM) : NULL;
    cltape_id mapped =
        operation == CLTAPE_OP_MAP || operation == CLTAPE_OP_UNMAP ? destination_of(call) : 0;
    if (mem)
        cltape_versions_add(mem->id, mem->mem.memory.parent, CLTAPE_ARG_NUMBER(call, host_ptr));
    if (mapped)
        cltape_versions_map(mapped, operation == CLTAPE_OP_MAP ? 1 : -1);
    cltape_state_unlock();
}

/* A launch may wait for a command of another queue, which the program need flush only before it
 * waits itself. */
void cltape_deep_after_call(struct cltape_capture *capture)
{
    if (capture->call.status != CL_SUCCESS)
        return;
    follow_objects(capture);
    if (cltape_sender_is_paused())
        return;
    if (capture->queue && cltape_function_enqueues(capture->call.function) &&
        !capture->thread->callback_depth && !cltape_commands_are_held_back(capture))
        capture->driver->call.clFlush(capture->queue->handle);
    if (capture->deep)
        keep_all(capture, 0);
}
