#include "replayer/adapt/fallback_programs.h"

#include "replayer/adapt/adapter.h"
#include "replayer/adapt/local_size.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/plan/abilities.h"
#include "replayer/run/rebuilt_binaries.h"

static struct cltape_fallback_programs *twins_of(struct cltape_engine *engine)
{
    if (engine->adaptation->fallback_programs)
        return engine->adaptation->fallback_programs;
    cl_device_id device = engine->plan->fallback->device_handle;
    struct cltape_fallback_programs *fallback_programs = engine->adaptation->fallback_programs =
        g_new(struct cltape_fallback_programs, 1);
    fallback_programs->context = engine->cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    fallback_programs->queue =
        engine->cl->clCreateCommandQueue(fallback_programs->context, device, 0, NULL);
    fallback_programs->by_handle = g_hash_table_new(NULL, NULL);
    fallback_programs->by_program = g_hash_table_new(NULL, NULL);
    return fallback_programs;
}

static uint64_t twin_of(const struct cltape_request *request, uint64_t program)
{
    return (uintptr_t)g_hash_table_lookup(request->engine->adaptation->fallback_programs->by_handle,
                                          cltape_pointer(program));
}

static uint64_t twins_of_list(const struct cltape_request *request, const uint64_t *programs,
                              size_t count)
{
    uint64_t *fallback_programs = cltape_room(request->arena, count + 1, sizeof *fallback_programs);
    for (size_t i = 0; i < count; i++)
        fallback_programs[i] = twin_of(request, programs[i]);
    return count ? (uintptr_t)fallback_programs : 0;
}

static void redirect(struct cltape_request *twin)
{
    const struct cltape_function *function = twin->function;
    twin->pairing = twin->engine->plan->fallback;
    if (CLTAPE_HAS(function, context))
        CLTAPE_WORD(twin, context) =
            (uintptr_t)twin->engine->adaptation->fallback_programs->context;
    if (CLTAPE_HAS(function, program))
        CLTAPE_WORD(twin, program) = twin_of(twin, CLTAPE_WORD(twin, program));
    if (CLTAPE_HAS(function, device_list)) {
        CLTAPE_WORD(twin, num_devices) = 1;
        CLTAPE_WORD(twin, device_list) = (uintptr_t)&twin->pairing->device_handle;
    }
    if (CLTAPE_HAS(function, pfn_notify))
        CLTAPE_WORD(twin, pfn_notify) = CLTAPE_WORD(twin, user_data) = 0;
    if (CLTAPE_HAS(function, input_headers))
        CLTAPE_WORD(twin, input_headers) = twins_of_list(twin, CLTAPE_POINTER(twin, input_headers),
                                                         CLTAPE_WORD(twin, num_input_headers));
    if (CLTAPE_HAS(function, input_programs))
        CLTAPE_WORD(twin, input_programs) = twins_of_list(
            twin, CLTAPE_POINTER(twin, input_programs), CLTAPE_WORD(twin, num_input_programs));
}

static bool is_wanted(const struct cltape_request *request)
{
    /* Any text may become a header, and a link that starts early has no identity yet. */
    if (CLTAPE_HAS(request->function, strings) || !request->program)
        return true;
    const struct cltape_plan *plan = request->engine->plan;
    for (size_t i = 0; i < plan->pairing_count; i++)
        if (cltape_launches_diversion(&plan->pairings[i], cltape_program_kernels(request->program)))
            return true;
    return false;
}

/* False if the twin is there already, or cannot be had. */
static bool choose_binary(struct cltape_request *twin)
{
    const struct cltape_recorded_program *program = twin->program;
    if (program && !program->is_tied && program->inputs->len) {
        twin->result = (uintptr_t)g_hash_table_lookup(
            twin->engine->adaptation->fallback_programs->by_program, program->inputs->pdata[0]);
        return false;
    }
    const struct cltape_rebuilt_binary *rebuilt =
        program ? cltape_rebuilt_binary_find(twin->pairing, program->id) : NULL;
    if (!rebuilt)
        return twin->pairing->is_identical;
    uint64_t *room = cltape_room(twin->arena, 2, sizeof *room);
    room[0] = (uintptr_t)g_bytes_get_data(rebuilt->binary, &room[1]);
    CLTAPE_WORD(twin, binaries) = (uintptr_t)&room[0];
    CLTAPE_WORD(twin, lengths) = (uintptr_t)&room[1];
    return true;
}

/* The twin of a binary that the trace saw made is that of its origin. */
static bool is_built_already(const struct cltape_request *request)
{
    return request->program && request->program->made_from == CLTAPE_FROM_BINARY &&
           !request->program->is_tied;
}

void cltape_fallback_programs_mirror(const struct cltape_request *request)
{
    struct cltape_fallback_programs *fallback_programs = twins_of(request->engine);
    struct cltape_request twin = *request;
    twin.result = 0;
    redirect(&twin);
    bool is_due = is_wanted(request);
    if (CLTAPE_HAS(twin.function, binaries))
        is_due = is_due && choose_binary(&twin);
    else if (CLTAPE_HAS(twin.function, program))
        is_due = is_due && CLTAPE_WORD(&twin, program) && !is_built_already(request);
    if (is_due)
        cltape_adapter_call(&twin);
    if (CLTAPE_HAS(twin.function, program))
        return;
    g_hash_table_insert(fallback_programs->by_handle, cltape_pointer(request->result),
                        cltape_pointer(twin.result));
    g_hash_table_insert(fallback_programs->by_program, request->program,
                        cltape_pointer(twin.result));
}

cl_program cltape_fallback_programs_find(struct cltape_engine *engine,
                                         const struct cltape_object *kernel)
{
    cl_program original = NULL;
    engine->cl->clGetKernelInfo(kernel->handle, CL_KERNEL_PROGRAM, sizeof original, &original,
                                NULL);
    cl_program twin = g_hash_table_lookup(twins_of(engine)->by_handle, original);
    g_autofree char *failure = twin ? cltape_builds_first_error(engine, twin) : NULL;
    if (!twin)
        cltape_engine_refuse(engine,
                             "the fallback device cannot take the program of kernel %s; for a "
                             "binary, give its source with --programs-from",
                             cltape_kernel_name(kernel));
    else if (failure)
        cltape_engine_refuse(engine, "kernel %s does not build on the fallback device%s",
                             cltape_kernel_name(kernel), failure);
    return failure ? NULL : twin;
}
