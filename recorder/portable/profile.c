#include "recorder/portable/profile.h"

#include <stdio.h>
#include <string.h>

#define V(major, minor) CL_MAKE_VERSION(major, minor, 0)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define MAXIMUM(query, common)                             \
    {                                                      \
        CL_DEVICE_##query, CLTAPE_LIMIT_MAXIMUM, common, 0 \
    }
#define BITS(query, common)                             \
    {                                                   \
        CL_DEVICE_##query, CLTAPE_LIMIT_BITS, common, 0 \
    }

/* The common values are the least of PoCL, Intel's CPU runtime, rusticl and NVIDIA, or less where
 * small GPUs have less. */
// clang-format off
const struct cltape_limit cltape_limits[] = {
    MAXIMUM(MAX_WORK_GROUP_SIZE, 256),
    {CL_DEVICE_MAX_WORK_ITEM_SIZES, CLTAPE_LIMIT_MAXIMUM, 256, 0},
    {CL_DEVICE_MAX_WORK_ITEM_SIZES, CLTAPE_LIMIT_MAXIMUM, 256, 1},
    {CL_DEVICE_MAX_WORK_ITEM_SIZES, CLTAPE_LIMIT_MAXIMUM, 64, 2},
    MAXIMUM(NON_UNIFORM_WORK_GROUP_SUPPORT, CL_FALSE),
    MAXIMUM(MAX_NUM_SUB_GROUPS, 0),

    MAXIMUM(GLOBAL_MEM_SIZE, 2048 * MIB),
    MAXIMUM(MAX_MEM_ALLOC_SIZE, 1024 * MIB),
    MAXIMUM(LOCAL_MEM_SIZE, 32 * KIB),
    MAXIMUM(MAX_CONSTANT_BUFFER_SIZE, 64 * KIB),
    MAXIMUM(MAX_CONSTANT_ARGS, 8),
    MAXIMUM(MAX_PARAMETER_SIZE, KIB),
    MAXIMUM(PRINTF_BUFFER_SIZE, MIB),
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, CLTAPE_LIMIT_ALIGNMENT, 4096 /* bits */, 0},

    MAXIMUM(IMAGE_SUPPORT, CL_TRUE),
    MAXIMUM(IMAGE2D_MAX_WIDTH, 16384),
    MAXIMUM(IMAGE2D_MAX_HEIGHT, 16384),
    MAXIMUM(IMAGE3D_MAX_WIDTH, 2048),
    MAXIMUM(IMAGE3D_MAX_HEIGHT, 2048),
    MAXIMUM(IMAGE3D_MAX_DEPTH, 2048),
    MAXIMUM(IMAGE_MAX_BUFFER_SIZE, 128 * MIB),
    MAXIMUM(IMAGE_MAX_ARRAY_SIZE, 2048),
    MAXIMUM(MAX_READ_IMAGE_ARGS, 128),
    MAXIMUM(MAX_WRITE_IMAGE_ARGS, 16),
    MAXIMUM(MAX_SAMPLERS, 16),
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CLTAPE_LIMIT_ALIGNMENT, 0, 0},

    BITS(SINGLE_FP_CONFIG, CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST),
    BITS(DOUBLE_FP_CONFIG, 0),
    BITS(QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_PROFILING_ENABLE),
    BITS(SVM_CAPABILITIES, 0),
    BITS(EXECUTION_CAPABILITIES, CL_EXEC_KERNEL), /* a trace cannot hold a native kernel */
};
// clang-format on

/* rusticl lacks doubles and 64-bit atomics, and NVIDIA lacks halves. */
static const char common_names[] =
    " cl_khr_byte_addressable_store cl_khr_3d_image_writes"
    " cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics"
    " cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics"
    " __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes ";

/* A replay needs none of these: it imitates objects that are shared with a graphics API. */
static const char harmless_names[] =
    " cl_khr_icd cl_khr_gl_sharing cl_khr_d3d10_sharing cl_khr_d3d11_sharing"
    " cl_khr_dx9_media_sharing cl_khr_egl_image ";

static bool lists(const char *names, const char *name, size_t length)
{
    for (const char *space = names; length && (space = strchr(space, ' ')); space++)
        if (strncmp(space + 1, name, length) == 0 && space[length + 1] == ' ')
            return true;
    return false;
}

bool cltape_profile_has(const struct cltape_portable_profile *profile, const char *name,
                        size_t length)
{
    return lists(profile->names, name, length) || lists(harmless_names, name, length);
}

uint64_t cltape_limit_combine(const struct cltape_limit *limit, uint64_t first, uint64_t second)
{
    if (limit->kind == CLTAPE_LIMIT_BITS)
        return first & second;
    return (limit->kind == CLTAPE_LIMIT_MAXIMUM ? cltape_min : cltape_max)(first, second);
}

/* Version 3 made optional what version 2 requires, so those two have only 1.2 in common. */
cl_version cltape_version_in_common(cl_version first, cl_version second)
{
    cl_version older = first < second ? first : second;
    bool is_only_one_2 = (CL_VERSION_MAJOR(first) == 2) != (CL_VERSION_MAJOR(second) == 2);
    return is_only_one_2 && older > V(1, 2) ? V(1, 2) : older;
}

static cl_version version_in(const struct cltape_value *device, cl_device_info query)
{
    return cltape_version_parse(cltape_info_text(device, query));
}

static uint64_t languages_of(const struct cltape_value *device)
{
    static const cl_version versions[] = {V(1, 0), V(1, 1), V(1, 2), V(2, 0), V(3, 0), V(3, 1)};
    uint64_t languages = 0;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(versions); i++)
        if (cltape_info_has_language(device, versions[i]))
            languages |= cltape_language_bit(versions[i]);
    return languages;
}

static void add_name_if_all_have(struct cltape_portable_profile *profile,
                                 const struct cltape_value *devices, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!cltape_info_lists(&devices[i], CL_DEVICE_EXTENSIONS, name) &&
            !cltape_info_lists(&devices[i], CL_DEVICE_IL_VERSION, name) &&
            !cltape_info_named_version(&devices[i], CL_DEVICE_OPENCL_C_FEATURES, name))
            return;
    size_t used = strlen(profile->names);
    snprintf(profile->names + used, sizeof profile->names - used, "%s ", name);
}

static void take_names(struct cltape_portable_profile *profile, const struct cltape_value *devices,
                       size_t count)
{
    static const cl_device_info texts[] = {CL_DEVICE_EXTENSIONS, CL_DEVICE_IL_VERSION};
    char name[2 * CL_NAME_VERSION_MAX_NAME_SIZE];
    snprintf(profile->names, sizeof profile->names, " ");
    for (size_t i = 0; i < CLTAPE_COUNT_OF(texts); i++) {
        const char *at = cltape_info_text(devices, texts[i]);
        for (size_t length; (length = strcspn(at += strspn(at, " "), " ")); at += length) {
            snprintf(name, sizeof name, "%.*s", (int)length, at);
            add_name_if_all_have(profile, devices, count, name);
        }
    }
    const struct cltape_value *features = cltape_value_lookup(devices, CL_DEVICE_OPENCL_C_FEATURES);
    cl_name_version feature;
    for (size_t i = 0; cltape_answer_entry(features, i, &feature); i++)
        add_name_if_all_have(profile, devices, count, feature.name);
}

/* A limit that a device's info does not hold counts as the common one. */
static uint64_t limit_of(const struct cltape_value *device, const struct cltape_limit *limit)
{
    if (cltape_value_lookup(device, limit->query)->type != CLTAPE_VALUE_BYTES)
        return limit->common;
    return limit->query == CL_DEVICE_MAX_WORK_ITEM_SIZES
               ? cltape_info_size_at(device, limit->query, limit->index)
               : cltape_info_number(device, limit->query);
}

static void add_device(struct cltape_portable_profile *profile, const struct cltape_value *device,
                       bool is_first)
{
    for (size_t i = 0; i < CLTAPE_LIMIT_COUNT; i++) {
        uint64_t own = limit_of(device, &cltape_limits[i]);
        profile->limits[i] =
            is_first ? own : cltape_limit_combine(&cltape_limits[i], profile->limits[i], own);
    }
    cl_version version = version_in(device, CL_DEVICE_VERSION),
               language = version_in(device, CL_DEVICE_OPENCL_C_VERSION);
    profile->version = cltape_version_in_common(version, is_first ? version : profile->version);
    profile->language = cltape_version_in_common(language, is_first ? language : profile->language);
    profile->languages = languages_of(device) & (is_first ? UINT64_MAX : profile->languages);
    size_t used = strlen(profile->title);
    snprintf(profile->title + used, sizeof profile->title - used, "%s%s", is_first ? "" : ", ",
             cltape_info_text(device, CL_DEVICE_NAME));
}

static void take_common(struct cltape_portable_profile *profile)
{
    for (size_t i = 0; i < CLTAPE_LIMIT_COUNT; i++)
        profile->limits[i] = cltape_limits[i].common;
    profile->version = V(3, 0);
    profile->language = V(1, 2);
    profile->languages = cltape_language_bit(V(1, 0)) | cltape_language_bit(V(1, 1)) |
                         cltape_language_bit(V(1, 2)) | cltape_language_bit(V(3, 0));
    snprintf(profile->names, sizeof profile->names, "%s", common_names);
    snprintf(profile->title, sizeof profile->title, "common drivers");
    profile->is_common = true;
}

void cltape_profile_init(struct cltape_portable_profile *profile,
                         const struct cltape_value *devices, size_t count)
{
    memset(profile, 0, sizeof *profile);
    for (size_t i = 0; i < count; i++)
        add_device(profile, &devices[i], i == 0);
    if (count)
        take_names(profile, devices, count);
    else
        take_common(profile);
}
