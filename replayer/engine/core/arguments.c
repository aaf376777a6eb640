/* Turns a call's recorded values into words for this process, each by its kind. */
#include "replayer/engine/core/invocation.h"

#include <string.h>

enum {
    PADDING = 16,            /* zeroes after an array: a list's end, a short fill colour's rest */
    LARGEST_ROOM = 64 << 20, /* for an output; an absurd claim gets dummy memory */
};

struct call_argument {
    struct cltape_engine *engine;
    struct cltape_invocation *invocation;
    const struct cltape_parameter *parameter;
    const struct cltape_value *value;
};

/* Each makes the word for a value that is neither null nor, for an input, opaque. */
typedef bool (*translator)(const struct call_argument *argument, uint64_t *word);

static bool is_refused_as_invalid(cl_int status, enum cltape_object_type type)
{
    return status == cltape_object_type_error(type) ||
           (type == CLTAPE_EVENT && status == CL_INVALID_EVENT_WAIT_LIST);
}

/* Tells whether the function can be skipped for a device that the program never used. */
static bool is_dispensable(const struct cltape_function *function)
{
    return !cltape_function_creates(function) || function->operation == CLTAPE_OP_LOOKUP ||
           function->operation == CLTAPE_OP_RETAIN || function->operation == CLTAPE_OP_RELEASE ||
           function->id == CLTAPE_ID_clUnloadPlatformCompiler;
}

static bool unknown_handle(struct cltape_engine *engine, struct cltape_invocation *invocation,
                           const struct cltape_value *value, enum cltape_object_type type)
{
    enum cltape_object_type actual = cltape_id_type(cltape_value_id(value));
    bool is_unused = (actual == CLTAPE_PLATFORM || actual == CLTAPE_DEVICE) &&
                     !cltape_object_lookup(engine, cltape_value_id(value), actual);
    if (is_unused &&
        (is_dispensable(invocation->function) || invocation->recorded_result.status != CL_SUCCESS))
        return cltape_invocation_skip(engine, invocation, NULL);
    if (invocation->recorded_result.returns && invocation->recorded_result.status == CL_SUCCESS)
        return cltape_engine_refuse(engine, "it uses a %s that the trace does not show being made",
                                    cltape_object_type_name(type));
    if (!is_refused_as_invalid(invocation->recorded_result.status, type))
        return cltape_invocation_skip(engine, invocation,
                                      "it was given a released or unknown handle");
    invocation->is_approximate = true;
    return true;
}

bool cltape_arguments_handle(struct cltape_engine *engine, struct cltape_invocation *invocation,
                             const struct cltape_value *value, enum cltape_object_type type,
                             uint64_t *word)
{
    *word = 0;
    if (value->type == CLTAPE_VALUE_NULL)
        return true;
    /* A handle of another type counts as unknown, since imitations check no handle. */
    const struct cltape_object *object = cltape_object_lookup(engine, cltape_value_id(value), type);
    if (!object || !object->handle ||
        (object->references <= 0 && invocation->recorded_result.status != CL_SUCCESS))
        return unknown_handle(engine, invocation, value, type);
    *word = (uintptr_t)object->handle;
    invocation->uses_imitation |= object->is_imitation;
    enum cltape_object_type actual = cltape_id_type(object->id);
    invocation->uses_other_kind |=
        object->is_imitation &&
        (actual == CLTAPE_MEM || actual == CLTAPE_COMMAND_BUFFER || actual == CLTAPE_DEVICE);
    if (!invocation->pairing || actual == CLTAPE_DEVICE)
        invocation->pairing = object->pairing;
    return true;
}

static bool dummy_address(const struct call_argument *argument, uint64_t address, uint64_t *word)
{
    argument->invocation->uses_dummy_memory = true;
    *word = (uintptr_t)cltape_addresses_dummy(&argument->engine->addresses, address, 0);
    return *word || cltape_engine_refuse(argument->engine, "there is no address space left");
}

/* Makes a pointer for an argument whose data the recorder did not read. */
static bool unread_data(const struct call_argument *argument, uint64_t *word)
{
    struct cltape_invocation *invocation = argument->invocation;
    if (!invocation->recorded_result.returns)
        return cltape_invocation_skip(argument->engine, invocation,
                                      "it never returned, and the trace lacks its data");
    /* With nothing to read, any pointer will do. */
    bool is_empty =
        argument->parameter->length && !cltape_call_length(invocation->call, argument->parameter);
    if (invocation->recorded_result.status == CL_SUCCESS && !is_empty)
        return cltape_engine_refuse(argument->engine, "the trace lacks its argument %s",
                                    argument->parameter->name);
    invocation->is_approximate |= !is_empty;
    return dummy_address(argument, 0, word);
}

static void *array(const struct call_argument *argument, size_t count, size_t width, uint64_t *word)
{
    void *room = cltape_arena_zeroed(&argument->invocation->arena, count * width + PADDING, 1);
    *word = (uintptr_t)room;
    return room;
}

/* Makes an array of words, one for each item of a list. */
static bool each(const struct call_argument *argument, translator translate, uint64_t *word)
{
    size_t count = cltape_value_length(argument->value);
    uint64_t *words = array(argument, count, sizeof *words, word);
    struct call_argument item = *argument;
    for (size_t i = 0; i < count; i++) {
        item.value = &argument->value->items[i];
        if (item.value->type != CLTAPE_VALUE_NULL && !translate(&item, &words[i]))
            return false;
    }
    return true;
}

static bool number(const struct call_argument *argument, uint64_t *word)
{
    *word = argument->value->number;
    return true;
}

static bool numbers(const struct call_argument *argument, uint64_t *word)
{
    size_t count = cltape_value_length(argument->value), width = argument->parameter->width;
    uint8_t *items = array(argument, count, width, word);
    for (size_t i = 0; i < count; i++)
        cltape_store(items + i * width, width, argument->value->items[i].number);
    return true;
}

static bool handle(const struct call_argument *argument, uint64_t *word)
{
    return cltape_arguments_handle(argument->engine, argument->invocation, argument->value,
                                   argument->parameter->detail, word);
}

/* Translates an address through which the call uses the bytes of `reach`. */
static bool followed_address(const struct call_argument *argument,
                             const struct cltape_layout *reach, uint64_t *word)
{
    struct cltape_addresses *addresses = &argument->engine->addresses;
    const struct cltape_allocation *allocation =
        cltape_addresses_allocation(addresses, reach->start);
    if (allocation && cltape_layout_end(reach) > allocation->area.range.end)
        return cltape_engine_refuse(argument->engine, "it reaches past the end of its allocation");
    uint8_t *start = cltape_addresses_translate(addresses, reach->start, cltape_layout_end(reach));
    if (!start)
        return cltape_engine_refuse(argument->engine, "there is no room for its host memory");
    *word = (uintptr_t)start - (reach->start - argument->value->number);
    return true;
}

/* Only a call that failed can be left out without a loss. */
static bool skip_or_refuse(const struct call_argument *argument, const char *why)
{
    return argument->invocation->recorded_result.status == CL_SUCCESS
               ? cltape_engine_refuse(argument->engine, "%s", why)
               : cltape_invocation_skip(argument->engine, argument->invocation, why);
}

/* Translates an address that the recorded driver did not follow. This one may take a call that the
 * recorded one refused, so there must be memory all the same. */
static bool unfollowed_address(const struct call_argument *argument, uint64_t *word)
{
    struct cltape_addresses *addresses = &argument->engine->addresses;
    struct cltape_invocation *invocation = argument->invocation;
    const struct cltape_object *mem =
        CLTAPE_OBJECT(argument->engine, invocation->call, memobj, MEM);
    uint64_t recorded = argument->value->number;
    uint64_t size = cltape_address_exposure(invocation->call, mem ? &mem->mem.description : NULL);
    const struct cltape_allocation *pointee = cltape_addresses_pointee(addresses, recorded);
    if (pointee) {
        *word = (uintptr_t)cltape_area_pointer(&pointee->area, recorded);
        return size <= pointee->area.range.end - recorded ||
               skip_or_refuse(argument, "it reaches past the end of its allocation");
    }
    *word =
        recorded < UINT64_MAX - size - 1
            ? (uintptr_t)cltape_addresses_in_driver(addresses, recorded, recorded + MAX(size, 1))
            : 0;
    if (*word)
        return true;
    invocation->uses_dummy_memory = true;
    *word = (uintptr_t)cltape_addresses_dummy(addresses, recorded, size);
    return *word || skip_or_refuse(argument, "there is no room for its host memory");
}

static bool address(const struct call_argument *argument, uint64_t *word)
{
    const struct cltape_call *call = argument->invocation->call;
    cl_int status = argument->invocation->recorded_result.status;
    if (argument->value->type != CLTAPE_VALUE_ADDRESS)
        return unread_data(argument, word) && unfollowed_address(argument, word);

    const struct cltape_object *mem = CLTAPE_OBJECT(argument->engine, call, memobj, MEM);
    struct cltape_layout reach;
    if ((status == CL_SUCCESS || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) &&
        cltape_address_reach(call, mem ? &mem->mem.description : NULL, argument->value->number,
                             &reach))
        return followed_address(argument, &reach, word);
    return unfollowed_address(argument, word);
}

/* The bytes are copied, so that pointers among them can be relocated. */
static bool bytes(const struct call_argument *argument, uint64_t *word)
{
    const struct cltape_value *value = argument->value;
    void *copy = array(argument, value->count, 1, word);
    memcpy(copy, value->bytes, value->count);
    enum cltape_operation operation = argument->invocation->function->operation;
    if (operation == CLTAPE_OP_FILL || operation == CLTAPE_OP_SET_EXEC_INFO)
        cltape_addresses_relocate(&argument->engine->addresses, copy,
                                  value->count / sizeof(uint64_t));
    return true;
}

static bool text(const struct call_argument *argument, uint64_t *word)
{
    if (argument->value->type != CLTAPE_VALUE_BYTES)
        return unread_data(argument, word);
    *word = (uintptr_t)argument->value->text;
    return true;
}

static bool property(const struct call_argument *argument, uint64_t *word)
{
    if (argument->value->type == CLTAPE_VALUE_NUMBER)
        return number(argument, word);
    enum cltape_object_type type = CLTAPE_DEVICE;
    if (argument->parameter->kind == CLTAPE_KIND_IMAGE_DESC)
        type = CLTAPE_MEM;
    else if (argument->invocation->function->operation == CLTAPE_OP_CREATE_CONTEXT ||
             cltape_id_type(cltape_value_id(argument->value)) == CLTAPE_PLATFORM)
        type = CLTAPE_PLATFORM;
    return cltape_arguments_handle(argument->engine, argument->invocation, argument->value, type,
                                   word);
}

static bool image_desc(const struct call_argument *argument, uint64_t *word)
{
    if (!each(argument, property, word))
        return false;
    const uint64_t *fields = cltape_pointer(*word);
    *(cl_image_desc *)array(argument, 1, sizeof(cl_image_desc), word) = (cl_image_desc){
        .image_type = (cl_mem_object_type)fields[CLTAPE_DESC_TYPE],
        .image_width = fields[CLTAPE_DESC_WIDTH],
        .image_height = fields[CLTAPE_DESC_HEIGHT],
        .image_depth = fields[CLTAPE_DESC_DEPTH],
        .image_array_size = fields[CLTAPE_DESC_ARRAY_SIZE],
        .image_row_pitch = fields[CLTAPE_DESC_ROW_PITCH],
        .image_slice_pitch = fields[CLTAPE_DESC_SLICE_PITCH],
        .num_mip_levels = (cl_uint)fields[CLTAPE_DESC_MIP_LEVELS],
        .num_samples = (cl_uint)fields[CLTAPE_DESC_SAMPLES],
        .buffer = cltape_pointer(fields[CLTAPE_DESC_MEM_OBJECT]),
    };
    return true;
}

/* What a callback did is in the trace as calls of their own. */
static void CL_CALLBACK do_nothing(void)
{
}

static bool callback(G_GNUC_UNUSED const struct call_argument *argument, uint64_t *word)
{
    *word = (uintptr_t)do_nothing;
    return true;
}

static bool any_pointer(const struct call_argument *argument, uint64_t *word)
{
    array(argument, 0, 0, word);
    return true;
}

static bool output(const struct call_argument *argument, uint64_t *word)
{
    const struct cltape_parameter *parameter = argument->parameter;
    uint64_t count =
        parameter->length ? cltape_call_length(argument->invocation->call, parameter) : 1;
    size_t width = parameter->width ? parameter->width : sizeof(void *);
    if (count > LARGEST_ROOM / width)
        return dummy_address(argument, 0, word);
    array(argument, count, width, word);
    return true;
}

static const struct {
    translator translate;
    bool takes_opaque;
    bool is_list; /* each of its items is translated */
} kinds[CLTAPE_KIND_COUNT] = {
    [CLTAPE_KIND_NUMBER] = {.translate = number},
    [CLTAPE_KIND_SIGNED] = {.translate = number},
    [CLTAPE_KIND_NUMBERS] = {.translate = numbers},
    [CLTAPE_KIND_HANDLE] = {.translate = handle, .takes_opaque = true},
    [CLTAPE_KIND_HANDLES] = {.translate = handle, .is_list = true},
    [CLTAPE_KIND_ADDRESS] = {.translate = address, .takes_opaque = true},
    [CLTAPE_KIND_ADDRESSES] = {.translate = address, .is_list = true},
    [CLTAPE_KIND_BYTES] = {.translate = bytes},
    [CLTAPE_KIND_BINARIES] = {.translate = text, .is_list = true},
    [CLTAPE_KIND_TEXT] = {.translate = text},
    [CLTAPE_KIND_TEXTS] = {.translate = text, .is_list = true},
    [CLTAPE_KIND_PROPERTIES] = {.translate = property, .is_list = true},
    [CLTAPE_KIND_PARTITION] = {.translate = property, .is_list = true},
    [CLTAPE_KIND_IMAGE_DESC] = {.translate = image_desc},
    [CLTAPE_KIND_KERNEL_ARG] = {.translate = any_pointer}, /* kernels.c fills it in */
    [CLTAPE_KIND_CALLBACK] = {.translate = callback, .takes_opaque = true},
    [CLTAPE_KIND_OPAQUE] = {.translate = any_pointer, .takes_opaque = true},
    [CLTAPE_KIND_OUT_NUMBER] = {.translate = output, .takes_opaque = true},
    [CLTAPE_KIND_OUT_NUMBERS] = {.translate = output, .takes_opaque = true},
    [CLTAPE_KIND_OUT_HANDLE] = {.translate = output, .takes_opaque = true},
    [CLTAPE_KIND_OUT_HANDLES] = {.translate = output, .takes_opaque = true},
    [CLTAPE_KIND_OUT_INFO] = {.translate = output, .takes_opaque = true},
    [CLTAPE_KIND_OUT_COUNT] = {.translate = output, .takes_opaque = true},
};

static bool translate(const struct call_argument *argument, uint64_t *word)
{
    enum cltape_kind kind = argument->parameter->kind;
    *word = 0;
    if (!kinds[kind].translate || argument->value->type == CLTAPE_VALUE_NULL)
        return true;
    if (argument->value->type == CLTAPE_VALUE_OPAQUE && !kinds[kind].takes_opaque)
        return unread_data(argument, word);
    return kinds[kind].is_list ? each(argument, kinds[kind].translate, word)
                               : kinds[kind].translate(argument, word);
}

bool cltape_arguments_translate(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        struct call_argument argument = {engine, invocation, &call->function->parameters[i],
                                         &call->args[i]};
        if (!translate(&argument, &invocation->words[i]))
            return false;
    }
    if (!invocation->pairing)
        invocation->pairing = &engine->plan->pairings[0];
    return true;
}

/* Moves an item within an array parameter, if the call has it. */
static void move_item(struct cltape_invocation *invocation, enum cltape_parameter_name name,
                      uint64_t to, uint64_t from)
{
    unsigned position = invocation->function->positions[name];
    uint64_t *items = position ? cltape_pointer(invocation->words[position - 1]) : NULL;
    if (items)
        items[to] = items[from];
}

void cltape_arguments_merge_devices(struct cltape_invocation *invocation)
{
    if (!CLTAPE_HAS(invocation->function, device_list))
        return;
    cl_device_id *devices = cltape_pointer(CLTAPE_WORD(invocation, device_list));
    if (!devices || invocation->recorded_result.status == CL_INVALID_DEVICE ||
        invocation->uses_dummy_memory)
        return;
    uint64_t distinct = 0;
    for (uint64_t i = 0; i < CLTAPE_WORD(invocation, num_devices); i++) {
        uint64_t same = 0;
        while (same < distinct && devices[same] != devices[i])
            same++;
        if (same < distinct)
            continue;
        move_item(invocation, CLTAPE_ARG_lengths, distinct, i);
        move_item(invocation, CLTAPE_ARG_binaries, distinct, i);
        devices[distinct++] = devices[i];
    }
    CLTAPE_WORD(invocation, num_devices) = distinct;
}
