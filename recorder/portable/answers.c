#include "recorder/portable/answers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_EXTENSION_QUERY = 0x2000
};

/* The queries from `first` to `last` describe an extension or a feature. */
struct described_name {
    cl_uint first, last;
    const char *name;
};

// clang-format off
/* Without its extension, a driver does not know such a query. Older headers lack their names. */
static const struct described_name extension_queries[] = {
    {0x1033, 0x1033, "cl_khr_fp16"},
    {0x106A, 0x106E, "cl_khr_device_uuid"},
    {0x1073, 0x1075, "cl_khr_integer_dot_product"},
    {0x12A9, 0x12AA, "cl_khr_command_buffer"},
    {0x12B0, 0x12B0, "cl_khr_command_buffer_mutable_dispatch"},
    {0x4000, 0x400F, "cl_nv_device_attribute_query"},
    {0x4030, 0x404F, "cl_amd_device_attribute_query"},
    {0x40E0, 0x40E0, "cl_khr_spir"},
    {0x4108, 0x4108, "cl_intel_required_subgroup_size"},
    {0x410F, 0x410F, "cl_khr_pci_bus_info"},
    {0x4190, 0x4194, "cl_intel_unified_shared_memory"},
    {0x4231, 0x4233, "cl_ext_float_atomics"},
    {0x4250, 0x4256, "cl_intel_device_attribute_query"},
};

#define ONE(query, name) {CL_DEVICE_##query, CL_DEVICE_##query, name}

/* Without its feature, a driver answers 0 to such a query. */
static const struct described_name feature_queries[] = {
    ONE(PREFERRED_VECTOR_WIDTH_DOUBLE, "cl_khr_fp64"),
    ONE(NATIVE_VECTOR_WIDTH_DOUBLE, "cl_khr_fp64"),
    ONE(PREFERRED_VECTOR_WIDTH_HALF, "cl_khr_fp16"),
    ONE(NATIVE_VECTOR_WIDTH_HALF, "cl_khr_fp16"),
    ONE(IMAGE_PITCH_ALIGNMENT, "cl_khr_image2d_from_buffer"),
    ONE(IMAGE_BASE_ADDRESS_ALIGNMENT, "cl_khr_image2d_from_buffer"),
    ONE(MAX_READ_WRITE_IMAGE_ARGS, "__opencl_c_read_write_images"),
    ONE(MAX_GLOBAL_VARIABLE_SIZE, "__opencl_c_program_scope_global_variables"),
    ONE(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, "__opencl_c_program_scope_global_variables"),
    ONE(GENERIC_ADDRESS_SPACE_SUPPORT, "__opencl_c_generic_address_space"),
    ONE(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, "__opencl_c_work_group_collective_functions"),
    ONE(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, "cl_khr_subgroups"),
    ONE(PIPE_SUPPORT, "__opencl_c_pipes"),
    {CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_PIPE_MAX_PACKET_SIZE, "__opencl_c_pipes"},
    ONE(DEVICE_ENQUEUE_CAPABILITIES, "__opencl_c_device_enqueue"),
    {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, CL_DEVICE_MAX_ON_DEVICE_EVENTS, "__opencl_c_device_enqueue"},
};

/* The bits of the atomic capabilities that stand for a feature. */
static const struct {
    uint64_t bit;
    const char *name;
} atomic_features[] = {
    {CL_DEVICE_ATOMIC_ORDER_ACQ_REL, "__opencl_c_atomic_order_acq_rel"},
    {CL_DEVICE_ATOMIC_ORDER_SEQ_CST, "__opencl_c_atomic_order_seq_cst"},
    {CL_DEVICE_ATOMIC_SCOPE_DEVICE, "__opencl_c_atomic_scope_device"},
    {CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, "__opencl_c_atomic_scope_all_devices"},
};

/* Programs choose assembly or a vendor's functions when they see one of these. */
static const char *const vendor_words[] = {
    "nvidia", "cuda", "amd", "intel", "apple", "arm", "qualcomm", "snapdragon", "powervr",
};
// clang-format on

static bool has(const struct cltape_portable_profile *profile, const char *name)
{
    return cltape_profile_has(profile, name, strlen(name));
}

static const char *name_described(const struct described_name *table, size_t count, cl_uint query)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].first <= query && query <= table[i].last)
            return table[i].name;
    return NULL;
}

static bool asks_about_device(const struct cltape_function *function)
{
    return function->id == CLTAPE_ID_clGetDeviceInfo || function->id == CLTAPE_ID_clGetPlatformInfo;
}

bool cltape_portable_refuses(const struct cltape_portable_profile *profile,
                             const struct cltape_function *function, const uint64_t *words)
{
    if (!asks_about_device(function))
        return false;
    cl_uint query = (cl_uint)words[CLTAPE_POSITION(function, param_name)];
    const char *name = name_described(extension_queries, CLTAPE_COUNT_OF(extension_queries), query);
    /* A target may have any extension that the table lacks. */
    return name ? !has(profile, name) : profile->is_common && query >= FIRST_EXTENSION_QUERY;
}

/* Each show_ function appends what the program is to see in the place of the driver's answer. */

static void show_text(struct cltape_buffer *shown, const char *text)
{
    cltape_buffer_append(shown, text, strlen(text) + 1);
}

static bool is_vendor_word(const char *word, size_t length)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(vendor_words); i++) {
        const char *vendor = vendor_words[i];
        size_t same = 0;
        while (same < length && tolower((unsigned char)word[same]) == vendor[same])
            same++;
        if (!vendor[same] && !isalpha((unsigned char)word[same]))
            return true;
    }
    return false;
}

/* Keeps the words that the profile has or, without a profile, those that name no vendor. Only
 * dropping words lets a user still choose a platform such as PoCL by its name. */
static void show_words(struct cltape_buffer *shown, const struct cltape_portable_profile *profile,
                       const char *text)
{
    for (size_t length; *text; text += length) {
        size_t letters = strcspn(text, " ");
        length = letters + strspn(text + letters, " ");
        if (profile ? cltape_profile_has(profile, text, letters) : !is_vendor_word(text, letters))
            cltape_buffer_append(shown, text, length);
    }
    show_text(shown, "");
}

static void show_platform_name(struct cltape_buffer *shown, const char *name)
{
    show_words(shown, NULL, name);
    if (shown->size == 1) {
        shown->size = 0;
        show_text(shown, "OpenCL");
    }
}

/* The text is "OpenCL 3.0 ..." or "OpenCL C 3.0 ...". */
static void show_version(struct cltape_buffer *shown, const char *text, cl_version most)
{
    size_t before = strcspn(text, "0123456789");
    cl_version version = cltape_version_in_common(cltape_version_parse(text), most);
    char number[32];
    snprintf(number, sizeof number, "%u.%u", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
    cltape_buffer_append(shown, text, before);
    cltape_buffer_append(shown, number, text[before] ? strlen(number) : 0);
    show_words(shown, NULL, text + before + strspn(text + before, "0123456789."));
}

/* With a version that it has never seen, a program builds from its sources, and what it then caches
 * is not mistaken for the binaries of an ordinary run. */
static void show_driver_version(struct cltape_buffer *shown,
                                const struct cltape_portable_profile *profile, const char *text)
{
    char tag[32];
    snprintf(tag, sizeof tag, " portable-%08" PRIx32, profile->cache_tag);
    cltape_buffer_append(shown, text, strlen(text));
    /* A call may pass both the stand-in and the layer. */
    show_text(shown, strstr(text, tag) ? "" : tag);
}

static bool has_entry(const struct cltape_portable_profile *profile, cl_uint query,
                      const cl_name_version *entry)
{
    if (query == CL_DEVICE_OPENCL_C_ALL_VERSIONS)
        return profile->languages & cltape_language_bit(entry->version);
    char il[sizeof entry->name + 32];
    snprintf(il, sizeof il, "%s_%u.%u", entry->name, CL_VERSION_MAJOR(entry->version),
             CL_VERSION_MINOR(entry->version));
    return has(profile, query == CL_DEVICE_ILS_WITH_VERSION ? il : entry->name);
}

static void show_entries(struct cltape_buffer *shown, const struct cltape_portable_profile *profile,
                         cl_uint query, const struct cltape_value *answer)
{
    cl_name_version entry;
    for (size_t i = 0; cltape_answer_entry(answer, i, &entry); i++)
        if (has_entry(profile, query, &entry))
            cltape_buffer_append(shown, &entry, sizeof entry);
}

static uint64_t fit_atomics(const struct cltape_portable_profile *profile, uint64_t capabilities)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(atomic_features); i++)
        if (!has(profile, atomic_features[i].name))
            capabilities &= ~atomic_features[i].bit;
    return capabilities;
}

/* `index` is the number's place in an answer that is an array. */
static uint64_t fit_number(const struct cltape_portable_profile *profile, cl_uint query,
                           size_t index, uint64_t number)
{
    const char *name = name_described(feature_queries, CLTAPE_COUNT_OF(feature_queries), query);
    if (query == CL_DEVICE_VENDOR_ID || (name && !has(profile, name)))
        return 0;
    if (query == CL_DEVICE_NUMERIC_VERSION || query == CL_PLATFORM_NUMERIC_VERSION)
        return cltape_version_in_common((cl_version)number, profile->version);
    if (query == CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES)
        return fit_atomics(profile, number);
    if (query == CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) /* every device has this order for fences */
        return fit_atomics(profile, number) | (number & CL_DEVICE_ATOMIC_ORDER_ACQ_REL);
    if (query == CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
        query = CL_DEVICE_MAX_WORK_GROUP_SIZE;
    for (size_t i = 0; i < CLTAPE_LIMIT_COUNT; i++)
        if (cltape_limits[i].query == query && cltape_limits[i].index == index)
            return cltape_limit_combine(&cltape_limits[i], number, profile->limits[i]);
    return number;
}

static void show_numbers(struct cltape_buffer *shown, const struct cltape_portable_profile *profile,
                         cl_uint query, const struct cltape_value *answer)
{
    for (size_t at = 0; at < answer->count; at += sizeof(uint64_t)) {
        size_t width = cltape_min(answer->count - at, sizeof(uint64_t));
        uint64_t number = fit_number(profile, query, at / sizeof(uint64_t),
                                     cltape_load(answer->bytes + at, width));
        cltape_buffer_append(shown, &number, width);
    }
}

/* The device keeps its name, since users choose it by that, and programs keep their settings for
 * it under that. */
static void show(struct cltape_buffer *shown, const struct cltape_portable_profile *profile,
                 cl_uint query, const struct cltape_value *answer)
{
    switch (query) {
    case CL_PLATFORM_VENDOR:
    case CL_DEVICE_VENDOR:
        show_text(shown, "Generic");
        break;
    case CL_PLATFORM_NAME:
        show_platform_name(shown, answer->text);
        break;
    case CL_PLATFORM_VERSION:
    case CL_DEVICE_VERSION:
        show_version(shown, answer->text, profile->version);
        break;
    case CL_DEVICE_OPENCL_C_VERSION:
        show_version(shown, answer->text, profile->language);
        break;
    case CL_DRIVER_VERSION:
        show_driver_version(shown, profile, answer->text);
        break;
    case CL_PLATFORM_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS:
    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS:
        show_words(shown, profile, answer->text);
        break;
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
    case CL_DEVICE_OPENCL_C_FEATURES:
        show_entries(shown, profile, query, answer);
        break;
    default:
        if (cltape_info_type(query).is_text)
            show_text(shown, answer->text);
        else
            show_numbers(shown, profile, query, answer);
    }
}

/* Gives an answer to the program as a driver does. */
static cl_int deliver(const struct cltape_buffer *shown, size_t room, void *value, size_t *size)
{
    if (shown->failed)
        return CL_OUT_OF_HOST_MEMORY;
    if (value && room < shown->size)
        return CL_INVALID_VALUE;
    if (value && shown->size)
        memcpy(value, shown->data, shown->size);
    if (size)
        *size = shown->size;
    return CL_SUCCESS;
}

#define WORD(name) words[CLTAPE_POSITION(function, name)]

static uint64_t answer_about_device(const struct cltape_portable_profile *profile,
                                    const struct cltape_function *function,
                                    cltape_entry_point target, uint64_t *words)
{
    cl_uint query = (cl_uint)WORD(param_name);
    struct cltape_arena arena = {0};
    struct cltape_buffer shown = {0};
    struct cltape_value answer = cltape_info_ask(&arena, target, cltape_pointer(words[0]), query);
    uint64_t status;
    if (answer.type == CLTAPE_VALUE_BYTES) {
        show(&shown, profile, query, &answer);
        status =
            (uint64_t)deliver(&shown, WORD(param_value_size), cltape_pointer(WORD(param_value)),
                              cltape_pointer(WORD(param_value_size_ret)));
    } else {
        status = function->invoke(target, words);
    }
    cltape_buffer_release(&shown);
    cltape_arena_release(&arena);
    return status;
}

static uint64_t answer_about_kernel(const struct cltape_portable_profile *profile,
                                    const struct cltape_function *function,
                                    cltape_entry_point target, uint64_t *words)
{
    uint64_t status = function->invoke(target, words);
    void *value = cltape_pointer(WORD(param_value));
    bool is_group_size = WORD(param_name) == CL_KERNEL_WORK_GROUP_SIZE ||
                         WORD(param_name) == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
    if ((cl_int)status == CL_SUCCESS && is_group_size && value &&
        WORD(param_value_size) >= sizeof(size_t)) {
        size_t items = fit_number(profile, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0,
                                  cltape_load(value, sizeof(size_t)));
        memcpy(value, &items, sizeof items);
    }
    return status;
}

/* These are the colour formats that OpenCL 2 requires of every device. */
static bool is_common_format(cl_image_format format)
{
    cl_channel_order order = format.image_channel_order;
    cl_channel_type type = format.image_channel_data_type;
    bool is_plain_type = (type >= CL_SNORM_INT8 && type <= CL_UNORM_INT16) ||
                         (type >= CL_SIGNED_INT8 && type <= CL_FLOAT);
    return order == CL_BGRA
               ? type == CL_UNORM_INT8
               : is_plain_type && (order == CL_R || order == CL_RG || order == CL_RGBA);
}

static uint64_t list_formats(const struct cltape_function *function, cltape_entry_point target,
                             uint64_t *words)
{
    __typeof__(clGetSupportedImageFormats) *list = (__typeof__(list))target;
    cl_image_format all[1024], *wanted = cltape_pointer(WORD(image_formats));
    cl_uint count = 0, shown = 0, *wanted_count = cltape_pointer(WORD(num_image_formats));
    if ((wanted && !WORD(num_entries)) ||
        list(cltape_pointer(WORD(context)), WORD(flags), (cl_mem_object_type)WORD(image_type),
             CLTAPE_COUNT_OF(all), all, &count) != CL_SUCCESS)
        return function->invoke(target, words);
    for (size_t i = 0; i < cltape_min(count, CLTAPE_COUNT_OF(all)); i++)
        if (is_common_format(all[i]) && shown++ < WORD(num_entries) && wanted)
            wanted[shown - 1] = all[i];
    if (wanted_count)
        *wanted_count = shown;
    return CL_SUCCESS;
}

uint64_t cltape_portable_call(const struct cltape_portable_profile *profile,
                              const struct cltape_function *function, cltape_entry_point target,
                              uint64_t *words)
{
    if (cltape_portable_refuses(profile, function, words))
        return (uint64_t)CL_INVALID_VALUE;
    if (asks_about_device(function))
        return answer_about_device(profile, function, target, words);
    if (function->id == CLTAPE_ID_clGetKernelWorkGroupInfo)
        return answer_about_kernel(profile, function, target, words);
    if (function->id == CLTAPE_ID_clGetSupportedImageFormats)
        return list_formats(function, target, words);
    return function->invoke(target, words);
}
