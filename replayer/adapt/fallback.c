#include "replayer/adapt/fallback.h"

#include "replayer/adapt/fallback_programs.h"
#include "replayer/adapt/local_size.h"
#include "replayer/adapt/older_calls.h"
#include "replayer/adapt/routes.h"
#include "replayer/engine/operations/events.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/mems.h"
#include "replayer/engine/operations/parameters.h"
#include "replayer/engine/operations/queues.h"

#include <math.h>
#include <string.h>

/* How long a launch's turn is awaited while some command waits for a user event. */
static const double gated_seconds = 5;

/* A mem object or an allocation, and its copy on the fallback device. */
struct cargo {
    struct cltape_memory_ref original;
    size_t offset; /* of a pointer into an allocation; the copy begins there */
    uint8_t *before;
    struct cltape_object copy;
};

struct voyage {
    struct cltape_engine *engine;
    cl_kernel kernel;
    GArray *cargoes;
    GPtrArray *samplers;
};

static bool await_turn(struct cltape_request *request)
{
    struct cltape_engine *engine = request->engine;
    cl_event turn = NULL;
    struct cltape_request marker =
        cltape_request_as(request, CLTAPE_ID_clEnqueueMarkerWithWaitList);
    CLTAPE_WORD(&marker, event) = (uintptr_t)&turn;
    cltape_route_delegate(request, &marker);
    if (request->status != CL_SUCCESS)
        return false;
    engine->cl->clFlush(CLTAPE_POINTER(request, command_queue));
    cltape_queues_drain(engine);
    bool has_come = cltape_event_await(
        engine, turn, CL_COMPLETE,
        cltape_events_are_blocking(engine) ? cltape_events_now() + gated_seconds : INFINITY);
    engine->cl->clReleaseEvent(turn);
    return has_come ||
           cltape_engine_refuse(
               engine, "a launch that waits for a user event cannot run on the fallback device");
}

static bool load(struct voyage *voyage, struct cargo *cargo)
{
    struct cltape_engine *engine = voyage->engine;
    uint64_t size = cltape_memory_ref_place(cargo->original).layout.row_size - cargo->offset;
    struct cltape_memory *description = &cargo->copy.mem.description;
    *description = cargo->original.mem
                       ? cargo->original.mem->mem.description
                       : (struct cltape_memory){.type = CL_MEM_OBJECT_BUFFER, .size = size};
    cargo->copy.mem.whole.layout = cltape_layout_linear(0, size);
    cargo->before = cltape_memory_ref_alloc(cargo->original);
    if (!cargo->before || !cltape_memory_ref_read(engine, cargo->original, cargo->before))
        return false;
    cargo->copy.handle = cltape_memory_create(
        engine, engine->adaptation->fallback_programs->context, description, CL_MEM_READ_WRITE);
    return cargo->copy.handle &&
           cltape_memory_ref_write(engine, (struct cltape_memory_ref){.mem = &cargo->copy},
                                   cargo->before + cargo->offset);
}

static cl_mem carry_memory(struct voyage *voyage, const struct cltape_kernel_arg *parameter)
{
    struct cargo cargo = {.original = parameter->argument};
    if (cargo.original.allocation)
        cargo.offset = parameter->word - (uintptr_t)cargo.original.allocation->area.base;
    for (guint i = 0; i < voyage->cargoes->len; i++) {
        const struct cargo *other = &g_array_index(voyage->cargoes, struct cargo, i);
        if (other->original.mem == cargo.original.mem &&
            other->original.allocation == cargo.original.allocation &&
            other->offset == cargo.offset)
            return other->copy.handle;
    }
    if (cargo.offset)
        cltape_engine_make_inconclusive(
            voyage->engine,
            "the fallback device got an allocation only from a kernel's pointer on");
    bool is_loaded = load(voyage, &cargo);
    g_array_append_val(voyage->cargoes, cargo);
    return is_loaded ? cargo.copy.handle : NULL;
}

static cl_sampler carry_sampler(struct voyage *voyage, cl_sampler original)
{
    static const cl_sampler_info questions[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                                CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
    const cl_icd_dispatch *cl = voyage->engine->cl;
    cl_uint answers[G_N_ELEMENTS(questions)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        cl->clGetSamplerInfo(original, questions[i], sizeof answers[i], &answers[i], NULL);
    cl_sampler sampler = cl->clCreateSampler(voyage->engine->adaptation->fallback_programs->context,
                                             answers[0], answers[1], answers[2], NULL);
    if (sampler)
        g_ptr_array_add(voyage->samplers, sampler);
    return sampler;
}

static bool carry(struct voyage *voyage, cl_uint index, const struct cltape_kernel_arg *parameter)
{
    const cl_icd_dispatch *cl = voyage->engine->cl;
    void *handle = NULL;
    if (parameter->argument.mem || parameter->argument.allocation)
        handle = carry_memory(voyage, parameter);
    else if (parameter->object_type == CLTAPE_SAMPLER)
        handle = carry_sampler(voyage, cltape_pointer(parameter->word));
    else if (!parameter->object_type)
        return cltape_parameter_set_again(voyage->engine, voyage->kernel, index, parameter) ==
               CL_SUCCESS;
    return handle &&
           cl->clSetKernelArg(voyage->kernel, index, sizeof handle, &handle) == CL_SUCCESS;
}

/* Only what has changed goes back, since two arguments may share their bytes. */
static bool unload(struct cltape_engine *engine, const struct cargo *cargo)
{
    struct cltape_memory_ref copy = {.mem = &cargo->copy};
    size_t size = cltape_memory_ref_place(copy).layout.row_size;
    const uint8_t *before = cargo->before + cargo->offset;
    g_autofree uint8_t *after = cltape_memory_ref_alloc(copy);
    if (!after || !cltape_memory_ref_read(engine, copy, after))
        return false;
    if (memcmp(before, after, size) == 0)
        return true;
    g_autofree uint8_t *now = cltape_memory_ref_alloc(cargo->original);
    if (!now || !cltape_memory_ref_read(engine, cargo->original, now))
        return false;
    for (size_t i = 0; i < size; i++)
        if (after[i] != before[i])
            now[cargo->offset + i] = after[i];
    return cltape_memory_ref_write(engine, cargo->original, now);
}

static void travel(struct voyage *voyage, const struct cltape_request *request)
{
    struct cltape_engine *engine = voyage->engine;
    const char *name = cltape_kernel_name(request->kernel);
    const struct cltape_kernel_arg *parameter;
    for (cl_uint i = 0; (parameter = cltape_parameter_at(request->kernel, i)); i++)
        if (!carry(voyage, i, parameter)) {
            cltape_engine_refuse(
                engine, "argument %u of kernel %s cannot be carried to the fallback device", i,
                name);
            return;
        }
    struct cltape_request launch = *request;
    launch.pairing = engine->plan->fallback;
    CLTAPE_WORD(&launch, command_queue) = (uintptr_t)engine->adaptation->fallback_programs->queue;
    CLTAPE_WORD(&launch, kernel) = (uintptr_t)voyage->kernel;
    CLTAPE_WORD(&launch, num_events_in_wait_list) = CLTAPE_WORD(&launch, event_wait_list) =
        CLTAPE_WORD(&launch, event) = 0;
    cltape_launches_run_here(&launch);
    cl_int status = launch.status
                        ? launch.status
                        : engine->cl->clFinish(engine->adaptation->fallback_programs->queue);
    if (status != CL_SUCCESS)
        cltape_engine_refuse(engine, "kernel %s gave %s on the fallback device", name,
                             cltape_status_label(status).text);
    for (guint i = 0; status == CL_SUCCESS && i < voyage->cargoes->len; i++)
        if (!unload(engine, &g_array_index(voyage->cargoes, struct cargo, i)))
            cltape_engine_refuse(
                engine, "the results of kernel %s cannot be carried back from the fallback device",
                name);
}

static void end(struct voyage *voyage)
{
    const cl_icd_dispatch *cl = voyage->engine->cl;
    cl->clReleaseKernel(voyage->kernel);
    for (guint i = 0; i < voyage->cargoes->len; i++) {
        const struct cargo *cargo = &g_array_index(voyage->cargoes, struct cargo, i);
        if (cargo->copy.handle)
            cl->clReleaseMemObject(cargo->copy.handle);
        g_free(cargo->before);
    }
    for (guint i = 0; i < voyage->samplers->len; i++)
        cl->clReleaseSampler(voyage->samplers->pdata[i]);
    g_array_unref(voyage->cargoes);
    g_ptr_array_unref(voyage->samplers);
}

void cltape_fallback_launch(struct cltape_request *request)
{
    struct cltape_engine *engine = request->engine;
    const char *name = cltape_kernel_name(request->kernel);
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    cl_program program = cltape_fallback_programs_find(engine, request->kernel);
    cl_kernel kernel = program ? engine->cl->clCreateKernel(program, name, NULL) : NULL;
    if (!kernel || request->kernel->kernel.has_exec_info) {
        cltape_engine_refuse(
            engine, "kernel %s %s", name,
            kernel ? "follows pointers, which cannot be carried to the fallback device"
                   : "is missing on the fallback device");
        return;
    }
    struct voyage voyage = {engine, kernel, g_array_new(false, false, sizeof(struct cargo)),
                            g_ptr_array_new()};
    engine->is_tolerant |= !engine->plan->fallback->is_reference;
    request->makes_imitation = true;
    if (await_turn(request)) {
        travel(&voyage, request);
        cltape_route_follow_as(request, CLTAPE_ID_clEnqueueMarkerWithWaitList);
    }
    end(&voyage);
}
