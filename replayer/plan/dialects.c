#include "replayer/plan/dialects.h"

#include "format/call/build_options.h"
#include "model/programs/build_log.h"
#include "model/programs/code.h"
#include "replayer/plan/abilities.h"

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

/* A condition around nothing but a pragma is the usual way to enable an extension. */
char *cltape_dialect_explain_other_code(const struct cltape_pairing *pairing,
                                        struct cltape_recorded_program *program)
{
    if (pairing->is_identical || !*cltape_program_kernels(program))
        return NULL;
    g_autoptr(GPtrArray) tested = cltape_code_find_all(
        program, "^[ \\t]*#\\s*(?:el)?if.*?\\b" EXTENSION
                 "(?!.*\\s+(?:#\\s*pragma.*\\s+)+#\\s*(?:endif|elif|else\\s+#\\s*error))");
    g_autofree char *lost = first_lost(pairing, (char **)tested->pdata, tested->len);
    return lost ? g_strdup_printf("%s has code that depends on %s, which this device lacks",
                                  cltape_object_label(program->id).text, lost)
                : NULL;
}
