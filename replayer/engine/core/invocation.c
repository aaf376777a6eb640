#include "replayer/engine/core/invocation.h"

#include "replayer/engine/core/adapter.h"

#include <inttypes.h>
#include <string.h>

bool cltape_invocation_skip(struct cltape_engine *engine, struct cltape_invocation *invocation,
                            const char *why)
{
    invocation->is_skipped = true;
    if (why)
        cltape_remarks_add(&engine->findings->notes, "call %" PRIu64 " %s was skipped: %s",
                           invocation->call->number, invocation->call->function->name, why);
    return false;
}

bool cltape_is_build_failure(cl_int status)
{
    return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
           status == CL_LINK_PROGRAM_FAILURE;
}

bool cltape_is_option_error(cl_int status)
{
    return status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
           status == CL_INVALID_LINKER_OPTIONS;
}

/* Tells whether the recorded driver took the arguments, which makes them fit to be adapted. */
static bool was_taken(const struct cltape_invocation *invocation)
{
    cl_int status = invocation->recorded_result.status;
    if (!invocation->recorded_result.returns)
        return !invocation->pairing->is_identical;
    return status == CL_SUCCESS || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
           cltape_is_build_failure(status);
}

static bool only_asks(const struct cltape_function *function)
{
    return !cltape_function_creates(function) || function->operation == CLTAPE_OP_LOOKUP;
}

bool cltape_invocation_prepare(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_function *function = invocation->function;
    if (!cltape_arguments_translate(engine, invocation))
        return false;
    bool is_reachable =
        engine->adapter->find(engine, invocation->pairing, function, &invocation->entry_point);
    if (!is_reachable && only_asks(function)) {
        cltape_engine_adapt(engine, "%s is left out", function->name);
        return cltape_invocation_skip(engine, invocation, NULL);
    }
    if (was_taken(invocation))
        return true;
    if (!invocation->entry_point || (invocation->uses_other_kind && !only_asks(function)))
        return cltape_invocation_skip(engine, invocation,
                                      "it failed, and this device has no way to fail alike");
    return !engine->adapter->leaves_out(engine, invocation) ||
           cltape_invocation_skip(engine, invocation, NULL);
}

struct cltape_request cltape_invocation_request(struct cltape_engine *engine,
                                                struct cltape_invocation *invocation)
{
    struct cltape_request request = {
        .device = (size_t)(invocation->pairing - engine->plan->pairings),
        .function = invocation->function,
        .arena = &invocation->arena,
        .kernel = CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL),
        .program = cltape_program_of(engine, invocation->call),
    };
    memcpy(request.words, invocation->words, sizeof request.words);
    return request;
}

static void invoke(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_request request = cltape_invocation_request(engine, invocation);
    cltape_engine_note_result(engine, invocation->call->number, CLTAPE_IN_PROGRESS, CL_SUCCESS);
    if (was_taken(invocation))
        (engine->observer && engine->observer->call ? engine->observer->call
                                                    : engine->adapter->call)(engine, &request);
    else
        cltape_request_send(&request, invocation->entry_point);
    invocation->status = request.status;
    invocation->result = request.result;
    invocation->makes_imitation |= request.makes_imitation;

    cltape_engine_note_result(engine, invocation->call->number,
                              cltape_engine_is_going(engine) ? CLTAPE_MADE : CLTAPE_NOT_MADE,
                              request.status);
}

static void invoke_without_blocking(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation)
{
    cl_event *wanted = cltape_pointer(CLTAPE_WORD(invocation, event));
    cl_event event = NULL;
    CLTAPE_WORD(invocation, blocking) = CL_FALSE;
    CLTAPE_WORD(invocation, event) = (uintptr_t)&event;
    invoke(engine, invocation);
    CLTAPE_WORD(invocation, event) = (uintptr_t)wanted;
    if (invocation->status != CL_SUCCESS)
        return;
    invocation->pending = event;
    if (wanted)
        engine->cl->clRetainEvent(*wanted = event);
    engine->cl->clFlush(cltape_pointer(CLTAPE_WORD(invocation, command_queue)));
}

void cltape_invocation_call(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (invocation->is_early && CLTAPE_ARG_NUMBER(invocation->call, blocking))
        invoke_without_blocking(engine, invocation);
    else
        invoke(engine, invocation);
}

void cltape_invocation_substitute(struct cltape_engine *engine,
                                  struct cltape_invocation *invocation,
                                  enum cltape_function_id function, const uint64_t *words)
{
    invocation->function = &cltape_functions[function];
    invocation->entry_point = engine->driver.slots[function];
    memcpy(invocation->words, words, invocation->function->parameter_count * sizeof *words);

    if (invocation->entry_point)
        invoke(engine, invocation);
    else
        cltape_engine_refuse(engine, "this ICD loader lacks %s", invocation->function->name);
}

static void bind(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                 enum cltape_object_type type, const struct cltape_value *value, void *handle)
{
    struct cltape_object *object =
        cltape_object_bind(engine, value, type, handle, invocation->pairing);
    if (object)
        object->is_imitation |= invocation->makes_imitation;
    if (object && cltape_id_type(object->id) == CLTAPE_EVENT) {
        object->is_imitation |= invocation->queue && invocation->queue->is_imitation;
        object->event.queue = invocation->queue;
        object->event.command = invocation->command;
    }
}

void cltape_invocation_bind(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (!cltape_function_creates(call->function))
        return;
    bind(engine, invocation, call->function->result.detail, &call->result,
         cltape_pointer(invocation->result));
    if (invocation->function != call->function) {
        /* The only output that a substitute shares with the recorded function is the event. */
        bool has_event = CLTAPE_HAS(invocation->function, event) && CLTAPE_WORD(invocation, event);
        if (has_event)
            bind(engine, invocation, CLTAPE_EVENT, CLTAPE_ARG(call, event),
                 *(void **)cltape_pointer(CLTAPE_WORD(invocation, event)));
        return;
    }
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &call->function->parameters[i];
        void *const *handles = cltape_pointer(invocation->words[i]);
        if (parameter->kind == CLTAPE_KIND_OUT_HANDLE && handles)
            bind(engine, invocation, parameter->detail, &call->args[i], *handles);
        if (parameter->kind == CLTAPE_KIND_OUT_HANDLES && handles)
            for (size_t item = 0; item < cltape_value_length(&call->args[i]); item++)
                bind(engine, invocation, parameter->detail, &call->args[i].items[item],
                     handles[item]);
    }
}
