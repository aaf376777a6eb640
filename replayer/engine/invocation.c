#include "replayer/engine/invocation.h"

#include "replayer/engine/arguments.h"

#include <inttypes.h>
#include <string.h>

static cltape_entry_point look_up(const struct cltape_engine *engine,
                                  const struct cltape_function *function,
                                  const struct cltape_pairing *pairing)
{
    cl_version command_buffers =
        cltape_info_extension_version(&pairing->device->device_info, "cl_khr_command_buffer");
    if (cltape_function_revision(cltape_function_find(function->name), command_buffers) != function)
        return NULL;
    if (!engine->cl->clGetExtensionFunctionAddressForPlatform)
        return NULL;
    return cltape_entry_point_of(engine->cl->clGetExtensionFunctionAddressForPlatform(
        pairing->platform_handle, function->name));
}

cltape_entry_point cltape_entry_point_find(struct cltape_engine *engine,
                                           const struct cltape_function *function,
                                           const struct cltape_pairing *pairing)
{
    if ((size_t)function->id < CLTAPE_SLOT_COUNT && engine->setup->driver.slots[function->id])
        return engine->setup->driver.slots[function->id];
    cltape_entry_point *known = &engine->looked_up[pairing - engine->setup->pairings][function->id];
    if (!*known)
        *known = look_up(engine, function, pairing);
    return *known;
}

void *cltape_invocation_alloc(struct cltape_invocation *invocation, size_t count, size_t size)
{
    void *room = cltape_arena_alloc(&invocation->arena, count, size);
    if (!room)
        g_error("out of memory");
    return memset(room, 0, count * size);
}

bool cltape_invocation_skip(struct cltape_engine *engine, struct cltape_invocation *invocation,
                            const char *why)
{
    invocation->is_skipped = true;
    if (why)
        cltape_remarks_add(&engine->findings->notes, "call %" PRIu64 " %s was skipped: %s",
                           invocation->call->number, invocation->call->function->name, why);
    return false;
}

bool cltape_invocation_prepare(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (!cltape_arguments_translate(engine, invocation))
        return false;
    invocation->entry_point =
        cltape_entry_point_find(engine, invocation->function, invocation->pairing);
    if (invocation->entry_point)
        return true;
    if (invocation->fate.status != CL_SUCCESS)
        return cltape_invocation_skip(engine, invocation,
                                      "it failed, and this driver lacks the function");
    return cltape_engine_refuse(engine, "this driver lacks the function, or has another revision "
                                        "of it; choose another with --on");
}

static void invoke(struct cltape_invocation *invocation)
{
    const struct cltape_function *function = invocation->function;
    invocation->status = CL_SUCCESS;
    invocation->result = function->invoke(invocation->entry_point, invocation->words);
    if (function->result.kind == CLTAPE_KIND_STATUS)
        invocation->status = (cl_int)invocation->result;
    else if (function->result.kind != CLTAPE_KIND_NOTHING && !invocation->result &&
             invocation->status == CL_SUCCESS)
        invocation->status = CLTAPE_NULL_RESULT;
}

static void invoke_without_blocking(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation)
{
    cl_event *wanted = cltape_pointer(CLTAPE_WORD(invocation, event));
    cl_event event = NULL;
    CLTAPE_WORD(invocation, blocking) = CL_FALSE;
    CLTAPE_WORD(invocation, event) = (uintptr_t)&event;
    invoke(invocation);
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
        invoke(invocation);
}

void cltape_invocation_substitute(struct cltape_engine *engine,
                                  struct cltape_invocation *invocation,
                                  enum cltape_function_id function, const uint64_t *words)
{
    invocation->function = &cltape_functions[function];
    invocation->entry_point = engine->setup->driver.slots[function];
    memcpy(invocation->words, words, invocation->function->parameter_count * sizeof *words);
    if (CLTAPE_HAS(invocation->function, errcode_ret))
        CLTAPE_WORD(invocation, errcode_ret) = (uintptr_t)&invocation->status;
    if (invocation->entry_point)
        invoke(invocation);
    else
        cltape_engine_refuse(engine, "this ICD loader lacks %s", invocation->function->name);
}

void cltape_invocation_run(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    if (cltape_invocation_prepare(engine, invocation))
        cltape_invocation_call(engine, invocation);
}

static void bind(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                 const struct cltape_value *value, void *handle)
{
    struct cltape_object *object = cltape_object_bind(engine, value, handle, invocation->pairing);
    if (object && cltape_id_type(object->id) == CLTAPE_EVENT) {
        object->event.queue = invocation->queue;
        object->event.command = invocation->command;
    }
}

void cltape_invocation_bind(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (!cltape_function_creates(call->function))
        return;
    bind(engine, invocation, &call->result, cltape_pointer(invocation->result));
    if (invocation->function != call->function) {
        /* The only output that a substitute shares with the recorded function is the event. */
        bool has_event = CLTAPE_HAS(invocation->function, event) && CLTAPE_WORD(invocation, event);
        if (has_event)
            bind(engine, invocation, CLTAPE_ARG(call, event),
                 *(void **)cltape_pointer(CLTAPE_WORD(invocation, event)));
        return;
    }
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        enum cltape_kind kind = call->function->parameters[i].kind;
        void *const *handles = cltape_pointer(invocation->words[i]);
        if (kind == CLTAPE_KIND_OUT_HANDLE && handles)
            bind(engine, invocation, &call->args[i], *handles);
        if (kind == CLTAPE_KIND_OUT_HANDLES && handles)
            for (size_t item = 0; item < cltape_value_length(&call->args[i]); item++)
                bind(engine, invocation, &call->args[i].items[item], handles[item]);
    }
}
