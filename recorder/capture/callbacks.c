#include "recorder/capture/callbacks.h"

#include "recorder/capture/core/gate.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/pending.h"
#include "recorder/capture/memory/sources.h"
#include "recorder/capture/objects/identities.h"
#include "recorder/capture/objects/programs.h"
#include "recorder/capture/process.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

struct cltape_registration {
    cltape_entry_point function;
    void *user_data;
    const union cltape_dispatch *driver;
    uint64_t ticket;
    unsigned generation;
    cltape_id object;
    struct cltape_order_node *after; /* for an enqueued free */
    atomic_bool is_build_recorded;
    atomic_int references; /* the registering call's, and the driver's until it has called back */
    struct cltape_registration *next, **link;
};

/* A driver may never call a callback. This list keeps its registration reachable, so that a leak
 * checker in the program does not report it. */
static struct cltape_registration *registrations;

/* The thread's state from before a callback, which is restored afterwards. */
struct callback_scope {
    struct cltape_thread *thread;
    enum cltape_thread_mode mode;
    int program_errno;
    bool is_recorded;
};

void cltape_registration_release(struct cltape_registration *registration)
{
    if (--registration->references > 0)
        return;
    cltape_state_lock();
    *registration->link = registration->next;
    if (registration->next)
        registration->next->link = registration->link;
    cltape_state_unlock();
    free(registration);
}

static struct callback_scope enter_callback(const struct cltape_registration *registration)
{
    struct cltape_thread *thread = cltape_thread_self();
    struct callback_scope scope = {thread, thread->mode, errno, false};
    thread->mode = CLTAPE_IN_RECORDER;
    scope.is_recorded =
        registration->generation == cltape_generation() && cltape_process_add_thread(thread);
    return scope;
}

static void emit_callback(const struct cltape_registration *registration, cl_int status)
{
    CLTAPE_EMIT(CALLBACK, cltape_number(registration->ticket), cltape_handle(registration->object),
                cltape_number((uint64_t)status));
}

static void switch_to_program(const struct callback_scope *scope)
{
    scope->thread->mode = CLTAPE_IN_PROGRAM;
    cltape_thread_count_callback(scope->thread, 1);
    errno = scope->program_errno;
}

static void switch_back(const struct callback_scope *scope)
{
    cltape_thread_count_callback(scope->thread, -1);
    scope->thread->mode = scope->mode;
}

static void leave_callback(const struct callback_scope *scope,
                           struct cltape_registration *registration)
{
    switch_back(scope);
    cltape_process_notice_fork();
    cltape_registration_release(registration);
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *data)
{
    struct cltape_registration *registration = data;
    struct callback_scope scope = enter_callback(registration);
    if (scope.is_recorded) {
        emit_callback(registration, status);
        cltape_commands_see_status(event, status, CLTAPE_SEEN_LATE);
    }
    switch_to_program(&scope);
    ((cltape_event_callback)registration->function)(event, status, registration->user_data);
    leave_callback(&scope, registration);
}

/* This serves mem objects, programs and contexts, whose destructor callbacks differ only in the
 * type of the handle. */
static void CL_CALLBACK on_destruction(void *handle, void *data)
{
    struct cltape_registration *registration = data;
    struct callback_scope scope = enter_callback(registration);
    if (scope.is_recorded) {
        emit_callback(registration, CL_COMPLETE);
        cltape_state_lock();
        cltape_sources_drop_all(); /* the commands on all that was made from it are over too */
        cltape_pending_complete_for(registration->object);
        cltape_state_unlock();
    }
    switch_to_program(&scope);
    ((void(CL_CALLBACK *)(void *, void *))registration->function)(handle, registration->user_data);
    leave_callback(&scope, registration);
}

static void CL_CALLBACK on_build(cl_program program, void *data)
{
    struct cltape_registration *registration = data;
    struct callback_scope scope = enter_callback(registration);
    if (scope.is_recorded) {
        cltape_gate_enter(scope.thread);
        if (program && cltape_callbacks_identify_program(registration, program) &&
            !atomic_exchange(&registration->is_build_recorded, true))
            cltape_programs_record_build(registration->driver, program, registration->object);
        emit_callback(registration, CL_COMPLETE);
        cltape_gate_leave(scope.thread);
    }
    switch_to_program(&scope);
    ((cltape_program_callback)registration->function)(program, registration->user_data);
    leave_callback(&scope, registration);
}

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint count, void **pointers, void *data)
{
    struct cltape_registration *registration = data;
    struct callback_scope scope = enter_callback(registration);
    if (scope.is_recorded) {
        emit_callback(registration, CL_COMPLETE);
        cltape_state_lock();
        cltape_order_complete(registration->after, CLTAPE_SEEN_LATE);
        cltape_order_replace(&registration->after, NULL);
        cltape_state_unlock();
    }
    switch_to_program(&scope);
    ((cltape_free_callback)registration->function)(queue, count, pointers, registration->user_data);
    leave_callback(&scope, registration);
}

/* A context can report any number of errors, so this registration is never released. */
static void CL_CALLBACK on_context_error(const char *text, const void *details, size_t size,
                                         void *data)
{
    const struct cltape_registration *registration = data;
    if (cltape_thread_self()->mode == CLTAPE_IN_RECORDER)
        return; /* the error is from a query that the recorder made */
    struct callback_scope scope = enter_callback(registration);
    if (scope.is_recorded) {
        cltape_state_lock(); /* a long text is a chunk, which must not straddle a checkpoint */
        CLTAPE_EMIT(CALLBACK, cltape_number(registration->ticket), cltape_null, cltape_number(0),
                    cltape_text(text ? text : ""));
        cltape_state_unlock();
    }
    switch_to_program(&scope);
    ((cltape_context_notify)registration->function)(text, details, size, registration->user_data);
    switch_back(&scope);
}

static cltape_entry_point wrapper_for(const struct cltape_function *function)
{
    switch (function->operation) {
    case CLTAPE_OP_CREATE_CONTEXT:
        return (cltape_entry_point)on_context_error;
    case CLTAPE_OP_BUILD:
        return (cltape_entry_point)on_build;
    case CLTAPE_OP_FREE:
        return (cltape_entry_point)on_free;
    default:
        return CLTAPE_HAS(function, event) ? (cltape_entry_point)on_event
                                           : (cltape_entry_point)on_destruction;
    }
}

void cltape_callbacks_wrap(struct cltape_capture *capture)
{
    struct cltape_call *call = &capture->call;
    enum cltape_operation operation = call->function->operation;
    struct cltape_registration *registration =
        CLTAPE_WORD(capture, pfn_notify) ? cltape_alloc_or_give_up(sizeof *registration) : NULL;
    if (!registration)
        return;
    registration->function = cltape_entry_point_of(CLTAPE_RAW(capture, pfn_notify));
    registration->user_data = CLTAPE_RAW(capture, user_data);
    registration->driver = capture->driver;
    registration->ticket = cltape_capture_ticket(capture);
    registration->generation = cltape_generation();
    registration->references = 2;
    registration->object = operation == CLTAPE_OP_SET_CALLBACK ? cltape_value_id(&call->args[0])
                                                               : CLTAPE_ARG_ID(call, program);
    cltape_state_lock();
    registration->next = registrations;
    registration->link = &registrations;
    if (registrations)
        registrations->link = &registration->next;
    registrations = registration;
    if (operation == CLTAPE_OP_FREE)
        cltape_order_replace(&registration->after, capture->after);
    cltape_state_unlock();
    capture->registration = registration;
    capture->is_build_recorded = &registration->is_build_recorded;
    CLTAPE_WORD(capture, pfn_notify) = (uintptr_t)wrapper_for(call->function);
    CLTAPE_WORD(capture, user_data) = (uintptr_t)registration;
}

cltape_id cltape_callbacks_identify_program(struct cltape_registration *registration, void *program)
{
    cltape_state_lock();
    if (!registration->object)
        registration->object = cltape_object_add_locked(CLTAPE_PROGRAM, program);
    cltape_id id = registration->object;
    cltape_state_unlock();
    return id;
}
