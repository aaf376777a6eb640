/* The path that every recorded call takes:
 *
 * read the inputs, run `before` and `enqueue`, send ENTER, call the driver, read the outputs, run
 * `returned`, send LEAVE, run `left`.
 *
 * The API table says how to read inputs and outputs. The hooks do the rest, by operation. */
#include "recorder/capture/capture.h"

#include "recorder/capture/arguments.h"
#include "recorder/capture/callbacks.h"
#include "recorder/capture/core/gate.h"
#include "recorder/capture/deep/deep.h"
#include "recorder/capture/extensions.h"
#include "recorder/capture/flight/flight.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/transfers.h"
#include "recorder/capture/objects/identities.h"
#include "recorder/capture/objects/kernels.h"
#include "recorder/capture/objects/mems.h"
#include "recorder/capture/objects/programs.h"
#include "recorder/capture/objects/reading.h"
#include "recorder/capture/process.h"

#include <errno.h>
#include <string.h>

typedef void hook(struct cltape_capture *capture);

static void note_native_kernel(struct cltape_capture *capture)
{
    capture->gap = "runs a function of the program, which a trace cannot hold";
}

static void flag_refused_query(struct cltape_capture *capture)
{
    const struct cltape_portable_profile *profile = cltape_sender_profile();
    if (profile && cltape_portable_refuses(profile, capture->call.function, capture->words))
        capture->call.flags |= CLTAPE_CALL_REFUSED;
}

static void use_all_shared_memory(struct cltape_capture *capture)
{
    cltape_allocations_use_all(capture);
    cltape_host_ptr_use_all(capture);
}

static const struct hooks {
    hook *before;   /* before the ENTER */
    hook *enqueue;  /* then, for a command, with the state locked: adds its effects */
    hook *returned; /* before the LEAVE */
    hook *left;     /* after the LEAVE */
} hooks[CLTAPE_OP_COUNT] = {
    [CLTAPE_OP_PLAIN] = {.returned = cltape_commands_after_create_command_buffer},
    [CLTAPE_OP_QUERY] = {.before = flag_refused_query,
                         .returned = cltape_programs_after_query,
                         .left = cltape_commands_after_poll},
    [CLTAPE_OP_RETAIN] = {.returned = cltape_objects_after_retain},
    [CLTAPE_OP_RELEASE] = {.before = cltape_objects_before_release},
    [CLTAPE_OP_LOOKUP] = {.returned = cltape_extensions_after_lookup},
    [CLTAPE_OP_CREATE_CONTEXT] = {.returned = cltape_devices_after_create_context},
    [CLTAPE_OP_CREATE_QUEUE] = {.returned = cltape_commands_after_queue_properties},
    [CLTAPE_OP_SET_QUEUE_PROPERTY] = {.returned = cltape_commands_after_queue_properties},
    [CLTAPE_OP_CREATE_MEM] = {.before = cltape_mems_before_create,
                              .returned = cltape_mems_after_create},
    [CLTAPE_OP_CREATE_FOREIGN] = {.returned = cltape_foreign_after_create},
    [CLTAPE_OP_ALLOCATE] = {.returned = cltape_allocations_after_allocate},
    [CLTAPE_OP_FREE] = {.before = cltape_allocations_before_free,
                        .left = cltape_allocations_after_free},
    [CLTAPE_OP_CREATE_PROGRAM] = {.before = cltape_programs_before_create,
                                  .returned = cltape_programs_after_create},
    [CLTAPE_OP_BUILD] = {.before = cltape_programs_before_build,
                         .returned = cltape_programs_after_build},
    [CLTAPE_OP_CREATE_KERNEL] = {.returned = cltape_kernels_after_create},
    [CLTAPE_OP_SET_ARG] = {.returned = cltape_kernels_after_set_arg},
    [CLTAPE_OP_SET_EXEC_INFO] = {.returned = cltape_kernels_after_set_exec_info},
    [CLTAPE_OP_CREATE_USER_EVENT] = {.returned = cltape_commands_after_create_user_event},
    [CLTAPE_OP_SET_USER_EVENT] = {.before = cltape_commands_before_set_user_event},
    [CLTAPE_OP_WAIT] = {.before = cltape_commands_before_wait, .left = cltape_commands_after_wait},
    [CLTAPE_OP_FINISH] = {.before = cltape_commands_before_wait,
                          .left = cltape_commands_after_wait},
    [CLTAPE_OP_READ] = {.enqueue = cltape_transfers_read},
    [CLTAPE_OP_WRITE] = {.enqueue = cltape_transfers_write},
    [CLTAPE_OP_COPY] = {.enqueue = cltape_transfers_copy},
    [CLTAPE_OP_MEMCPY] = {.enqueue = cltape_transfers_memcpy,
                          .returned = cltape_transfers_check_pointers},
    [CLTAPE_OP_FILL] = {.enqueue = cltape_transfers_fill,
                        .returned = cltape_transfers_check_pointers},
    [CLTAPE_OP_MAP] = {.enqueue = cltape_mappings_map, .returned = cltape_mappings_after_map},
    [CLTAPE_OP_UNMAP] = {.enqueue = cltape_mappings_unmap, .returned = cltape_mappings_after_unmap},
    [CLTAPE_OP_LAUNCH] = {.enqueue = cltape_kernels_enqueue,
                          .returned = cltape_kernels_after_launch},
    [CLTAPE_OP_NATIVE_KERNEL] = {.before = note_native_kernel},
    [CLTAPE_OP_RUN_COMMAND_BUFFER] = {.enqueue = use_all_shared_memory},
    [CLTAPE_OP_ACQUIRE_FOREIGN] = {.returned = cltape_foreign_after_acquire},
    [CLTAPE_OP_RELEASE_FOREIGN] = {.before = cltape_foreign_take_snapshots,
                                   .returned = cltape_foreign_after_release},
};

static void run(hook *function, struct cltape_capture *capture)
{
    if (function)
        function(capture);
}

static void emit_call(struct cltape_capture *capture, enum cltape_record_type type,
                      struct cltape_value *fields, size_t count)
{
    if (capture->arena.failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    cltape_emit_record(capture->thread, type, fields, count);
}

/* Whether the call starts a kernel or a compiler. With --sync, these reach the disk first. */
static bool may_stop_the_machine(enum cltape_operation operation)
{
    return operation == CLTAPE_OP_LAUNCH || operation == CLTAPE_OP_NATIVE_KERNEL ||
           operation == CLTAPE_OP_RUN_COMMAND_BUFFER || operation == CLTAPE_OP_SET_USER_EVENT ||
           operation == CLTAPE_OP_BUILD;
}

static void enter(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    const struct cltape_function *function = call->function;
    cltape_inputs_read(capture);
    if (cltape_sender_has_option(CLTAPE_FLIGHT))
        cltape_flight_enter(capture);
    run(hooks[function->operation].before, capture);
    if (cltape_function_enqueues(function))
        cltape_commands_begin(capture, hooks[function->operation].enqueue);
    if (cltape_sender_has_option(CLTAPE_DEEP))
        cltape_deep_before_call(capture);
    if (CLTAPE_HAS(function, pfn_notify))
        cltape_callbacks_wrap(capture);

    struct cltape_value fields[CLTAPE_ENTER_ARGS + CLTAPE_MAX_PARAMETERS];
    fields[CLTAPE_ENTER_FUNCTION] = cltape_number(function->id);
    fields[CLTAPE_ENTER_TICKET] = cltape_number(call->ticket);
    fields[CLTAPE_ENTER_FLAGS] = cltape_number(call->flags);
    memcpy(fields + CLTAPE_ENTER_ARGS, call->args, function->parameter_count * sizeof fields[0]);
    emit_call(capture, CLTAPE_RECORD_ENTER, fields, CLTAPE_ENTER_ARGS + function->parameter_count);
    if (may_stop_the_machine(function->operation))
        cltape_sender_sync();
}

static void emit_leave(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    struct cltape_value fields[CLTAPE_LEAVE_OUTPUTS + CLTAPE_MAX_PARAMETERS];
    fields[CLTAPE_LEAVE_STATUS] = cltape_number(cltape_zigzag((uint64_t)call->status));
    fields[CLTAPE_LEAVE_RESULT] = call->result;
    size_t count = CLTAPE_LEAVE_OUTPUTS;
    for (size_t i = 0; i < call->function->parameter_count; i++)
        if (cltape_parameter_is_output(&call->function->parameters[i]))
            fields[count++] = call->args[i];
    emit_call(capture, CLTAPE_RECORD_LEAVE, fields, count);
}

static void leave(struct cltape_capture *capture)
{
    const struct cltape_function *function = capture->call.function;
    run(hooks[function->operation].returned, capture);
    if (capture->gap && capture->call.status == CL_SUCCESS)
        cltape_emit_note(CLTAPE_NOTE_GAP, "%s %s", function->name, capture->gap);
    emit_leave(capture);
    if (cltape_function_enqueues(function))
        cltape_commands_end(capture);
    run(hooks[function->operation].left, capture);
    if (cltape_sender_has_option(CLTAPE_DEEP | CLTAPE_FLIGHT))
        cltape_reading_follow(capture);
    if (cltape_sender_has_option(CLTAPE_DEEP))
        cltape_deep_after_call(capture);
    if (cltape_sender_has_option(CLTAPE_FLIGHT))
        cltape_flight_leave(capture);
    if (capture->registration)
        cltape_registration_release(capture->registration);
}

/* The program sees errno as the driver left it, whatever the recorder does around the call. */
static uint64_t record(struct cltape_thread *thread, struct cltape_capture *capture,
                       cltape_entry_point target, int *program_errno)
{
    unsigned generation = cltape_generation();
    struct cltape_outputs outputs;
    enter(capture);
    cltape_outputs_prepare(capture, &outputs);

    thread->mode = CLTAPE_IN_DRIVER;
    errno = *program_errno;
    const struct cltape_function *function = capture->call.function;
    if (capture->call.flags & CLTAPE_CALL_REFUSED && CLTAPE_HAS(function, binaries))
        cltape_programs_refuse(capture);
    else
        capture->result = cltape_call_for_program(function, target, capture->words);
    *program_errno = errno;
    thread->mode = CLTAPE_IN_RECORDER;

    cltape_outputs_take_status(capture, &outputs);
    if (generation == cltape_generation()) {
        cltape_outputs_read(capture, &outputs, target);
        leave(capture);
    }
    return capture->result;
}

/* Not inlined, so that the shortcut does not pay for its large stack frame. */
static __attribute__((noinline)) uint64_t
capture_in_full(struct cltape_thread *thread, const struct cltape_function *function,
                cltape_entry_point target, const union cltape_dispatch *driver, uint64_t *words)
{
    int program_errno = errno;
    thread->mode = CLTAPE_IN_RECORDER;
    /* The arguments are not zeroed, to save time: only those that the function has are read. */
    struct cltape_capture capture;
    memset(&capture.call, 0, offsetof(struct cltape_call, args));
    memset(&capture.words, 0, sizeof capture - offsetof(struct cltape_capture, words));
    capture.call.function = function;
    capture.words = words;
    capture.driver = driver;
    capture.thread = thread;
    /* A nested call, from a callback, starts with an empty arena. */
    capture.arena = thread->spare_arena;
    thread->spare_arena = (struct cltape_arena){0};

    uint64_t result = record(thread, &capture, target, &program_errno);

    cltape_arena_reset(&capture.arena);
    cltape_arena_release(&thread->spare_arena);
    thread->spare_arena = capture.arena;
    thread->mode = CLTAPE_IN_PROGRAM;
    errno = program_errno;
    return result;
}

/* The parameters of clSetKernelArg. */
enum {
    KERNEL,
    INDEX,
    SIZE,
    VALUE,
    PARAMETER_COUNT
};

enum {
    LARGEST_VALUE = 256,
    ROOM = LARGEST_VALUE + 16 * CLTAPE_LONGEST_HEAD
};

#define PUT(at, type, number) cltape_value_put_head(at, CLTAPE_VALUE_##type, number)

static uint8_t *put_set_arg_value(uint8_t *at, const uint64_t *words, struct cltape_arg_meaning arg)
{
    if (arg.object && !arg.may_be_value)
        return PUT(at, HANDLE, arg.object);
    if (arg.object)
        at = PUT(PUT(at, LIST, 2), HANDLE, arg.object);
    at = PUT(at, BYTES, words[SIZE]);
    memcpy(at, cltape_pointer(words[VALUE]), words[SIZE]);
    return at + words[SIZE];
}

static void send_set_arg_enter(struct cltape_producer producer, uint64_t ticks, cltape_id kernel,
                               const uint64_t *words, struct cltape_arg_meaning arg)
{
    uint8_t *start = cltape_sender_begin(producer, ROOM);
    if (!start)
        return;
    uint8_t *at = PUT(start, LIST, CLTAPE_ENTER_ARGS + PARAMETER_COUNT);
    at = PUT(at, NUMBER, CLTAPE_ID_clSetKernelArg);
    at = PUT(at, NUMBER, 0); /* no ticket */
    at = PUT(at, NUMBER, 0); /* no flags */
    at = PUT(at, HANDLE, kernel);
    at = PUT(at, NUMBER, words[INDEX]);
    at = PUT(at, NUMBER, words[SIZE]);
    cltape_sender_end(producer, CLTAPE_RECORD_ENTER, ticks, start,
                      put_set_arg_value(at, words, arg));
}

static void send_set_arg_leave(struct cltape_producer producer, uint64_t ticks, cl_int status)
{
    uint8_t *start = cltape_sender_begin(producer, ROOM);
    if (!start)
        return;
    uint8_t *at = PUT(start, LIST, CLTAPE_LEAVE_OUTPUTS);
    at = PUT(at, NUMBER, cltape_zigzag((uint64_t)status));
    cltape_sender_end(producer, CLTAPE_RECORD_LEAVE, ticks, start, PUT(at, NULL, 0));
}

/* Most of a program's calls are to clSetKernelArg, which takes the driver about ten nanoseconds.
 * This shortcut sends the same records for its ordinary uses, in a third of the general path's
 * time. It returns false, without having made the call, for any other use. */
static bool capture_set_arg(struct cltape_thread *thread, cltape_entry_point target,
                            const uint64_t *words, uint64_t *result)
{
    int program_errno = errno;
    cl_kernel handle = cltape_pointer(words[KERNEL]);
    const void *value = cltape_pointer(words[VALUE]);
    const struct cltape_captured_object *kernel = cltape_object_of(CLTAPE_KERNEL, handle);
    if (!kernel || words[INDEX] >= kernel->kernel.parameter_count || !value ||
        words[SIZE] > LARGEST_VALUE || thread->producer.ring >= CLTAPE_OWN_RINGS ||
        !cltape_thread_can_read(thread, words[VALUE], words[SIZE])) {
        errno = program_errno;
        return false;
    }
    struct cltape_kernel_parameter *parameter = &kernel->kernel.parameters[words[INDEX]];
    uint64_t word = words[SIZE] == sizeof word ? cltape_load(value, sizeof word) : 0;
    struct cltape_arg_meaning arg = cltape_kernel_arg_classify(parameter, word);
    uint64_t ticks = cltape_sender_now();
    send_set_arg_enter(thread->producer, ticks, kernel->id, words, arg);

    thread->mode = CLTAPE_IN_DRIVER;
    errno = program_errno;
    cl_int status = ((cl_int(CL_API_CALL *)(cl_kernel, cl_uint, size_t, const void *))target)(
        handle, (cl_uint)words[INDEX], words[SIZE], value);
    program_errno = errno;
    if (status == CL_SUCCESS)
        cltape_kernel_parameter_set(parameter, word, arg.object);
    if (thread->generation == cltape_generation())
        send_set_arg_leave(thread->producer, ticks, status);
    thread->mode = CLTAPE_IN_PROGRAM;
    errno = program_errno;
    *result = (uint64_t)status;
    return true;
}

static inline uint64_t capture_call(struct cltape_thread *thread,
                                    const struct cltape_function *function,
                                    cltape_entry_point target, const union cltape_dispatch *driver,
                                    uint64_t *words)
{
    uint64_t result;
    if (function->id == CLTAPE_ID_clSetKernelArg && capture_set_arg(thread, target, words, &result))
        return result;
    return capture_in_full(thread, function, target, driver, words);
}

static uint64_t capture_in_flight(struct cltape_thread *thread,
                                  const struct cltape_function *function, cltape_entry_point target,
                                  const union cltape_dispatch *driver, uint64_t *words)
{
    int program_errno = errno;
    thread->mode = CLTAPE_IN_RECORDER;
    cltape_flight_before_call(thread, driver);
    cltape_gate_enter(thread);
    errno = program_errno;
    uint64_t result;
    if (cltape_flight_skips(function, words)) {
        thread->mode = CLTAPE_IN_DRIVER;
        result = function->invoke(target, words);
        cltape_flight_count(function, (cl_int)result);
    } else {
        result = capture_call(thread, function, target, driver, words);
    }
    thread->mode = CLTAPE_IN_PROGRAM;
    cltape_gate_leave(thread);
    return result;
}

/* Returns whether the process is being recorded. */
static bool add_thread(struct cltape_thread *thread)
{
    int program_errno = errno;
    thread->mode = CLTAPE_IN_RECORDER;
    bool is_recorded = cltape_process_add_thread(thread);
    thread->mode = CLTAPE_IN_PROGRAM;
    errno = program_errno;
    return is_recorded;
}

uint64_t cltape_capture_call(const struct cltape_function *function, cltape_entry_point target,
                             const union cltape_dispatch *driver, uint64_t *words)
{
    struct cltape_thread *thread = cltape_thread_self();
    if (thread->mode != CLTAPE_IN_PROGRAM || cltape_os_has_orphaned_lock())
        return function->invoke(target, words);
    if (!cltape_process_has_thread(thread) && !add_thread(thread))
        return cltape_call_for_program(function, target, words);
    return cltape_sender_has_option(CLTAPE_FLIGHT)
               ? capture_in_flight(thread, function, target, driver, words)
               : capture_call(thread, function, target, driver, words);
}

bool cltape_capture_note_gap(const char *subject, const char *predicate)
{
    struct cltape_thread *thread = cltape_thread_self();
    if (thread->mode != CLTAPE_IN_PROGRAM)
        return false;
    thread->mode = CLTAPE_IN_RECORDER;
    if (cltape_process_add_thread(thread))
        cltape_emit_note(CLTAPE_NOTE_GAP, "%s %s", subject, predicate);
    thread->mode = CLTAPE_IN_PROGRAM;
    return true;
}

bool cltape_capture_is_busy(void)
{
    return cltape_thread_self()->mode != CLTAPE_IN_PROGRAM;
}

void cltape_capture_hide_calls(bool hides)
{
    struct cltape_thread *thread = cltape_thread_self();
    if (thread->mode != CLTAPE_IN_DRIVER)
        thread->mode = hides ? CLTAPE_IN_RECORDER : CLTAPE_IN_PROGRAM;
}

void cltape_capture_note_change(const char *text, const char *rule, const char *edits,
                                cl_device_id fallback, const union cltape_dispatch *driver)
{
    struct cltape_thread *thread = cltape_thread_self();
    cltape_capture_hide_calls(true);
    if (cltape_process_add_thread(thread)) {
        cltape_gate_enter(thread);
        CLTAPE_EMIT(NOTE, cltape_number(CLTAPE_NOTE_CHANGE), cltape_text(text), cltape_null,
                    rule ? cltape_text(rule) : cltape_null,
                    edits ? cltape_text(edits) : cltape_null,
                    cltape_identify_answer(driver, CLTAPE_DEVICE, fallback));
        cltape_gate_leave(thread);
    }
    cltape_capture_hide_calls(false);
}
