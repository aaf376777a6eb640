#include "replayer/adapt/twins.h"

#include "replayer/adapt/abilities.h"
#include "replayer/adapt/adapter.h"
#include "replayer/adapt/launches.h"
#include "replayer/operations/builds.h"
#include "replayer/operations/kernels.h"
#include "replayer/substitutes/loans.h"

static struct cltape_twins *twins_of(struct cltape_engine *engine)
{
    if (engine->twins)
        return engine->twins;
    cl_device_id device = engine->setup->fallback->device_handle;
    struct cltape_twins *twins = engine->twins = g_new(struct cltape_twins, 1);
    twins->context = engine->cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    twins->queue = engine->cl->clCreateCommandQueue(twins->context, device, 0, NULL);
    twins->by_handle = g_hash_table_new(NULL, NULL);
    twins->by_program = g_hash_table_new(NULL, NULL);
    return twins;
}

static uint64_t twin_of(const struct cltape_request *request, uint64_t program)
{
    return (uintptr_t)g_hash_table_lookup(request->engine->twins->by_handle,
                                          cltape_pointer(program));
}

static uint64_t twins_of_list(const struct cltape_request *request, const uint64_t *programs,
                              size_t count)
{
    uint64_t *twins = cltape_room(request->arena, count + 1, sizeof *twins);
    for (size_t i = 0; i < count; i++)
        twins[i] = twin_of(request, programs[i]);
    return count ? (uintptr_t)twins : 0;
}

static void redirect(struct cltape_request *twin)
{
    const struct cltape_function *function = twin->function;
    twin->pairing = twin->engine->setup->fallback;
    if (CLTAPE_HAS(function, context))
        CLTAPE_WORD(twin, context) = (uintptr_t)twin->engine->twins->context;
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
    const struct cltape_playback *setup = request->engine->setup;
    for (size_t i = 0; i < setup->pairing_count; i++)
        if (cltape_launches_diversion(&setup->pairings[i],
                                      cltape_program_kernels(request->program)))
            return true;
    return false;
}

/* False if the twin is there already, or cannot be had. */
static bool choose_binary(struct cltape_request *twin)
{
    const struct cltape_recorded_program *program = twin->program;
    if (program && !program->is_tied && program->inputs->len) {
        twin->result = (uintptr_t)g_hash_table_lookup(twin->engine->twins->by_program,
                                                      program->inputs->pdata[0]);
        return false;
    }
    const struct cltape_loan *loan = program ? cltape_loan_find(twin->pairing, program->id) : NULL;
    if (!loan)
        return twin->pairing->is_identical;
    uint64_t *room = cltape_room(twin->arena, 2, sizeof *room);
    room[0] = (uintptr_t)g_bytes_get_data(loan->binary, &room[1]);
    CLTAPE_WORD(twin, binaries) = (uintptr_t)&room[0];
    CLTAPE_WORD(twin, lengths) = (uintptr_t)&room[1];
    return true;
}

/* The twin of a binary that the trace saw made is that of its origin. */
static bool is_built_already(const struct cltape_request *request)
{
    return request->program && request->program->material == CLTAPE_FROM_BINARY &&
           !request->program->is_tied;
}

void cltape_twins_mirror(const struct cltape_request *request)
{
    struct cltape_twins *twins = twins_of(request->engine);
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
    g_hash_table_insert(twins->by_handle, cltape_pointer(request->result),
                        cltape_pointer(twin.result));
    g_hash_table_insert(twins->by_program, request->program, cltape_pointer(twin.result));
}

cl_program cltape_twins_program_of(struct cltape_engine *engine, const struct cltape_object *kernel)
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
