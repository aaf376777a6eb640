#include "recorder/capture/outputs.h"

#include "format/call/info.h"
#include "recorder/capture/callbacks.h"
#include "recorder/capture/core/handles.h"
#include "recorder/capture/core/readable.h"
#include "recorder/capture/inputs.h"
#include "recorder/capture/objects/identities.h"

#include <string.h>

enum {
    UNTOUCHED = INT32_MAX
};

void cltape_outputs_prepare(struct cltape_capture *capture, struct cltape_outputs *outputs)
{
    const struct cltape_function *function = capture->call.function;
    *outputs = (struct cltape_outputs){.errcode = UNTOUCHED};
    if (CLTAPE_HAS(function, errcode_ret)) {
        outputs->program_errcode = CLTAPE_RAW(capture, errcode_ret);
        CLTAPE_WORD(capture, errcode_ret) = (uintptr_t)&outputs->errcode;
    }
    /* A count is always the last parameter. If the program passes neither it nor the list, the
     * driver must still report that error. */
    size_t last = function->parameter_count - 1;
    if (function->parameter_count && function->parameters[last].kind == CLTAPE_KIND_OUT_COUNT &&
        !capture->words[last] && capture->words[last - 1])
        capture->words[last] = (uintptr_t)&outputs->count;
}

void cltape_outputs_take_status(struct cltape_capture *capture,
                                const struct cltape_outputs *outputs)
{
    struct cltape_call *call = &capture->call;
    enum cltape_kind kind = call->function->result.kind;
    call->returned = true;
    if (outputs->errcode != UNTOUCHED) {
        call->status = outputs->errcode;
        if (outputs->program_errcode)
            *outputs->program_errcode = outputs->errcode;
    } else if (kind == CLTAPE_KIND_STATUS) {
        call->status = (cl_int)capture->result;
    } else if ((kind == CLTAPE_KIND_HANDLE || kind == CLTAPE_KIND_ADDRESS) && !capture->result) {
        call->status = CLTAPE_NULL_RESULT;
    }
}

/* Returns the value for a handle from the driver. Queries return existing objects, and all other
 * functions new ones. */
static struct cltape_value identify(struct cltape_capture *capture, enum cltape_object_type type,
                                    void *handle)
{
    enum cltape_operation operation = capture->call.function->operation;
    if (!handle)
        return cltape_null;
    if (operation == CLTAPE_OP_ENUMERATE || operation == CLTAPE_OP_QUERY ||
        operation == CLTAPE_OP_QUERY_FOREIGN)
        return cltape_identify_answer(capture->driver, type, handle);
    if (type == CLTAPE_DEVICE)
        return cltape_devices_add(capture->driver, handle,
                                  CLTAPE_ARG_ID(&capture->call, in_device));
    if (operation == CLTAPE_OP_BUILD && capture->registration)
        return cltape_handle(cltape_callbacks_identify_program(capture->registration, handle));
    return cltape_handle(cltape_object_add(type, handle));
}

static struct cltape_value read_handles(struct cltape_capture *capture,
                                        enum cltape_object_type type, uint64_t address,
                                        uint64_t count)
{
    struct cltape_value list =
        cltape_inputs_numbers(&capture->arena, address, count, sizeof(void *));
    for (size_t i = 0; i < cltape_value_length(&list); i++)
        list.items[i] = identify(capture, type, cltape_pointer(list.items[i].number));
    return list;
}

static struct cltape_value read_answer(struct cltape_capture *capture, uint64_t address,
                                       uint64_t size)
{
    uint64_t question = CLTAPE_ARG_NUMBER(&capture->call, param_name);
    struct cltape_info_type type = cltape_info_type(question);
    if (type.handles)
        return read_handles(capture, type.handles, address, size / sizeof(void *));
    if (question == CL_PROGRAM_BINARIES || !cltape_can_read(address, size))
        return CLTAPE_OPAQUE;
    return cltape_bytes(cltape_pointer(address), size);
}

static uint64_t number_at(const struct cltape_capture *capture, size_t index)
{
    size_t width = capture->call.function->parameters[index].width;
    uint64_t address = capture->words[index];
    return cltape_can_read(address, width) ? cltape_load(cltape_pointer(address), width) : 0;
}

static struct cltape_value read_output(struct cltape_capture *capture, size_t index)
{
    const struct cltape_parameter *parameter = &capture->call.function->parameters[index];
    uint64_t address = capture->words[index], room = cltape_call_length(&capture->call, parameter);
    switch (parameter->kind) {
    case CLTAPE_KIND_OUT_NUMBERS:
        return cltape_inputs_numbers(&capture->arena, address, room, parameter->width);
    case CLTAPE_KIND_OUT_HANDLE:
        if (!cltape_can_read(address, sizeof(void *)))
            return CLTAPE_OPAQUE;
        return identify(capture, parameter->detail,
                        cltape_pointer(cltape_load(cltape_pointer(address), sizeof(void *))));
    case CLTAPE_KIND_OUT_HANDLES:
        return read_handles(capture, parameter->detail, address,
                            cltape_min(room, number_at(capture, index + 1)));
    case CLTAPE_KIND_OUT_INFO:
        return read_answer(capture, address,
                           cltape_min(room, number_at(capture, index + 1)) * parameter->width);
    default:
        return cltape_number(number_at(capture, index));
    }
}

/* After CL_INVALID_VALUE, asking for the size alone shows whether the program gave too little room
 * or asked something that the driver does not know. */
static void ask_size_needed(struct cltape_capture *capture, cltape_entry_point target)
{
    const struct cltape_function *function = capture->call.function;
    uint64_t words[CLTAPE_MAX_PARAMETERS];
    size_t needed = 0, last = function->parameter_count - 1;
    memcpy(words, capture->words, function->parameter_count * sizeof words[0]);
    words[last - 2] = words[last - 1] = 0;
    words[last] = (uintptr_t)&needed;
    if (function->invoke(target, words) == CL_SUCCESS && needed > capture->words[last - 2])
        capture->call.args[last] = cltape_number(needed);
}

static struct cltape_value read_result(struct cltape_capture *capture)
{
    const struct cltape_parameter *result = &capture->call.function->result;
    if (result->kind == CLTAPE_KIND_HANDLE) {
        /* A link that fails may still give a program, for the sake of its log. */
        bool is_valid =
            capture->call.status == CL_SUCCESS || capture->call.status == CL_LINK_PROGRAM_FAILURE;
        return is_valid ? identify(capture, result->detail, cltape_pointer(capture->result))
                        : cltape_null;
    }
    if (result->kind == CLTAPE_KIND_ADDRESS)
        return cltape_address(capture->result);
    return result->kind == CLTAPE_KIND_OPAQUE && capture->result ? CLTAPE_OPAQUE : cltape_null;
}

void cltape_outputs_read(struct cltape_capture *capture, struct cltape_outputs *outputs,
                         cltape_entry_point target)
{
    struct cltape_call *call = &capture->call;
    const struct cltape_function *function = call->function;
    call->result = read_result(capture);
    if (call->status == CL_INVALID_VALUE && function->operation == CLTAPE_OP_QUERY &&
        CLTAPE_ARG(call, param_value)->type != CLTAPE_VALUE_NULL)
        ask_size_needed(capture, target);
    for (size_t i = 0; i < function->parameter_count && call->status == CL_SUCCESS; i++) {
        bool was_asked_for = capture->words[i] && capture->words[i] != (uintptr_t)&outputs->count;
        if (cltape_parameter_is_output(&function->parameters[i]) && was_asked_for)
            call->args[i] = read_output(capture, i);
    }
}
