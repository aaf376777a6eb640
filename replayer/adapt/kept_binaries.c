/* A measurement replays a trace dozens of times. For a driver that has no kernel cache, its first
 * varied run logs the programs' binaries, and the others load those. Other drivers are asked only
 * for links, which they do not cache, since some answer by compiling every kernel once more. */
#include "replayer/adapt/steps.h"

#include "format/call/build_options.h"
#include "model/programs/facts.h"
#include "replayer/sandbox/kernel_cache.h"

/* A varied program has a second binary, for special numbers. */
static uint64_t key_of(const struct cltape_request *request)
{
    const struct cltape_recorded_program *program = request->program;
    return 2 * cltape_id_serial(program->id) +
           (cltape_request_is_varied(request) &&
            cltape_host_engine(request->host)->task->variation & CLTAPE_VARY_SPECIAL_NUMBERS);
}

/* Intel's runtime aborts on a binary that uses pipes. */
static bool may_be_kept(const struct cltape_request *request)
{
    const struct cltape_engine *engine = cltape_host_engine(request->host);
    const struct cltape_recorded_program *program = request->program;
    return engine->task->is_varied && program && program->builds == 1 &&
           cltape_plan_all_pairings(engine->plan) == 1 &&
           !cltape_needs_have_feature(&engine->plan->prescan->needs, CLTAPE_FEATURE_PIPES);
}

static bool links_executable(const struct cltape_request *request)
{
    const struct cltape_recorded_program *program = request->program;
    return request->function->id == CLTAPE_ID_clLinkProgram &&
           !cltape_build_options_find(program->options, "-create-library");
}

/* A folder that other drivers share says nothing about Intel's CPU runtime, which has no cache. */
static bool has_kernel_cache(const struct cltape_engine *engine)
{
    const struct cltape_value *platform = &engine->plan->pairings[0].device->platform_info;
    return cltape_kernel_cache_is_in_use() &&
           !g_str_equal(cltape_info_text(platform, CL_PLATFORM_NAME), "Intel(R) OpenCL");
}

void cltape_kept_binaries_log(const struct cltape_request *build)
{
    struct cltape_engine *engine = cltape_host_engine(build->host);
    if (!engine->task->logs_binaries || build->status != CL_SUCCESS || !may_be_kept(build))
        return;
    bool is_link = links_executable(build);
    if (!is_link && (build->function->id != CLTAPE_ID_clBuildProgram || has_kernel_cache(engine)))
        return;
    cl_program program = is_link ? cltape_pointer(build->result) : CLTAPE_POINTER(build, program);
    size_t size = 0;
    engine->cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    g_autofree void *binary = g_try_malloc(size);
    if (binary && engine->cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                               NULL) == CL_SUCCESS)
        cltape_engine_log(engine, CLTAPE_LOG_BINARY, key_of(build), binary, size);
}

bool cltape_kept_binaries_load(struct cltape_request *creation)
{
    const struct cltape_engine *engine = cltape_host_engine(creation->host);
    if (!may_be_kept(creation))
        return false;
    bool is_link = links_executable(creation);
    /* Any other module may yet be given specialisation constants. */
    bool is_complete = is_link || CLTAPE_HAS(creation->function, strings) ||
                       (CLTAPE_HAS(creation->function, il) && cltape_request_is_varied(creation));
    GBytes *kept = is_complete ? cltape_log_find(engine->input_logs[CLTAPE_INPUT_BINARIES_LOG],
                                                 CLTAPE_LOG_BINARY, key_of(creation))
                               : NULL;
    if (!kept)
        return false;
    size_t size;
    const unsigned char *binary = g_bytes_get_data(kept, &size);
    creation->result = (uintptr_t)engine->cl->clCreateProgramWithBinary(
        CLTAPE_POINTER(creation, context), 1, &engine->adaptation->host.devices->handle, &size,
        &binary, NULL, &creation->status);
    if (is_link && creation->status == CL_SUCCESS)
        creation->status =
            engine->cl->clBuildProgram(cltape_pointer(creation->result), 0, NULL, NULL, NULL, NULL);
    creation->makes_imitation = true;
    return creation->status == CL_SUCCESS;
}
