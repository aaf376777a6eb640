#include "replayer/adapt/dialects.h"

#include "replayer/adapt/abilities.h"
#include "replayer/outline/code.h"

#include <string.h>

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
    {"__opencl_c_read_write_images", "\\b(__)?read_write\\b"},
    {"__opencl_c_atomic_order_seq_cst", "\\bmemory_order_|\\batomic_"},
    {"__opencl_c_atomic_scope_device", "\\bmemory_scope_|\\batomic_"},
};

static bool shows(const char *errors, const char *pattern)
{
    return g_regex_match_simple(pattern, errors, G_REGEX_RAW, 0);
}

/* Warnings name missing extensions too, in builds that fail for other reasons. */
static char *errors_in(const char *log)
{
    g_autoptr(GRegex) others = g_regex_new("^(?!.*(?i:error|undefined|cannot find)).*$",
                                           G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(others, log, -1, 0, "", 0, NULL);
}

static char *first_lost(const struct cltape_pairing *pairing, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cltape_has_lost(pairing, names[i]))
            return g_strdup(names[i]);
    return NULL;
}

static char *explain_by_version(const struct cltape_pairing *pairing,
                                const struct cltape_recorded_program *program)
{
    const char *option =
        program && program->options ? g_strrstr(program->options, "-cl-std=CL") : NULL;
    cl_version version = option ? cltape_version_parse(option) : 0;
    cl_version listed = cltape_ability_language(&pairing->abilities);
    /* OpenCL C 3.0 makes most of 2.0 optional. */
    bool lacks_2_0 = CL_VERSION_MAJOR(version) == 2 && CL_VERSION_MAJOR(listed) == 3 &&
                     !pairing->is_identical &&
                     cltape_lacks_extension(pairing, "__opencl_c_generic_address_space");
    if (!lacks_2_0 && !cltape_lacks_language(pairing, version))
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
    return explain_by_version(pairing, program);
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
    g_autofree char *version = explain_by_version(pairing, program);
    return lost || version ||
           (!cltape_is_same_vendor(pairing) && cltape_code_contains(program, VENDORS_OWN));
}

/* A condition around nothing but a pragma is the usual way to enable an extension. */
char *cltape_dialect_doubt(const struct cltape_pairing *pairing,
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
