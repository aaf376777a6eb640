/* Builds and launches varied programs. The engine has made them from their varied sources. */
#include "replayer/adapt/steps.h"

#include "model/programs/facts.h"
#include "quirks/builds.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/kernels.h"

/* Macros and files have been dealt with. The options that relax arithmetic are left out because the
 * variations model them, while a compiler would use them to simplify the helpers. */
#define KEPT_OPTIONS                                                                           \
    "^(-cl-(std=CL[0-9.]+|single-precision-constant|denorms-are-zero|uniform-work-group-size|" \
    "fp32-correctly-rounded-divide-sqrt|no-subgroup-ifp)|-create-library|-enable-link-options)$"

/* With this many registers for each work-item, NVIDIA's GPUs can run their largest work-groups. */
#define NVIDIA_REGISTER_LIMIT " -cl-nv-maxrregcount=64"

static const struct cltape_varied_programs *varied_of(const struct cltape_request *request)
{
    return &cltape_host_engine(request->host)->varied;
}

bool cltape_request_is_varied(const struct cltape_request *request)
{
    const struct cltape_object *kernel = request->kernel;
    return cltape_program_is_varied(varied_of(request),
                                    kernel ? kernel->kernel.program : request->program);
}

static char *drop_unless_kept(const void *context, const char *option)
{
    (void)context;
    return g_regex_match_simple(KEPT_OPTIONS, option, G_REGEX_RAW, 0) ? NULL : g_strdup("");
}

void cltape_variation_choose_options(struct cltape_request *request)
{
    const struct cltape_recorded_program *origin =
        cltape_varied_origin(varied_of(request), request->program);
    g_autoptr(GString) options =
        g_string_new(origin ? origin->options : CLTAPE_POINTER(request, options));
    cltape_options_edit(options, drop_unless_kept, NULL);
    cltape_request_set_options(request, options);
}

static void add_options(struct cltape_request *request)
{
    uint32_t variation = cltape_host_engine(request->host)->task->variation;
    g_autoptr(GString) options = g_string_new(CLTAPE_POINTER(request, options));
    if (!(variation & CLTAPE_VARY_SPECIAL_NUMBERS))
        g_string_append(options, " -D" CLTAPE_ONLY_ORDINARY_NUMBERS);
    if (cltape_info_lists(&cltape_request_pairing(request)->abilities, CL_DEVICE_EXTENSIONS,
                          "cl_nv_compiler_options"))
        g_string_append(options, NVIDIA_REGISTER_LIMIT);
    cltape_request_set_options(request, options);
}

void cltape_variation_build(struct cltape_request *request)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    const struct cltape_recorded_program *program = request->program;
    bool is_link = request->function->id == CLTAPE_ID_clLinkProgram;
    if (!is_link)
        add_options(request);
    CLTAPE_WORD(request, pfn_notify) = CLTAPE_WORD(request, user_data) = 0;
    cltape_compilation_build(request);
    request->makes_imitation = true;
    if (request->status == CL_SUCCESS || cltape_request_is_for_fallback(request))
        return;
    cl_program handle = cltape_pointer(is_link ? request->result : CLTAPE_WORD(request, program));
    g_autofree char *error = cltape_builds_first_error(engine, handle);
    cltape_engine_refuse(engine, "this driver gives %s for the varied source of %s%s",
                         cltape_status_label(request->status).text,
                         cltape_object_label(program->id).text, error ? error : "");
}

static uint32_t modes_of(const struct cltape_engine *engine, cl_sampler sampler)
{
    cl_filter_mode filter = 0;
    cl_bool is_normalised = false;
    engine->cl->clGetSamplerInfo(sampler, CL_SAMPLER_FILTER_MODE, sizeof filter, &filter, NULL);
    engine->cl->clGetSamplerInfo(sampler, CL_SAMPLER_NORMALIZED_COORDS, sizeof is_normalised,
                                 &is_normalised, NULL);
    return (filter == CL_FILTER_LINEAR ? CLTAPE_SAMPLER_IS_LINEAR : 0) |
           (is_normalised ? CLTAPE_SAMPLER_IS_NORMALISED : 0);
}

/* A kernel cannot ask a sampler how it filters, so the variation tells it. */
void cltape_variation_set_argument(const struct cltape_request *launch)
{
    struct cltape_engine *engine = cltape_host_engine(launch->host);
    uint32_t variation = engine->task->variation & ((1U << CLTAPE_VARIATION_SAMPLER_SHIFT) - 1);
    const char *const *unset_kernels = (const char *const *)engine->task->unset_kernels;
    if (unset_kernels && !g_strv_contains(unset_kernels, cltape_kernel_name(launch->kernel)))
        variation &= ~(uint32_t)CLTAPE_VARY_UNDEFINED;
    cl_uint index = 0, samplers = 0;
    for (const struct cltape_kernel_arg *parameter;
         (parameter = cltape_parameter_at(launch->kernel, index)); index++)
        if (parameter->object_type == CLTAPE_SAMPLER && samplers < CLTAPE_VARIATION_SAMPLERS)
            variation |= modes_of(engine, cltape_pointer(parameter->word))
                         << (CLTAPE_VARIATION_SAMPLER_SHIFT + CLTAPE_SAMPLER_BITS * samplers++);
    if (engine->cl->clSetKernelArg(CLTAPE_POINTER(launch, kernel), index, sizeof variation,
                                   &variation) != CL_SUCCESS)
        cltape_engine_refuse(engine, "the varied form of kernel %s takes no further argument here",
                             cltape_kernel_name(launch->kernel));
}

void cltape_variation_check_launch(const struct cltape_request *launch)
{
    if (launch->status == CL_INVALID_WORK_GROUP_SIZE || launch->status == CL_OUT_OF_RESOURCES)
        cltape_engine_refuse(cltape_host_engine(launch->host),
                             "the varied form of kernel %s gives %s; it needs more registers than "
                             "the original, which may leave too few for its work-groups",
                             cltape_kernel_name(launch->kernel),
                             cltape_status_label(launch->status).text);
}
