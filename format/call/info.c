#include "format/call/info.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_ANSWER = 256 << 20
};

// clang-format off
static const cl_uint text_answers[] = {
    CL_PLATFORM_PROFILE, CL_PLATFORM_VERSION, CL_PLATFORM_NAME, CL_PLATFORM_VENDOR,
    CL_PLATFORM_EXTENSIONS, CL_PLATFORM_ICD_SUFFIX_KHR, CL_DEVICE_NAME, CL_DEVICE_VENDOR,
    CL_DRIVER_VERSION, CL_DEVICE_PROFILE, CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS,
    CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_BUILT_IN_KERNELS, CL_DEVICE_IL_VERSION,
    CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, CL_PROGRAM_SOURCE, CL_PROGRAM_KERNEL_NAMES,
    CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG, CL_KERNEL_FUNCTION_NAME, CL_KERNEL_ATTRIBUTES,
    CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_NAME,
};

static const cl_uint determined_answers[] = {
    CL_MEM_TYPE, CL_MEM_OFFSET, CL_IMAGE_FORMAT, CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_WIDTH,
    CL_PIPE_PACKET_SIZE, CL_PIPE_MAX_PACKETS, CL_SAMPLER_NORMALIZED_COORDS,
    CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE, CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS,
};

static const struct {
    cl_uint param_name;
    enum cltape_object_type type;
} handle_answers[] = {
    {CL_DEVICE_PLATFORM, CLTAPE_PLATFORM},    {CL_DEVICE_PARENT_DEVICE, CLTAPE_DEVICE},
    {CL_DEVICE_PARENT_DEVICE_EXT, CLTAPE_DEVICE}, {CL_CONTEXT_DEVICES, CLTAPE_DEVICE},
    {CL_QUEUE_CONTEXT, CLTAPE_CONTEXT},       {CL_QUEUE_DEVICE, CLTAPE_DEVICE},
    {CL_QUEUE_DEVICE_DEFAULT, CLTAPE_QUEUE},  {CL_MEM_CONTEXT, CLTAPE_CONTEXT},
    {CL_MEM_ASSOCIATED_MEMOBJECT, CLTAPE_MEM}, {CL_IMAGE_BUFFER, CLTAPE_MEM},
    {CL_SAMPLER_CONTEXT, CLTAPE_CONTEXT},     {CL_PROGRAM_CONTEXT, CLTAPE_CONTEXT},
    {CL_PROGRAM_DEVICES, CLTAPE_DEVICE},      {CL_KERNEL_CONTEXT, CLTAPE_CONTEXT},
    {CL_KERNEL_PROGRAM, CLTAPE_PROGRAM},      {CL_EVENT_COMMAND_QUEUE, CLTAPE_QUEUE},
    {CL_EVENT_CONTEXT, CLTAPE_CONTEXT},       {CL_COMMAND_BUFFER_QUEUES_KHR, CLTAPE_QUEUE},
    {CL_SEMAPHORE_CONTEXT_KHR, CLTAPE_CONTEXT}, {CL_MEM_ALLOC_DEVICE_INTEL, CLTAPE_DEVICE},
    {CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, CLTAPE_DEVICE},
    {CL_DEVICES_FOR_GL_CONTEXT_KHR, CLTAPE_DEVICE},
};

static const cl_uint platform_identity[] = {
    CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION, CL_PLATFORM_PROFILE,
    CL_PLATFORM_EXTENSIONS,
};

/* Nothing here singles out one machine, as a UUID or a bus address would. */
static const cl_uint device_identity[] = {
    CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VENDOR_ID, CL_DEVICE_TYPE, CL_DEVICE_VERSION,
    CL_DRIVER_VERSION, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_PROFILE, CL_DEVICE_EXTENSIONS,
    CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_IL_VERSION, CL_DEVICE_AVAILABLE,
    CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_ADDRESS_BITS,
    CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, CL_DEVICE_MAX_WORK_ITEM_SIZES,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_GLOBAL_MEM_SIZE,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
    CL_DEVICE_MAX_PARAMETER_SIZE, CL_DEVICE_MEM_BASE_ADDR_ALIGN, CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG,
    CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_HOST_UNIFIED_MEMORY,
    CL_DEVICE_BUILT_IN_KERNELS, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_PIPE_MAX_PACKET_SIZE,
    CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_OPENCL_C_ALL_VERSIONS, CL_DEVICE_OPENCL_C_FEATURES,
    CL_DEVICE_MAX_NUM_SUB_GROUPS,
};
// clang-format on

static bool contains(const cl_uint *names, size_t count, uint64_t name)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] == name)
            return true;
    return false;
}

struct cltape_info_type cltape_info_type(uint64_t param_name)
{
    struct cltape_info_type type = {
        .is_text = contains(text_answers, CLTAPE_COUNT_OF(text_answers), param_name),
        .is_determined =
            contains(determined_answers, CLTAPE_COUNT_OF(determined_answers), param_name),
    };
    for (size_t i = 0; i < CLTAPE_COUNT_OF(handle_answers); i++)
        if (handle_answers[i].param_name == param_name)
            type.handles = handle_answers[i].type;
    return type;
}

/* All these queries end in the same three arguments. `words` holds the `given` arguments that come
 * before those, and has room for the three. */
static struct cltape_value ask(struct cltape_arena *arena, const struct cltape_function *signature,
                               cltape_entry_point get, uint64_t *words, size_t given)
{
    size_t size = 0;
    words[given + 2] = (uintptr_t)&size;
    bool has_size = get && signature->invoke(get, words) == CL_SUCCESS;
    words[given + 2] = 0;
    if (!has_size || size > LONGEST_ANSWER)
        return cltape_null;
    char *answer = cltape_arena_alloc(arena, size + 1, 1);
    if (!answer)
        return cltape_null;
    memset(answer, 0, size + 1);
    words[given] = size;
    words[given + 1] = (uintptr_t)answer;
    if (size && signature->invoke(get, words) != CL_SUCCESS)
        return cltape_null;
    return cltape_bytes(answer, cltape_info_type(words[given - 1]).is_text ? strlen(answer) : size);
}

struct cltape_value cltape_info_ask(struct cltape_arena *arena, cltape_entry_point get,
                                    void *handle, cl_uint param_name)
{
    uint64_t words[5] = {(uintptr_t)handle, param_name};
    return ask(arena, &cltape_functions[CLTAPE_ID_clGetDeviceInfo], get, words, 2);
}

struct cltape_value cltape_info_ask_of(struct cltape_arena *arena, enum cltape_function_id function,
                                       const union cltape_dispatch *driver, void *handle,
                                       uint64_t second, cl_uint param_name)
{
    uint64_t words[6] = {(uintptr_t)handle, second, param_name};
    return ask(arena, &cltape_functions[function], driver->slots[function], words, 3);
}

static struct cltape_value describe(struct cltape_arena *arena, cltape_entry_point get,
                                    void *handle, const cl_uint *names, size_t count)
{
    struct cltape_value info = cltape_list(arena, 2 * count);
    for (size_t i = 0; i < info.count; i += 2) {
        info.items[i] = cltape_number(names[i / 2]);
        info.items[i + 1] = cltape_info_ask(arena, get, handle, names[i / 2]);
    }
    return info;
}

struct cltape_value cltape_info_describe_platform(struct cltape_arena *arena,
                                                  const union cltape_dispatch *driver,
                                                  cl_platform_id platform)
{
    return describe(arena, driver->slots[CLTAPE_ID_clGetPlatformInfo], platform, platform_identity,
                    CLTAPE_COUNT_OF(platform_identity));
}

struct cltape_value cltape_info_describe_device(struct cltape_arena *arena,
                                                const union cltape_dispatch *driver,
                                                cl_device_id device)
{
    return describe(arena, driver->slots[CLTAPE_ID_clGetDeviceInfo], device, device_identity,
                    CLTAPE_COUNT_OF(device_identity));
}

struct cltape_value cltape_info_add(struct cltape_arena *arena, const struct cltape_value *info,
                                    cl_uint param_name, struct cltape_value answer)
{
    size_t count = cltape_value_length(info) & ~(size_t)1;
    struct cltape_value longer = cltape_list(arena, count + 2);
    if (!longer.count)
        return *info;
    for (size_t i = 0; i < count; i++)
        longer.items[i] = info->items[i];
    longer.items[count] = cltape_number(param_name);
    longer.items[count + 1] = cltape_value_copy(arena, &answer);
    return longer;
}

const char *cltape_info_text(const struct cltape_value *info, cl_uint param_name)
{
    return cltape_value_text(cltape_value_lookup(info, param_name));
}

uint64_t cltape_info_number(const struct cltape_value *info, cl_uint param_name)
{
    return cltape_answer_number(cltape_value_lookup(info, param_name));
}

uint64_t cltape_answer_number(const struct cltape_value *answer)
{
    bool is_number = answer->type == CLTAPE_VALUE_BYTES && answer->count <= sizeof(uint64_t);
    return is_number ? cltape_load(answer->bytes, answer->count) : 0;
}

uint64_t cltape_info_size_at(const struct cltape_value *info, cl_uint param_name, size_t index)
{
    const struct cltape_value *answer = cltape_value_lookup(info, param_name);
    bool is_there = answer->type == CLTAPE_VALUE_BYTES && index < answer->count / sizeof(uint64_t);
    return is_there ? cltape_load(answer->bytes + index * sizeof(uint64_t), sizeof(uint64_t)) : 0;
}

bool cltape_answer_entry(const struct cltape_value *answer, size_t index, cl_name_version *entry)
{
    if (answer->type != CLTAPE_VALUE_BYTES || index >= answer->count / sizeof *entry)
        return false;
    memcpy(entry, answer->bytes + index * sizeof *entry, sizeof *entry);
    entry->name[sizeof entry->name - 1] = '\0';
    return true;
}

cl_version cltape_info_named_version(const struct cltape_value *info, cl_uint param_name,
                                     const char *name)
{
    const struct cltape_value *answer = cltape_value_lookup(info, param_name);
    cl_version newest = 0;
    cl_name_version entry;
    for (size_t i = 0; cltape_answer_entry(answer, i, &entry); i++)
        if (strcmp(entry.name, name) == 0 && entry.version > newest)
            newest = entry.version;
    return newest;
}

/* OpenCL 3.0 lets a device leave out OpenCL C 2.0, so it lists each version that it has. An older
 * device has all up to the one that it names. */
bool cltape_info_has_language(const struct cltape_value *info, cl_version version)
{
    const struct cltape_value *list = cltape_value_lookup(info, CL_DEVICE_OPENCL_C_ALL_VERSIONS);
    bool is_listed = false;
    cl_name_version entry;
    size_t count = 0;
    for (; cltape_answer_entry(list, count, &entry); count++)
        is_listed |= entry.version - CL_VERSION_PATCH(entry.version) == version;
    if (!count || CL_VERSION_MAJOR(version) < 2)
        is_listed |=
            version <= cltape_version_parse(cltape_info_text(info, CL_DEVICE_OPENCL_C_VERSION));
    return is_listed && version <= cltape_version_parse(cltape_info_text(info, CL_DEVICE_VERSION));
}

cl_version cltape_info_extension_version(const struct cltape_value *info, const char *extension)
{
    return cltape_info_named_version(info, CL_DEVICE_EXTENSIONS_WITH_VERSION, extension);
}

bool cltape_info_lists(const struct cltape_value *info, cl_uint param_name, const char *name)
{
    static const char separators[] = " ;";
    size_t wanted = strlen(name), length;
    for (const char *at = cltape_info_text(info, param_name); *at; at += length ? length : 1) {
        length = strcspn(at, separators);
        if (length == wanted && memcmp(at, name, length) == 0)
            return true;
    }
    return false;
}

cl_version cltape_version_parse(const char *text)
{
    char *end;
    unsigned long major = strtoul(text + strcspn(text, "0123456789"), &end, 10);
    unsigned long minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    return (cl_version)CL_MAKE_VERSION(major, minor, 0);
}

const char *cltape_info_device_type(const struct cltape_value *info)
{
    uint64_t type = cltape_info_number(info, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    if (type & CL_DEVICE_TYPE_CPU)
        return "cpu";
    return type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator" : "custom";
}

bool cltape_info_is_read_only(const struct cltape_value *info)
{
    return cltape_info_number(info, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
               CL_KERNEL_ARG_ADDRESS_CONSTANT ||
           cltape_info_number(info, CL_KERNEL_ARG_ACCESS_QUALIFIER) ==
               CL_KERNEL_ARG_ACCESS_READ_ONLY ||
           cltape_info_number(info, CL_KERNEL_ARG_TYPE_QUALIFIER) & CL_KERNEL_ARG_TYPE_CONST;
}
