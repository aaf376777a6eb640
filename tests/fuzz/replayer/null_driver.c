#include "tests/fuzz/replayer/null_driver.h"

#include "format/call/info.h"
#include "replayer/targets/loader.h"
#include "tests/fuzz/replayer/null_objects.h"

static union cltape_dispatch table;
static struct null_object platform = {&table, CLTAPE_PLATFORM, .references = 1};
static struct null_object device = {&table, CLTAPE_DEVICE, .references = 1};
static const struct cltape_value *platform_info, *device_info;
static struct cltape_arena arena;

struct null_object *null_object_create(enum cltape_object_type type, struct null_object *context)
{
    struct null_object *object = g_new(struct null_object, 1);
    *object = (struct null_object){&table, type, .references = 1, .context = context};
    if (context)
        context->references++;
    return object;
}

static void let_go(struct null_object *object)
{
    if (!object || object == &device || --object->references)
        return;
    let_go(object->context);
    let_go(object->parent);
    if (!object->parent)
        g_free(object->bytes);
    g_free(object);
}

static cl_int retain(struct null_call *request)
{
    ((struct null_object *)cltape_pointer(request->words[0]))->references++;
    return CL_SUCCESS;
}

static cl_int release(struct null_call *request)
{
    let_go(cltape_pointer(request->words[0]));
    return CL_SUCCESS;
}

/* Where nothing better is known, it answers with zeroes, which mean "complete" and "built". */
static cl_int answer(struct null_call *request)
{
    uint64_t name = CLTAPE_ARG_NUMBER(&request->call, param_name);
    enum cltape_object_type type = cltape_info_type(name).handles;
    uint64_t number = type == CLTAPE_CONTEXT  ? (uintptr_t)request->context
                      : type == CLTAPE_DEVICE ? (uintptr_t)&device
                                              : name == CL_PROGRAM_BINARY_SIZES;
    enum cltape_function_id id = request->call.function->id;
    const struct cltape_value *known =
        cltape_value_lookup(id == CLTAPE_ID_clGetPlatformInfo ? platform_info : device_info, name);
    if (!known->count && (id == CLTAPE_ID_clGetPlatformInfo || id == CLTAPE_ID_clGetDeviceInfo))
        return CL_INVALID_VALUE;
    struct cltape_value value = known->count ? *known : cltape_bytes(&number, sizeof number);
    uint8_t *to = NULL_POINTER(request, param_value);
    size_t *size = NULL_POINTER(request, param_value_size_ret);
    size_t room = MIN(value.count, CLTAPE_ARG_NUMBER(&request->call, param_value_size));
    uint8_t *binary =
        to && name == CL_PROGRAM_BINARIES && room == sizeof binary ? *(uint8_t **)to : NULL;
    if (binary)
        *binary = 0;
    else if (to)
        memcpy(to, value.bytes, room);
    if (size)
        *size = value.count;
    return CL_SUCCESS;
}

static cl_int look_up(struct null_call *request);

static cl_int (*const operations[CLTAPE_OP_COUNT])(struct null_call *) = {
    [CLTAPE_OP_QUERY] = answer,
    [CLTAPE_OP_LOOKUP] = look_up,
    [CLTAPE_OP_RETAIN] = retain,
    [CLTAPE_OP_RELEASE] = release,
    [CLTAPE_OP_CREATE_MEM] = null_create_mem,
    [CLTAPE_OP_ALLOCATE] = null_allocate,
    [CLTAPE_OP_FREE] = null_free,
    [CLTAPE_OP_READ] = null_transfer,
    [CLTAPE_OP_WRITE] = null_transfer,
    [CLTAPE_OP_MAP] = null_map,
    [CLTAPE_OP_MEMCPY] = null_touch,
    [CLTAPE_OP_FILL] = null_touch,
};

static cl_int check_handle(struct null_call *request, uint64_t word, enum cltape_object_type type)
{
    struct null_object *object = cltape_pointer(word);
    if (!object || object->type != type)
        return cltape_object_type_error(type);
    if (!request->context)
        request->context = type == CLTAPE_CONTEXT ? object : object->context;
    return CL_SUCCESS;
}

static struct cltape_value read_array(const void *items, size_t count, size_t width)
{
    struct cltape_value list = cltape_list(&arena, count);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = cltape_number(cltape_load((const uint8_t *)items + i * width, width));
    return list;
}

static struct cltape_value read_image_desc(const cl_image_desc *desc)
{
    uint64_t fields[CLTAPE_DESC_FIELD_COUNT] = {desc->image_type,        desc->image_width,
                                                desc->image_height,      desc->image_depth,
                                                desc->image_array_size,  desc->image_row_pitch,
                                                desc->image_slice_pitch, desc->num_mip_levels,
                                                desc->num_samples,       (uintptr_t)desc->buffer};
    return cltape_numbers_pack(&arena, fields, CLTAPE_DESC_FIELD_COUNT);
}

/* Real drivers refuse counts that no program has. */
static cl_int read_argument(struct null_call *request, size_t index)
{
    enum {
        LONGEST = 4096
    };
    const struct cltape_parameter *parameter = &request->call.function->parameters[index];
    struct cltape_value *value = &request->call.args[index];
    const void *pointer = cltape_pointer(value->number);
    uint64_t count = cltape_call_length(&request->call, parameter);
    enum cltape_kind kind = parameter->kind;
    if (kind == CLTAPE_KIND_HANDLE) {
        *value = cltape_handle(value->number);
        bool is_optional = index && parameter->detail != CLTAPE_MEM && !pointer;
        return is_optional ? CL_SUCCESS : check_handle(request, value->number, parameter->detail);
    }
    if (kind == CLTAPE_KIND_IMAGE_DESC && pointer)
        *value = read_image_desc(pointer);
    if (kind == CLTAPE_KIND_TEXT && pointer)
        *value = cltape_text(pointer);
    bool has_bytes = kind == CLTAPE_KIND_BYTES || kind == CLTAPE_KIND_KERNEL_ARG;
    if (!pointer || !(has_bytes || kind == CLTAPE_KIND_NUMBERS || kind == CLTAPE_KIND_HANDLES ||
                      kind == CLTAPE_KIND_ADDRESSES))
        return CL_SUCCESS;
    if (count > LONGEST)
        return CL_INVALID_VALUE;
    *value = read_array(pointer, count,
                        has_bytes                     ? 1
                        : kind == CLTAPE_KIND_NUMBERS ? parameter->width
                                                      : sizeof pointer);
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; kind == CLTAPE_KIND_HANDLES && i < count && !status; i++)
        status = check_handle(request, value->items[i].number, parameter->detail);
    return status;
}

static void fill_outputs(struct null_call *request)
{
    const struct cltape_function *function = request->call.function;
    if (function->result.kind == CLTAPE_KIND_HANDLE && !request->result)
        request->result = (uintptr_t)null_object_create(function->result.detail, request->context);
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        struct null_object **handles = cltape_pointer(request->words[i]);
        size_t count = parameter->kind == CLTAPE_KIND_OUT_HANDLES
                           ? MIN(cltape_call_length(&request->call, parameter), 2)
                           : parameter->kind == CLTAPE_KIND_OUT_HANDLE;
        while (handles && count--)
            handles[count] = null_object_create(parameter->detail, request->context);
    }
}

static uint64_t serve(enum cltape_function_id id, const uint64_t *words)
{
    const struct cltape_function *function = &cltape_functions[id];
    struct null_call request = {.call.function = function, .words = words};
    cl_int status = CL_SUCCESS, *errcode = NULL;
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        bool is_number =
            parameter->kind == CLTAPE_KIND_NUMBER || parameter->kind == CLTAPE_KIND_SIGNED;
        request.call.args[i] =
            cltape_number(cltape_load(&words[i], is_number ? parameter->width : sizeof *words));
        errcode = parameter->kind == CLTAPE_KIND_ERRCODE ? cltape_pointer(words[i]) : errcode;
    }
    for (size_t i = 0; i < function->parameter_count && !status; i++)
        status = read_argument(&request, i);
    if (!status && operations[function->operation])
        status = operations[function->operation](&request);
    if (!status)
        fill_outputs(&request);
    if (errcode)
        *errcode = status;
    cltape_arena_reset(&arena);
    return function->result.kind == CLTAPE_KIND_STATUS ? (uint32_t)status : request.result;
}

/* Each argument is one word, and those beyond a function's own are not looked at. */
#define WORDS(type)                                                                         \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, \
        type l, type m, type n, type o, type p
#define CLTAPE_ENTRY(name, ...)                                      \
    static uint64_t null_##name(WORDS(uint64_t))                     \
    {                                                                \
        return serve(CLTAPE_ID_##name, (const uint64_t[]){WORDS()}); \
    }
#include "format/api/table.def"
#undef CLTAPE_ENTRY

static const cltape_entry_point entry_points[CLTAPE_FUNCTION_COUNT] = {
#define CLTAPE_ENTRY(name, ...) (cltape_entry_point) null_##name,
#include "format/api/table.def"
#undef CLTAPE_ENTRY
};

static cl_int look_up(struct null_call *request)
{
    const struct cltape_function *function =
        cltape_function_find(cltape_value_text(CLTAPE_ARG(&request->call, func_name)));
    cl_version version = cltape_info_extension_version(device_info, "cl_khr_command_buffer");
    if (function)
        request->result = (uintptr_t)entry_points[cltape_function_revision(function, version)->id];
    return CL_SUCCESS;
}

void null_driver_pose_as(const struct cltape_value *new_platform,
                         const struct cltape_value *new_device)
{
    platform_info = new_platform;
    device_info = new_device;
}

bool cltape_loader_open(G_GNUC_UNUSED const struct cltape_worker *worker,
                        G_GNUC_UNUSED const GPtrArray *drivers, union cltape_dispatch *dispatch,
                        G_GNUC_UNUSED struct cltape_error *error)
{
    memcpy(table.slots, entry_points, sizeof table.slots);
    *dispatch = table;
    return true;
}

bool cltape_loader_load(const struct cltape_driver *driver, struct cltape_loaded_driver *loaded,
                        G_GNUC_UNUSED struct cltape_error *error)
{
    loaded->path = driver->library;
    return true;
}

static GPtrArray *only(struct null_object *object)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(list, object);
    return list;
}

GPtrArray *cltape_loader_platforms(G_GNUC_UNUSED const union cltape_dispatch *dispatch,
                                   G_GNUC_UNUSED const struct cltape_loaded_driver *loaded,
                                   G_GNUC_UNUSED struct cltape_error *error)
{
    return only(&platform);
}

GPtrArray *cltape_loader_devices(G_GNUC_UNUSED const union cltape_dispatch *dispatch,
                                 G_GNUC_UNUSED cl_platform_id owner,
                                 G_GNUC_UNUSED struct cltape_error *error)
{
    return only(&device);
}
