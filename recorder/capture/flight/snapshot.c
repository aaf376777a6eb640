#include "recorder/capture/flight/snapshot.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/transfers.h"
#include "recorder/capture/objects/reading.h"

#include <string.h>

static atomic_bool has_failed_user_event;

void cltape_snapshot_note_use(const struct cltape_function *function, const uint64_t *words)
{
    static const enum cltape_parameter_name names[] = {CLTAPE_ARG_memobj, CLTAPE_ARG_src,
                                                       CLTAPE_ARG_dst};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(names); i++)
        if (function->positions[names[i]])
            cltape_object_note_use(
                cltape_object_find(cltape_pointer(words[function->positions[names[i]] - 1])));
}

/* Only OpenCL C 2.0 and later has variables that outlast a launch. Some drivers count constants. */
static void look_for_variables(struct cltape_capture *capture)
{
    struct cltape_captured_object *program = CLTAPE_HAS(capture->call.function, program)
                                                 ? CLTAPE_OBJECT(capture, PROGRAM, program)
                                                 : CLTAPE_RESULT_OBJECT(capture, PROGRAM);
    const char *options = CLTAPE_RAW(capture, options);
    const char *standard = options ? strstr(options, "-cl-std=CL") : NULL;
    if (program &&
        (!program->program.source || (standard && standard[strlen("-cl-std=CL")] != '1')))
        program->program.may_have_variables = true;
}

static void note_acquired(struct cltape_capture *capture, bool is_acquired)
{
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(&capture->call, mem_objects)); i++) {
        struct cltape_captured_object *mem =
            cltape_capture_listed(capture, CLTAPE_ARG_mem_objects, i, CLTAPE_MEM);
        if (mem)
            mem->mem.is_with_other_api = !is_acquired;
        cltape_object_note_use(mem);
    }
}

/* While a program has a kernel, it is sure to exist and to have been built. */
static void ask_for_variables(struct cltape_capture *capture)
{
    struct cltape_captured_object *program = CLTAPE_OBJECT(capture, PROGRAM, program);
    if (!program || !program->program.may_have_variables)
        return;
    program->program.may_have_variables = false;
    struct cltape_value devices = CLTAPE_ASK(capture, Program, program->handle, CL_PROGRAM_DEVICES);
    for (size_t at = 0; at + sizeof(cl_device_id) <= devices.count; at += sizeof(cl_device_id)) {
        struct cltape_value size = cltape_info_ask_of(
            &capture->arena, CLTAPE_ID_clGetProgramBuildInfo, capture->driver, program->handle,
            cltape_load(devices.bytes + at, sizeof(cl_device_id)),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
        program->program.has_variables |= cltape_answer_number(&size) != 0;
    }
}

void cltape_snapshot_follow(struct cltape_capture *capture)
{
    enum cltape_operation operation = capture->call.function->operation;
    struct cltape_captured_object *mem =
        operation == CLTAPE_OP_CREATE_MEM || operation == CLTAPE_OP_CREATE_FOREIGN
            ? CLTAPE_RESULT_OBJECT(capture, MEM)
            : NULL;
    if (mem)
        mem->mem.is_with_other_api = operation == CLTAPE_OP_CREATE_FOREIGN;
    if (mem && (CLTAPE_ARG_NUMBER(&capture->call, host_ptr) || mem->mem.parent)) {
        cltape_object_note_use(mem);
        cltape_object_note_use(mem->mem.parent);
    }
    if (operation == CLTAPE_OP_ACQUIRE_FOREIGN || operation == CLTAPE_OP_RELEASE_FOREIGN)
        note_acquired(capture, operation == CLTAPE_OP_ACQUIRE_FOREIGN);
    else if (operation == CLTAPE_OP_SET_USER_EVENT && CLTAPE_WORD(capture, execution_status))
        has_failed_user_event = true;
    else if (operation == CLTAPE_OP_BUILD)
        look_for_variables(capture);
    else if (operation == CLTAPE_OP_CREATE_KERNEL)
        ask_for_variables(capture);
}

/* Without bytes, this says that the object's state is unknown. */
static void send_state(cltape_id id, const void *bytes, size_t size)
{
    struct cltape_arena arena = {0};
    struct cltape_value fields[] = {cltape_handle(id),
                                    bytes ? cltape_emit_chunks(&arena, bytes, size) : cltape_null};
    cltape_emit_record(cltape_thread_self(), (enum cltape_record_type)CLTAPE_CHECKPOINT_STATE,
                       fields, CLTAPE_COUNT_OF(fields));
    cltape_arena_finish(&arena);
}

struct place {
    cl_context context;
    cl_device_id device;
};

/* Returns where the program's queues are. */
static struct cltape_buffer list_places(struct cltape_capture *capture)
{
    struct cltape_buffer places = {0};
    CLTAPE_FOR_EACH_OBJECT (queue, QUEUE) {
        if (queue->retains < 0)
            continue;
        struct place place = {cltape_pointer(CLTAPE_ASK_NUMBER(capture, CommandQueue, queue->handle,
                                                               CL_QUEUE_CONTEXT)),
                              cltape_pointer(CLTAPE_ASK_NUMBER(capture, CommandQueue, queue->handle,
                                                               CL_QUEUE_DEVICE))};
        cltape_buffer_append(&places, &place, sizeof place);
    }
    return places;
}

/* A context without a queue may still be used if `is_alive`. */
static cl_device_id device_for(struct cltape_capture *capture, const struct cltape_buffer *places,
                               cl_context context, bool is_alive)
{
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(places, struct place); i++)
        if (CLTAPE_ITEMS(places, struct place)[i].context == context)
            return CLTAPE_ITEMS(places, struct place)[i].device;
    struct cltape_value devices =
        is_alive ? CLTAPE_ASK(capture, Context, context, CL_CONTEXT_DEVICES) : cltape_null;
    return devices.count >= sizeof(cl_device_id)
               ? cltape_pointer(cltape_load(devices.bytes, sizeof(cl_device_id)))
               : NULL;
}

/* Memory that is mapped for writing must not be read by a command, and need not be. */
static void send_contents(struct cltape_capture *capture, const struct cltape_readable *object,
                          cl_context context, cl_device_id device)
{
    const struct cltape_memory *memory = &object->memory;
    cltape_state_lock();
    uint64_t mapped = cltape_mappings_find_whole(memory);
    cltape_state_unlock();
    if (mapped && cltape_can_read(mapped, memory->size)) {
        send_state(memory->id, cltape_pointer(mapped), memory->size);
        return;
    }
    uint8_t *bytes = device ? cltape_reading_take_in(capture, object, context, device) : NULL;
    send_state(memory->id, bytes, memory->size);
    cltape_reading_give_back(bytes);
}

static bool has_own_contents(const struct cltape_captured_object *mem)
{
    for (const struct cltape_captured_object *part = mem; part; part = part->mem.parent) {
        cltape_state_lock();
        bool is_in_allocation = cltape_allocation_of(
            (struct cltape_layout[]){cltape_layout_linear(part->mem.memory.address, 1)});
        cltape_state_unlock();
        if (is_in_allocation || part->mem.is_with_other_api || (part->retains < 0) != (part != mem))
            return false;
    }
    return mem->is_used && mem->mem.memory.size;
}

/* A program may have freed the host memory of an object that it never releases. */
static void send_mem(struct cltape_capture *capture, const struct cltape_buffer *places,
                     const struct cltape_captured_object *mem)
{
    const struct cltape_memory *memory = &mem->mem.memory;
    if (memory->type == CL_MEM_OBJECT_PIPE ||
        (memory->address && !cltape_can_read(memory->address, memory->size))) {
        send_state(mem->id, NULL, 0);
        return;
    }
    cl_context context =
        cltape_pointer(CLTAPE_ASK_NUMBER(capture, MemObject, mem->handle, CL_MEM_CONTEXT));
    send_contents(capture, &(struct cltape_readable){*memory, mem->handle}, context,
                  context ? device_for(capture, places, context, true) : NULL);
}

/* An allocation that is watched is sent whole at its next use. */
static void send_allocations(struct cltape_capture *capture, const struct cltape_buffer *places)
{
    for (uint64_t address = 0;;) {
        cltape_state_lock();
        const struct cltape_captured_allocation *found = cltape_allocation_from(address);
        struct cltape_captured_allocation allocation =
            found ? *found : (struct cltape_captured_allocation){0};
        cltape_state_unlock();
        if (!found)
            return;
        address = allocation.range.end;
        const struct cltape_captured_object *context =
            cltape_object_of(CLTAPE_CONTEXT, allocation.context);
        struct cltape_readable object = {.memory = {allocation.id,
                                                    .size = address - allocation.range.begin,
                                                    .address = allocation.range.begin}};
        if (!allocation.watch)
            send_contents(
                capture, &object, allocation.context,
                device_for(capture, places, allocation.context, context && context->retains >= 0));
    }
}

/* A marker cannot stand for a command that has failed. */
static void send_failed_events(struct cltape_capture *capture)
{
    CLTAPE_FOR_EACH_OBJECT (event, EVENT) {
        if (event->retains >= 0 && !event->event.is_user_event &&
            (cl_int)CLTAPE_ASK_NUMBER(capture, Event, event->handle,
                                      CL_EVENT_COMMAND_EXECUTION_STATUS) < 0)
            send_state(event->id, NULL, 0);
        cltape_arena_reset(&capture->arena);
    }
}

void cltape_snapshot_send(struct cltape_capture *capture)
{
    struct cltape_buffer places = list_places(capture);
    CLTAPE_FOR_EACH_OBJECT (mem, MEM) {
        if (has_own_contents(mem))
            send_mem(capture, &places, mem);
        cltape_arena_reset(&capture->arena);
    }
    send_allocations(capture, &places);
    CLTAPE_FOR_EACH_OBJECT (program, PROGRAM) {
        if (program->program.has_variables)
            send_state(program->id, NULL, 0);
    }
    if (has_failed_user_event)
        send_failed_events(capture);
    cltape_reading_trim();
    cltape_buffer_release(&places);
}

void cltape_snapshot_forget(void)
{
    has_failed_user_event = false;
}
