#include "replayer/plan/abilities.h"

#include <string.h>

#define V(major, minor) CL_MAKE_VERSION(major, minor, 0)

static const struct feature_query {
    const char *name;
    cl_version since;
    cl_device_info field;
    uint64_t bits;
} features[CLTAPE_FEATURE_COUNT] = {
    [CLTAPE_FEATURE_IMAGES] = {"images", 0, CL_DEVICE_IMAGE_SUPPORT, UINT64_MAX},
    [CLTAPE_FEATURE_PIPES] = {"pipes", V(2, 0), CL_DEVICE_PIPE_MAX_PACKET_SIZE, UINT64_MAX},
    [CLTAPE_FEATURE_COARSE_SVM] = {"shared virtual memory (SVM)", V(2, 0),
                                   CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
    [CLTAPE_FEATURE_FINE_SVM] = {"fine-grained SVM", V(2, 0), CL_DEVICE_SVM_CAPABILITIES,
                                 CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
    [CLTAPE_FEATURE_SVM_ATOMICS] = {"SVM atomics", V(2, 0), CL_DEVICE_SVM_CAPABILITIES,
                                    CL_DEVICE_SVM_ATOMICS},
    [CLTAPE_FEATURE_DEVICE_QUEUES] = {"device-side queues", V(2, 0), CL_DEVICE_MAX_ON_DEVICE_QUEUES,
                                      UINT64_MAX},
    [CLTAPE_FEATURE_OUT_OF_ORDER] = {"out-of-order queues", 0, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
                                     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    [CLTAPE_FEATURE_UNEVEN_GROUPS] = {"non-uniform work-groups", V(2, 0),
                                      CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, UINT64_MAX},
    [CLTAPE_FEATURE_LINKER] = {"a linker", V(1, 2), CL_DEVICE_LINKER_AVAILABLE, UINT64_MAX},
};

static const struct cltape_value *recorded(const struct cltape_pairing *pairing)
{
    return pairing->device_info ? pairing->device_info : &cltape_null;
}

/* `has(info, ...)` says whether a device advertises something. */
#define LACKS(pairing, has, ...)                 \
    (!has(&(pairing)->abilities, __VA_ARGS__) && \
     (!(pairing)->is_identical || has(recorded(pairing), __VA_ARGS__)))

static cl_version version_of(const struct cltape_value *info)
{
    return cltape_version_parse(cltape_info_text(info, CL_DEVICE_VERSION));
}

static bool has_version(const struct cltape_value *info, cl_version version)
{
    return version_of(info) >= version;
}

static bool has_extension(const struct cltape_value *info, const char *name)
{
    if (g_str_has_prefix(name, "__opencl_c_"))
        return cltape_info_named_version(info, CL_DEVICE_OPENCL_C_FEATURES, name);
    return cltape_info_lists(info, CL_DEVICE_EXTENSIONS, name);
}

cl_version cltape_ability_language(const struct cltape_value *info)
{
    cl_version listed =
        cltape_info_named_version(info, CL_DEVICE_OPENCL_C_ALL_VERSIONS, "OpenCL C");
    cl_version named = cltape_version_parse(cltape_info_text(info, CL_DEVICE_OPENCL_C_VERSION));
    return MIN(MAX(listed, named), version_of(info));
}

/* OpenCL 3.0 lets a device leave out OpenCL C 2.0, so it lists each version that it has. */
static bool has_language(const struct cltape_value *info, cl_version version)
{
    const struct cltape_value *list = cltape_value_lookup(info, CL_DEVICE_OPENCL_C_ALL_VERSIONS);
    size_t count = list->type == CLTAPE_VALUE_BYTES ? list->count / sizeof(cl_name_version) : 0;
    bool is_listed = !count || version < V(2, 0);
    for (size_t i = 0; i < count; i++) {
        cl_name_version entry;
        memcpy(&entry, list->bytes + i * sizeof entry, sizeof entry);
        is_listed |= V(CL_VERSION_MAJOR(entry.version), CL_VERSION_MINOR(entry.version)) == version;
    }
    return is_listed && cltape_ability_language(info) >= version;
}

static bool has_feature(const struct cltape_value *info, enum cltape_feature which)
{
    const struct feature_query *feature = &features[which];
    if (!has_version(info, feature->since))
        return false;
    /* OpenCL 2 requires non-uniform work-groups, so it has no query for them. */
    return (which == CLTAPE_FEATURE_UNEVEN_GROUPS && !has_version(info, V(3, 0))) ||
           cltape_info_number(info, feature->field) & feature->bits;
}

uint64_t cltape_ability_limit(const struct cltape_value *info, cl_device_info limit, size_t index)
{
    return limit == CL_DEVICE_MAX_WORK_ITEM_SIZES ? cltape_info_size_at(info, limit, index)
                                                  : cltape_info_number(info, limit);
}

/* If the driver reports no limit, the call itself will show whether there is one. */
static bool has_amount(const struct cltape_value *info, cl_device_info limit, size_t index,
                       uint64_t amount)
{
    uint64_t most = cltape_ability_limit(info, limit, index);
    return !most || amount <= most;
}

static bool has_alignment(const struct cltape_value *info, uint64_t offset)
{
    return offset % MAX(cltape_info_number(info, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT, 1) == 0;
}

bool cltape_lacks_extension(const struct cltape_pairing *pairing, const char *extension)
{
    return LACKS(pairing, has_extension, extension);
}

bool cltape_lacks_version(const struct cltape_pairing *pairing, cl_version version)
{
    return LACKS(pairing, has_version, version);
}

bool cltape_lacks_language(const struct cltape_pairing *pairing, cl_version version)
{
    return LACKS(pairing, has_language, version);
}

bool cltape_lacks_feature(const struct cltape_pairing *pairing, enum cltape_feature feature)
{
    return LACKS(pairing, has_feature, feature);
}

bool cltape_lacks_amount(const struct cltape_pairing *pairing, cl_device_info limit, size_t index,
                         uint64_t amount)
{
    return LACKS(pairing, has_amount, limit, index, amount);
}

bool cltape_lacks_alignment(const struct cltape_pairing *pairing, uint64_t offset)
{
    return LACKS(pairing, has_alignment, offset);
}

bool cltape_lacks_sub_groups(const struct cltape_pairing *pairing)
{
    return !cltape_info_number(&pairing->abilities, CL_DEVICE_MAX_NUM_SUB_GROUPS) &&
           cltape_lacks_extension(pairing, "cl_khr_subgroups") &&
           cltape_lacks_extension(pairing, "cl_intel_subgroups");
}

bool cltape_has_lost(const struct cltape_pairing *pairing, const char *name)
{
    return has_extension(recorded(pairing), name) && !has_extension(&pairing->abilities, name);
}

uint64_t cltape_lacking_bits(const struct cltape_pairing *pairing, cl_device_info field,
                             uint64_t bits)
{
    bits &= ~cltape_info_number(&pairing->abilities, field);
    return pairing->is_identical ? bits & cltape_info_number(recorded(pairing), field) : bits;
}

struct cltape_pairing cltape_pairing_as_recorded(const struct cltape_pairing *pairing)
{
    struct cltape_pairing own = *pairing;
    own.abilities = *recorded(pairing);
    own.is_identical = false;
    return own;
}

bool cltape_answers_otherwise(const struct cltape_pairing *pairing, cl_device_info query)
{
    const struct cltape_value *then = cltape_value_lookup(recorded(pairing), query),
                              *now = cltape_value_lookup(&pairing->abilities, query);
    return then->type == CLTAPE_VALUE_BYTES && now->type == CLTAPE_VALUE_BYTES &&
           (then->count != now->count || memcmp(then->bytes, now->bytes, now->count) != 0);
}

bool cltape_has_other_features(const struct cltape_pairing *pairing)
{
    static const cl_device_info queries[] = {
        CL_DEVICE_NAME,
        CL_DEVICE_EXTENSIONS,
        CL_DEVICE_EXTENSIONS_WITH_VERSION,
        CL_DEVICE_OPENCL_C_ALL_VERSIONS,
        CL_DEVICE_OPENCL_C_FEATURES,
        CL_DEVICE_IL_VERSION,
        CL_DEVICE_SVM_CAPABILITIES,
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
        CL_DEVICE_IMAGE_SUPPORT,
    };
    bool differs = !cltape_is_same_vendor(pairing) ||
                   version_of(recorded(pairing)) != version_of(&pairing->abilities);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        differs |= cltape_answers_otherwise(pairing, queries[i]);
    return differs;
}

const char *cltape_feature_name(enum cltape_feature feature)
{
    return features[feature].name;
}

cl_device_info cltape_feature_query(enum cltape_feature feature, const struct cltape_value *info,
                                    uint64_t *bits)
{
    *bits = features[feature].bits;
    return feature != CLTAPE_FEATURE_UNEVEN_GROUPS && has_feature(info, feature)
               ? features[feature].field
               : 0;
}
