/* Fits builds to this device's compiler, and adds what the user asks for. */
#include "replayer/adapt/steps.h"

#include "quirks/builds.h"
#include "quirks/routes.h"
#include "replayer/plan/abilities.h"
#include "replayer/plan/replacements.h"

#include <string.h>

/* The options that belong to one vendor's compiler. -Werror counts, since warnings differ. */
#define VENDOR_OPTIONS                                                                             \
    "^(-cl-(nv|intel|amd|arm|qcom|img|poly)[-_]|-(cl-)?ze-|-qcom-|-nv-|-O[0-5s]$|"                 \
    "-f(no-)?bin-|-save-temps|-legacy$|-W[fbh],|-Werror$|-m(no-)?(cumode|wavefrontsize)|-mllvm$|-" \
    "Xclang$)"

/* Returns the option for the newest OpenCL C of this device, or NULL to keep this option. */
static char *replace_language(const void *context, const char *option)
{
    const struct cltape_request *request = context;
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    cl_version newest = cltape_ability_language(&pairing->abilities);
    if (!newest || !g_str_has_prefix(option, "-cl-std=CL") || strchr(option, '+') ||
        !cltape_lacks_language(pairing, cltape_version_parse(option)))
        return NULL;
    char *other =
        g_strdup_printf("-cl-std=CL%u.%u", CL_VERSION_MAJOR(newest), CL_VERSION_MINOR(newest));
    if (!cltape_engine_adapt(cltape_host_engine(request->host), "build option %s becomes %s",
                             option, other))
        g_clear_pointer(&other, g_free);
    return other;
}

/* An option that a blessing added was meant for the compiler that it was made on. */
static bool is_for_this_vendor(const struct cltape_request *request, const char *option)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    const GString *added = cltape_host_engine(request->host)->plan->prescan->changes.options;
    g_autoptr(GPtrArray) words = cltape_options_split(added ? added->str : "");
    if (!pairing->reference_platform_info ||
        !g_ptr_array_find_with_equal_func(words, option, g_str_equal, NULL))
        return cltape_is_same_vendor(pairing);
    return cltape_platforms_share_vendor(pairing->reference_platform_info,
                                         &pairing->device->platform_info);
}

static bool is_foreign(const struct cltape_request *request, const char *option)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    g_autofree char *name = g_strndup(option, strcspn(option, " \t\n"));
    if (strcmp(name, "-cl-fp32-correctly-rounded-divide-sqrt") == 0)
        return cltape_lacking_bits(pairing, CL_DEVICE_SINGLE_FP_CONFIG,
                                   CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    if (strcmp(name, "-cl-uniform-work-group-size") == 0 ||
        strcmp(name, "-cl-no-subgroup-ifp") == 0)
        return cltape_lacks_version(pairing, CL_MAKE_VERSION(2, 0, 0));
    return g_regex_match_simple(VENDOR_OPTIONS, name, G_REGEX_RAW, 0) &&
           !is_for_this_vendor(request, option);
}

static char *fit_option(const void *context, const char *option)
{
    const struct cltape_request *request = context;
    if (is_foreign(request, option) && cltape_engine_adapt(cltape_host_engine(request->host),
                                                           "build option %s is dropped", option))
        return g_strdup("");
    bool is_too_new = cltape_version_parse(option) >
                      cltape_ability_language(&cltape_request_pairing(request)->abilities);
    return is_too_new ? replace_language(request, option) : NULL;
}

static bool edit_options(struct cltape_request *request, cltape_option_editor editor)
{
    g_autoptr(GString) options = g_string_new(CLTAPE_POINTER(request, options));
    bool has_changed = cltape_options_edit(options, editor, request);
    if (has_changed)
        cltape_request_set_options(request, options);
    return has_changed;
}

void cltape_compilation_fit_options(struct cltape_request *request)
{
    edit_options(request, fit_option);
}

/* Tolerance goes by parameter types, which many drivers tell only if asked to beforehand. */
static bool wants_parameter_types(const struct cltape_request *request)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    const struct cltape_recorded_program *program = request->program;
    return !pairing->is_identical && request->function->id != CLTAPE_ID_clLinkProgram && program &&
           program->made_from == CLTAPE_FROM_TEXT && program->has_undescribed_kernels &&
           !engine->options->tolerance.is_exact && !engine->options->is_strict &&
           !cltape_lacks_version(pairing, CL_MAKE_VERSION(1, 2, 0));
}

void cltape_mark_program_altered(const struct cltape_request *request)
{
    const struct cltape_recorded_program *program = request->program;
    struct cltape_engine *engine = cltape_host_engine(request->host);
    if (!cltape_request_is_for_fallback(request))
        cltape_object_declare(engine, program->id)->program.is_altered = true;
}

/* The user's options come last, so that they win and nothing changes them. */
static void add_users_options(const struct cltape_request *request, GString *options)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    const struct cltape_recorded_program *program = request->program;
    if (!engine->options->build_options || !program || cltape_request_is_varied(request) ||
        request->function->id == CLTAPE_ID_clLinkProgram)
        return;
    if (program->made_from == CLTAPE_FROM_BINARY &&
        !cltape_replacement_find(engine->plan, program->id)) {
        if (program->is_tied &&
            !cltape_rebuilt_binary_find(cltape_request_pairing(request), program->id))
            cltape_remarks_add(&engine->findings->notes,
                               "--build-options does not reach programs that come from binaries; "
                               "give their sources with --programs-from");
        return;
    }
    g_string_append_printf(options, " %s", engine->options->build_options);
    cltape_mark_program_altered(request);
    g_autofree char *text =
        g_strconcat("build options are added: ", engine->options->build_options, NULL);
    cltape_remarks_count(&engine->findings->adaptations, engine->site, text, 1);
}

void cltape_compilation_build(struct cltape_request *request)
{
    g_autoptr(GString) options = g_string_new(CLTAPE_POINTER(request, options));
    size_t length = options->len;
    add_users_options(request, options);
    if (wants_parameter_types(request))
        g_string_append(options, " -cl-kernel-arg-info");
    if (options->len != length)
        cltape_request_set_options(request, options);
    cltape_route_follow(request);
    bool is_refused = request->status == CL_BUILD_PROGRAM_FAILURE ||
                      request->status == CL_COMPILE_PROGRAM_FAILURE ||
                      request->status == CL_INVALID_BUILD_OPTIONS ||
                      request->status == CL_INVALID_COMPILER_OPTIONS;
    /* Some drivers take OpenCL C 2.0 without listing it, and offer more with it than with 3.0. So a
     * version that the device does not list is replaced only once a build has failed with it. */
    const struct cltape_recorded_program *program = request->program;
    if (is_refused && program && program->options && edit_options(request, replace_language))
        cltape_route_follow(request);
}

/* Returns false if there is no binary that this device can load. */
static bool choose_binary(struct cltape_request *request)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    const struct cltape_recorded_program *program = request->program;
    const struct cltape_rebuilt_binary *rebuilt =
        program ? cltape_rebuilt_binary_find(pairing, program->id) : NULL;
    if (!rebuilt)
        return pairing->is_identical;
    size_t *length = cltape_arena_zeroed(request->arena, 1, sizeof *length);
    const void **binary = cltape_arena_zeroed(request->arena, 1, sizeof *binary);
    *binary = g_bytes_get_data(rebuilt->binary, length);
    CLTAPE_WORD(request, binaries) = (uintptr_t)binary;
    CLTAPE_WORD(request, lengths) = (uintptr_t)length;
    return true;
}

void cltape_compilation_create_program(struct cltape_request *request)
{
    if (cltape_request_is_for_fallback(request) && CLTAPE_HAS(request->function, binaries) &&
        !choose_binary(request))
        request->status = CL_INVALID_BINARY;
    else
        cltape_route_follow(request);
}
