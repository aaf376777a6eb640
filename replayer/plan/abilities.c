#include "replayer/plan/abilities.h"

#include "format/call/build_options.h"
#include "model/programs/build_log.h"
#include "model/programs/code.h"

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
    return LACKS(pairing, cltape_info_has_language, version);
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

#define VENDORS_OWN \
    "\\b(__)?asm(__)?\\b|inline assembly|\\b(__builtin_|__nv|amd_|intel_|arm_|qcom_)"
#define EXTENSION "((?:cl|__opencl_c)_\\w++)"

/* What compilers say when an extension is missing, if they do not name it. */
static const struct {
    const char *extension, *sign;
} signs[] = {
    {"cl_khr_fp64", "\\b(convert_|as_)?double[0-9]*\\b"},
    {"cl_khr_fp16", "\\b(convert_|as_)?half[0-9]*\\b|_imageh\\b"},
    {"cl_khr_int64_base_atomics", "\\batom_"},
    {"cl_khr_int64_extended_atomics", "\\batom_"},
    {"cl_khr_3d_image_writes", "\\bimage3d_t\\b"},
    {"cl_khr_depth_images", "_depth_t\\b"},
    {"cl_khr_subgroups", "sub_group_"},
    {"__opencl_c_subgroups", "sub_group_"},
    {"cl_intel_subgroups", "\\bintel_sub_group_"},
    {"__opencl_c_work_group_collective_functions", "\\bwork_group_"},
    {"__opencl_c_generic_address_space", "\\b(__)?generic\\b|\\bto_(global|local|private)\\b"},
    {"__opencl_c_program_scope_global_variables", "program scope variable"},
    {"__opencl_c_pipes", "\\bpipe\\b|_pipe\\b"},
    {"__opencl_c_device_enqueue", "\\b(enqueue_kernel|ndrange_\\w+|queue_t|clk_event_t|blocks)\\b"},
    {"__opencl_c_read_write_images", "\\b(__)?read_write\\b"},
    {"__opencl_c_atomic_order_seq_cst", "\\bmemory_order_|\\batomic_"},
    {"__opencl_c_atomic_scope_device", "\\bmemory_scope_|\\batomic_"},
};

static bool shows(const char *errors, const char *pattern)
{
    return g_regex_match_simple(pattern, errors, G_REGEX_RAW, 0);
}

/* Returns a log's errors alone. Warnings name missing extensions too, in builds that fail for other
 * reasons. */
static char *errors_in(const char *log)
{
    g_autoptr(GPtrArray) errors = cltape_build_log_errors(log);
    GString *messages = g_string_new(NULL);
    for (guint i = 0; i < errors->len; i++)
        g_string_append_printf(messages, "%s\n",
                               ((const struct cltape_build_error *)errors->pdata[i])->message);
    return g_string_free(messages, false);
}

static char *first_lost(const struct cltape_pairing *pairing, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cltape_has_lost(pairing, names[i]))
            return g_strdup(names[i]);
    return NULL;
}

/* Returns the version of OpenCL C that the program asks for if the device lacks it, or 0. A driver
 * that took it without listing it has lost nothing by a new version number. */
static cl_version lacking_language(const struct cltape_pairing *pairing,
                                   const struct cltape_recorded_program *program)
{
    const char *option = program ? cltape_build_options_find(program->options, "-cl-std=CL") : NULL;
    cl_version version = option ? cltape_version_parse(option) : 0;
    return cltape_lacks_language(pairing, version) && cltape_has_other_features(pairing) ? version
                                                                                         : 0;
}

/* OpenCL C 3.0 can replace 2.0, but makes most of its features optional. Without the generic
 * address space, errors take too many forms to be recognised. */
static bool may_need_2_0(const struct cltape_pairing *pairing, const char *errors)
{
    bool may = cltape_lacks_extension(pairing, "__opencl_c_generic_address_space") ||
               shows(errors, "-cl-std|OpenCL C version|__opencl_c_");
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        may |= g_str_has_prefix(signs[i].extension, "__opencl_c_") &&
               cltape_lacks_extension(pairing, signs[i].extension) && shows(errors, signs[i].sign);
    return may;
}

static char *explain_by_version(const struct cltape_pairing *pairing,
                                const struct cltape_recorded_program *program, const char *errors)
{
    cl_version version = lacking_language(pairing, program);
    if (!version ||
        (version < cltape_ability_language(&pairing->abilities) && !may_need_2_0(pairing, errors)))
        return NULL;
    return g_strdup_printf("OpenCL C %u.%u", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
}

char *cltape_dialect_explain(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program, const char *log)
{
    g_autofree char *errors = errors_in(log);
    g_auto(GStrv) words = g_regex_split_simple("\\W+", errors, G_REGEX_RAW, 0);
    char *named = first_lost(pairing, words, g_strv_length(words));
    for (size_t i = 0; !named && i < G_N_ELEMENTS(signs); i++)
        if (cltape_has_lost(pairing, signs[i].extension) && shows(errors, signs[i].sign))
            named = g_strdup(signs[i].extension);
    if (named)
        return named;
    if (!cltape_is_same_vendor(pairing) && shows(errors, VENDORS_OWN))
        return g_strdup("the recorded vendor's own functions or assembly");
    if (!pairing->is_identical &&
        shows(errors, "(?i)too much (shared|local) (data|memory)|local memory.*(exceed|limit)"))
        return g_strdup("the local memory that a kernel needs");
    return explain_by_version(pairing, program, errors);
}

bool cltape_dialect_may_lack(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (cltape_has_lost(pairing, signs[i].extension) &&
            cltape_code_may_mention(program, signs[i].sign))
            return true;
    g_autoptr(GPtrArray) named = cltape_code_find_all(program, "\\b" EXTENSION);
    g_autofree char *lost = first_lost(pairing, (char **)named->pdata, named->len);
    return lost || lacking_language(pairing, program) ||
           (!cltape_is_same_vendor(pairing) && cltape_code_contains(program, VENDORS_OWN));
}
