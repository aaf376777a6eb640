#include "recorder/capture/arguments.h"

#include "recorder/capture/callbacks.h"
#include "recorder/capture/objects/identities.h"
#include "recorder/capture/objects/kernels.h"

#include <string.h>

enum {
    /* Longer arrays and values come from absurd arguments, and would only copy unrelated memory
     * into the trace. */
    LONGEST_ARRAY = 1 << 20,
    LONGEST_VALUE = 1 << 20,
    LONGEST_PROGRAM = 1 << 30,
    LONGEST_PROPERTY_LIST = 4096,
    MOST_DIMENSIONS = 3,
    BY_NAMES = 0x4052, /* a partition, from cl_ext_device_fission, whose list ends in -1 */
    MEM_DEVICE_HANDLE_LIST = 0x2051,
    SEMAPHORE_DEVICE_HANDLE_LIST = 0x2053,
    UNTOUCHED = INT32_MAX, /* an error code that the driver has not set */
};

/* Reads an array of numbers from the program's memory. Returns OPAQUE if that is unreadable. */
static struct cltape_value read_array(struct cltape_arena *arena, uint64_t address, uint64_t count,
                                      size_t width)
{
    if (count > LONGEST_ARRAY || !cltape_can_read(address, count * width))
        return CLTAPE_OPAQUE;
    struct cltape_value list = cltape_list(arena, count);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = cltape_number(cltape_load(cltape_pointer(address + i * width), width));
    return list;
}

static struct cltape_value read_handle(const struct cltape_capture *capture, uint64_t word)
{
    return cltape_identify_argument(capture->driver, cltape_pointer(word));
}

static struct cltape_value bytes_at(uint64_t address, uint64_t size, uint64_t limit)
{
    return size <= limit && cltape_can_read(address, size)
               ? cltape_bytes(cltape_pointer(address), size)
               : CLTAPE_OPAQUE;
}

static struct cltape_value read_text(uint64_t word)
{
    size_t length;
    return cltape_can_read_text(word, &length) ? cltape_bytes(cltape_pointer(word), length)
                                               : CLTAPE_OPAQUE;
}

/* Reads an array of handles or of addresses. */
static struct cltape_value read_pointers(struct cltape_capture *capture, uint64_t word,
                                         uint64_t count, bool are_handles)
{
    struct cltape_value list = read_array(&capture->arena, word, count, sizeof(void *));
    for (size_t i = 0; i < cltape_value_length(&list); i++)
        list.items[i] = are_handles ? read_handle(capture, list.items[i].number)
                                    : cltape_address(list.items[i].number);
    return list;
}

/* Reads sources, header names or binaries. A text whose length is 0 or absent runs to its NUL. */
static struct cltape_value read_pieces(struct cltape_capture *capture, uint64_t word,
                                       uint64_t count, bool are_texts)
{
    struct cltape_value pieces = read_pointers(capture, word, count, false);
    struct cltape_value lengths = cltape_null;
    if (CLTAPE_HAS(capture->call.function, lengths) && CLTAPE_WORD(capture, lengths))
        lengths = read_array(&capture->arena, CLTAPE_WORD(capture, lengths), pieces.count,
                             sizeof(size_t));
    if (lengths.type == CLTAPE_VALUE_OPAQUE)
        return CLTAPE_OPAQUE;
    for (size_t i = 0; i < cltape_value_length(&pieces); i++) {
        uint64_t address = pieces.items[i].number, length = cltape_value_item(&lengths, i)->number;
        if (address && !length && are_texts)
            pieces.items[i] = read_text(address);
        else if (address)
            pieces.items[i] = bytes_at(address, length, LONGEST_PROGRAM);
    }
    return pieces;
}

/* Reads a number from a list of unknown length. At unreadable memory it sets `*is_cut` and returns
 * 0. */
static uint64_t number_at(uint64_t list, size_t index, bool *is_cut)
{
    uint64_t address = list + index * sizeof(uint64_t);
    *is_cut |= index >= LONGEST_PROPERTY_LIST || !cltape_can_read(address, sizeof(uint64_t));
    return *is_cut ? 0 : cltape_load(cltape_pointer(address), sizeof(uint64_t));
}

/* The value of these properties is a list of devices that ends in 0. */
static bool lists_devices(uint64_t key)
{
    return key == MEM_DEVICE_HANDLE_LIST || key == SEMAPHORE_DEVICE_HANDLE_LIST;
}

/* Returns the index of the key after the one at `index`. */
static size_t next_key(uint64_t list, size_t index, bool *is_cut)
{
    uint64_t key = number_at(list, index, is_cut);
    if (lists_devices(key) || key == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR)
        while (number_at(list, index + 1, is_cut))
            index++;
    return index + 2;
}

static struct cltape_value read_properties(struct cltape_capture *capture,
                                           const struct cltape_parameter *parameter, uint64_t word)
{
    bool is_cut = false;
    size_t end = 0;
    while (number_at(word, end, &is_cut))
        end = next_key(word, end, &is_cut);
    if (is_cut)
        return CLTAPE_OPAQUE;
    struct cltape_value list = read_array(&capture->arena, word, end + 1, parameter->width);
    for (size_t at = 0, next; at + 1 < cltape_value_length(&list); at = next) {
        uint64_t key = list.items[at].number;
        next = cltape_min(next_key(word, at, &is_cut), end);
        for (size_t i = at + 1; i < next && (key == CL_CONTEXT_PLATFORM || lists_devices(key)); i++)
            if (list.items[i].number)
                list.items[i] = read_handle(capture, list.items[i].number);
    }
    return list;
}

static struct cltape_value read_partition(struct cltape_capture *capture,
                                          const struct cltape_parameter *parameter, uint64_t word)
{
    bool is_cut = false;
    uint64_t scheme = number_at(word, 0, &is_cut);
    bool is_list = scheme == CL_DEVICE_PARTITION_BY_COUNTS ||
                   scheme == CL_DEVICE_PARTITION_BY_COUNTS_EXT || scheme == BY_NAMES;
    size_t last_value = 1;
    while (is_list &&
           number_at(word, last_value, &is_cut) != (scheme == BY_NAMES ? UINT64_MAX : 0) && !is_cut)
        last_value++;
    struct cltape_value list =
        read_array(&capture->arena, word, scheme ? last_value + 2 : 1, parameter->width);
    return is_cut ? CLTAPE_OPAQUE : list;
}

static struct cltape_value read_image_desc(struct cltape_capture *capture, uint64_t word)
{
    cl_image_desc desc;
    if (!cltape_can_read(word, sizeof desc))
        return CLTAPE_OPAQUE;
    memcpy(&desc, cltape_pointer(word), sizeof desc);
    const uint64_t fields[CLTAPE_DESC_FIELD_COUNT] = {
        desc.image_type,        desc.image_width,      desc.image_height,
        desc.image_depth,       desc.image_array_size, desc.image_row_pitch,
        desc.image_slice_pitch, desc.num_mip_levels,   desc.num_samples,
    };
    struct cltape_value list =
        cltape_numbers_pack(&capture->arena, fields, CLTAPE_DESC_FIELD_COUNT);
    if (list.count)
        list.items[CLTAPE_DESC_MEM_OBJECT] = read_handle(capture, (uintptr_t)desc.buffer);
    return list;
}

/* Reads an argument that is neither a number nor NULL. The call's numbers must be set already,
 * since they give the lengths of arrays. */
static struct cltape_value read_input(struct cltape_capture *capture,
                                      const struct cltape_parameter *parameter, uint64_t word)
{
    uint64_t length = cltape_call_length(&capture->call, parameter);
    bool is_program = capture->call.function->operation == CLTAPE_OP_CREATE_PROGRAM;
    switch (parameter->kind) {
    case CLTAPE_KIND_NUMBERS:
        if (parameter->length == CLTAPE_ARG_work_dim && length > MOST_DIMENSIONS)
            return CLTAPE_OPAQUE;
        return read_array(&capture->arena, word, length, parameter->width);
    case CLTAPE_KIND_HANDLE:
        return read_handle(capture, word);
    case CLTAPE_KIND_ADDRESS:
        return cltape_address(word);
    case CLTAPE_KIND_HANDLES:
    case CLTAPE_KIND_ADDRESSES:
        return read_pointers(capture, word, length, parameter->kind == CLTAPE_KIND_HANDLES);
    case CLTAPE_KIND_BYTES:
        return bytes_at(word, length, is_program ? LONGEST_PROGRAM : LONGEST_VALUE);
    case CLTAPE_KIND_TEXT:
        return read_text(word);
    case CLTAPE_KIND_TEXTS:
    case CLTAPE_KIND_BINARIES:
        return read_pieces(capture, word, length, parameter->kind == CLTAPE_KIND_TEXTS);
    case CLTAPE_KIND_PROPERTIES:
        return read_properties(capture, parameter, word);
    case CLTAPE_KIND_PARTITION:
        return read_partition(capture, parameter, word);
    case CLTAPE_KIND_IMAGE_DESC:
        return read_image_desc(capture, word);
    case CLTAPE_KIND_KERNEL_ARG:
        return cltape_kernels_classify_arg(capture, bytes_at(word, length, LONGEST_VALUE));
    default:
        return CLTAPE_OPAQUE;
    }
}

void cltape_inputs_read(struct cltape_capture *capture)
{
    const struct cltape_function *function = capture->call.function;
    for (size_t i = 0; i < function->parameter_count; i++)
        capture->call.args[i] = cltape_number(capture->words[i]);
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        uint64_t word = capture->words[i];
        if (parameter->kind != CLTAPE_KIND_NUMBER && parameter->kind != CLTAPE_KIND_SIGNED)
            capture->call.args[i] = word ? read_input(capture, parameter, word) : cltape_null;
    }
}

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
        return cltape_identify_new(capture->driver, type, handle,
                                   CLTAPE_ARG_ID(&capture->call, in_device));
    if (operation == CLTAPE_OP_BUILD && capture->registration)
        return cltape_handle(cltape_callbacks_identify_program(capture->registration, handle));
    return cltape_handle(cltape_object_add(type, handle));
}

static struct cltape_value identify_all(struct cltape_capture *capture,
                                        enum cltape_object_type type, uint64_t address,
                                        uint64_t count)
{
    struct cltape_value list = read_array(&capture->arena, address, count, sizeof(void *));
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
        return identify_all(capture, type.handles, address, size / sizeof(void *));
    if (question == CL_PROGRAM_BINARIES || !cltape_can_read(address, size))
        return CLTAPE_OPAQUE;
    return cltape_bytes(cltape_pointer(address), size);
}

static uint64_t output_number(const struct cltape_capture *capture, size_t index)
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
        return read_array(&capture->arena, address, room, parameter->width);
    case CLTAPE_KIND_OUT_HANDLE:
        if (!cltape_can_read(address, sizeof(void *)))
            return CLTAPE_OPAQUE;
        return identify(capture, parameter->detail,
                        cltape_pointer(cltape_load(cltape_pointer(address), sizeof(void *))));
    case CLTAPE_KIND_OUT_HANDLES:
        return identify_all(capture, parameter->detail, address,
                            cltape_min(room, output_number(capture, index + 1)));
    case CLTAPE_KIND_OUT_INFO:
        return read_answer(capture, address,
                           cltape_min(room, output_number(capture, index + 1)) * parameter->width);
    default:
        return cltape_number(output_number(capture, index));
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
    if (cltape_call_for_program(function, target, words) == CL_SUCCESS &&
        needed > capture->words[last - 2])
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
