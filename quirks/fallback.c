#include "quirks/fallback.h"

#include "quirks/routes.h"

#include <math.h>
#include <string.h>

/* While some command waits for a user event, a launch waits only this long for its turn. */
static const double blocked_seconds = 5;

struct cltape_fallback {
    cl_context context;
    cl_command_queue queue;
    GHashTable *programs;  /* by the original's handle */
    GHashTable *by_record; /* the same programs, by the host's record of the original */
};

/* A mem object or an allocation, and its copy on the fallback device. */
struct staged_memory {
    struct cltape_driver_memory original, copy;
    uint8_t *before; /* the bytes that the kernel was given */
};

struct fallback_launch {
    const struct cltape_request *request;
    const cl_icd_dispatch *cl;
    const struct cltape_fallback *fallback;
    const char *name;
    cl_kernel kernel;
    GArray *staged;
    GPtrArray *samplers;
};

static struct cltape_fallback *open_fallback(struct cltape_host *host)
{
    CLTAPE_LOCK_ACTIONS();
    if (host->fallback)
        return host->fallback;
    cl_device_id device = host->devices[host->device_count].handle;
    struct cltape_fallback *fallback = host->fallback = g_new(struct cltape_fallback, 1);
    fallback->context = host->cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    fallback->queue = host->cl->clCreateCommandQueue(fallback->context, device, 0, NULL);
    fallback->programs = g_hash_table_new(NULL, NULL);
    fallback->by_record = g_hash_table_new(NULL, NULL);
    return fallback;
}

static uint64_t fallback_program(struct cltape_host *host, uint64_t program)
{
    CLTAPE_LOCK_ACTIONS();
    return (uintptr_t)g_hash_table_lookup(open_fallback(host)->programs, cltape_pointer(program));
}

static uint64_t fallback_programs(const struct cltape_request *request, const uint64_t *programs,
                                  size_t count)
{
    uint64_t *list = cltape_arena_zeroed(request->arena, count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = fallback_program(request->host, programs[i]);
    return count ? (uintptr_t)list : 0;
}

static void redirect(struct cltape_request *request)
{
    struct cltape_host *host = request->host;
    const struct cltape_function *function = request->function;
    request->device = host->device_count;
    if (CLTAPE_HAS(function, context))
        CLTAPE_WORD(request, context) = (uintptr_t)open_fallback(host)->context;
    if (CLTAPE_HAS(function, program))
        CLTAPE_WORD(request, program) = fallback_program(host, CLTAPE_WORD(request, program));
    if (CLTAPE_HAS(function, device_list)) {
        CLTAPE_WORD(request, num_devices) = 1;
        CLTAPE_WORD(request, device_list) = (uintptr_t)&host->devices[request->device].handle;
    }
    if (CLTAPE_HAS(function, pfn_notify))
        CLTAPE_WORD(request, pfn_notify) = CLTAPE_WORD(request, user_data) = 0;
    if (CLTAPE_HAS(function, input_headers))
        CLTAPE_WORD(request, input_headers) =
            fallback_programs(request, CLTAPE_POINTER(request, input_headers),
                              CLTAPE_WORD(request, num_input_headers));
    if (CLTAPE_HAS(function, input_programs))
        CLTAPE_WORD(request, input_programs) =
            fallback_programs(request, CLTAPE_POINTER(request, input_programs),
                              CLTAPE_WORD(request, num_input_programs));
}

/* Any source may become a header, and the host may know nothing yet of a program being linked. */
static bool may_be_needed(const struct cltape_request *request, struct cltape_host_program program)
{
    bool may = CLTAPE_HAS(request->function, strings) || !request->program || program.may_be_linked;
    for (size_t i = 0; !may && i < request->host->device_count; i++)
        may = cltape_quirks_fall_back(&request->host->devices[i].quirks, program.kernels);
    return may;
}

void cltape_fallback_repeat(const struct cltape_request *request, cl_program made, cltape_step step)
{
    struct cltape_fallback *fallback = open_fallback(request->host);
    struct cltape_host_program program = {0};
    if (request->program)
        program = request->host->ops->describe_program(request->program);
    struct cltape_request repeated = *request;
    redirect(&repeated);
    bool makes_program = !CLTAPE_HAS(request->function, program);
    if (!program.origin && may_be_needed(request, program) &&
        (makes_program || CLTAPE_WORD(&repeated, program)))
        step(&repeated);
    if (!makes_program)
        return;
    CLTAPE_LOCK_ACTIONS();
    /* Another driver cannot load the binaries, but it has built the program that they came from. */
    if (program.origin)
        repeated.result = (uintptr_t)g_hash_table_lookup(fallback->by_record, program.origin);
    g_hash_table_insert(fallback->programs, made, cltape_pointer(repeated.result));
    g_hash_table_insert(fallback->by_record, request->program, cltape_pointer(repeated.result));
}

#define FAIL(launch, ...) \
    cltape_request_report((launch)->request, CLTAPE_NOTICE_FAILURE, NULL, __VA_ARGS__)

static cl_kernel create_kernel(const struct fallback_launch *launch, bool has_exec_info)
{
    struct cltape_host *host = launch->request->host;
    cl_program program = cltape_pointer(
        fallback_program(host, (uintptr_t)cltape_request_kernel_program(launch->request)));
    g_autofree char *error = program ? host->ops->explain_build(host, program) : NULL;
    cl_kernel kernel = NULL;
    if (!program)
        FAIL(launch,
             "the fallback device cannot take the program of kernel %s; for a binary, give its "
             "source with --programs-from",
             launch->name);
    else if (error)
        FAIL(launch, "kernel %s does not build on the fallback device%s", launch->name, error);
    else if (has_exec_info)
        FAIL(launch, "kernel %s follows pointers, which cannot be carried to the fallback device",
             launch->name);
    else if (!(kernel = launch->cl->clCreateKernel(program, launch->name, NULL)))
        FAIL(launch, "kernel %s is missing on the fallback device", launch->name);
    return kernel;
}

static bool await_turn(const struct fallback_launch *launch, struct cltape_request *request)
{
    struct cltape_host *host = request->host;
    bool may_wait = host->ops->may_wait(host);
    cl_event turn = NULL;
    struct cltape_request marker =
        cltape_request_as(request, CLTAPE_ID_clEnqueueMarkerWithWaitList);
    CLTAPE_WORD(&marker, event) = (uintptr_t)&turn;
    cltape_route_delegate(request, &marker);
    if (request->status != CL_SUCCESS)
        return false;
    host->cl->clFlush(CLTAPE_POINTER(request, command_queue));
    host->ops->finish_queues(host);
    bool has_come = cltape_event_await(host->cl, turn, CL_COMPLETE,
                                       may_wait ? INFINITY : cltape_events_now() + blocked_seconds);
    host->cl->clReleaseEvent(turn);
    if (!has_come)
        FAIL(launch, "a launch that waits for a user event cannot run on the fallback device");
    return has_come;
}

static bool copy_in(const struct fallback_launch *launch, struct staged_memory *staged)
{
    staged->before = g_try_malloc0(staged->original.description.size);
    if (!staged->before ||
        !cltape_driver_memory_read(launch->cl, &staged->original, staged->before))
        return false;
    staged->copy.description = staged->original.description;
    staged->copy.handle = cltape_driver_memory_create(launch->cl, launch->fallback->context,
                                                      &staged->copy.description, CL_MEM_READ_WRITE);
    return staged->copy.handle &&
           cltape_driver_memory_write(launch->cl, &staged->copy, staged->before);
}

/* Only the bytes that have changed go back, since two arguments may overlap. */
static bool copy_out(const cl_icd_dispatch *cl, const struct staged_memory *staged)
{
    size_t size = staged->copy.description.size;
    g_autofree uint8_t *after = g_try_malloc0(size);
    if (!after || !cltape_driver_memory_read(cl, &staged->copy, after))
        return false;
    if (memcmp(staged->before, after, size) == 0)
        return true;
    g_autofree uint8_t *now = g_try_malloc0(size);
    if (!now || !cltape_driver_memory_read(cl, &staged->original, now))
        return false;
    for (size_t i = 0; i < size; i++)
        if (after[i] != staged->before[i])
            now[i] = after[i];
    return cltape_driver_memory_write(cl, &staged->original, now);
}

/* An allocation becomes a buffer that begins at the argument's pointer. */
static cl_mem stage_memory(struct fallback_launch *launch,
                           const struct cltape_host_argument *argument)
{
    struct staged_memory staged = {.original = argument->memory};
    struct cltape_driver_memory *original = &staged.original;
    size_t offset = original->base ? (uintptr_t)argument->value - (uintptr_t)original->base : 0;
    if (original->base) {
        original->base += offset;
        original->description.type = CL_MEM_OBJECT_BUFFER;
        original->description.size -= offset;
    }
    for (guint i = 0; i < launch->staged->len; i++) {
        const struct staged_memory *other = &g_array_index(launch->staged, struct staged_memory, i);
        if (other->original.handle == original->handle && other->original.base == original->base)
            return other->copy.handle;
    }
    if (offset)
        cltape_request_report(
            launch->request, CLTAPE_NOTICE_RISK, NULL,
            "the fallback device got an allocation only from a kernel's pointer on");
    bool is_copied = copy_in(launch, &staged);
    g_array_append_val(launch->staged, staged);
    return is_copied ? staged.copy.handle : NULL;
}

static cl_sampler stage_sampler(struct fallback_launch *launch, cl_sampler original)
{
    static const cl_sampler_info queries[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                              CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
    cl_uint answers[G_N_ELEMENTS(queries)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        launch->cl->clGetSamplerInfo(original, queries[i], sizeof answers[i], &answers[i], NULL);
    cl_sampler sampler = launch->cl->clCreateSampler(launch->fallback->context, answers[0],
                                                     answers[1], answers[2], NULL);
    if (sampler)
        g_ptr_array_add(launch->samplers, sampler);
    return sampler;
}

static bool stage_argument(struct fallback_launch *launch, cl_uint index,
                           const struct cltape_host_argument *argument)
{
    void *handle = NULL;
    if (argument->is_freed)
        return false;
    if (argument->memory.handle || argument->memory.base)
        handle = stage_memory(launch, argument);
    else if (argument->object_type == CLTAPE_SAMPLER)
        handle = stage_sampler(launch, *(const cl_sampler *)argument->value);
    else if (!argument->object_type)
        return cltape_kernel_set_again(launch->request, launch->kernel, index, argument) ==
               CL_SUCCESS;
    return handle &&
           launch->cl->clSetKernelArg(launch->kernel, index, sizeof handle, &handle) == CL_SUCCESS;
}

static void run(struct fallback_launch *launch)
{
    struct cltape_request moved = *launch->request;
    struct cltape_host_argument argument;
    for (cl_uint i = 0; moved.host->ops->get_argument(moved.kernel, i, &argument); i++)
        if (!stage_argument(launch, i, &argument)) {
            FAIL(launch, "argument %u of kernel %s cannot be carried to the fallback device", i,
                 launch->name);
            return;
        }
    moved.device = moved.host->device_count;
    CLTAPE_WORD(&moved, command_queue) = (uintptr_t)launch->fallback->queue;
    CLTAPE_WORD(&moved, kernel) = (uintptr_t)launch->kernel;
    CLTAPE_WORD(&moved, num_events_in_wait_list) = CLTAPE_WORD(&moved, event_wait_list) =
        CLTAPE_WORD(&moved, event) = 0;
    moved.host->ops->send(&moved);
    cl_int status = moved.status ? moved.status : launch->cl->clFinish(launch->fallback->queue);
    if (status != CL_SUCCESS)
        FAIL(launch, "kernel %s gave %s on the fallback device", launch->name,
             cltape_status_label(status).text);
    for (guint i = 0; status == CL_SUCCESS && i < launch->staged->len; i++)
        if (!copy_out(launch->cl, &g_array_index(launch->staged, struct staged_memory, i)))
            FAIL(launch, "the results of kernel %s cannot be carried back from the fallback device",
                 launch->name);
}

static void release(struct fallback_launch *launch)
{
    launch->cl->clReleaseKernel(launch->kernel);
    for (guint i = 0; i < launch->staged->len; i++) {
        const struct staged_memory *staged =
            &g_array_index(launch->staged, struct staged_memory, i);
        if (staged->copy.handle)
            launch->cl->clReleaseMemObject(staged->copy.handle);
        g_free(staged->before);
    }
    for (guint i = 0; i < launch->samplers->len; i++)
        launch->cl->clReleaseSampler(launch->samplers->pdata[i]);
    g_array_unref(launch->staged);
    g_ptr_array_unref(launch->samplers);
}

void cltape_fallback_launch(struct cltape_request *request)
{
    struct cltape_host *host = request->host;
    struct cltape_host_kernel kernel = host->ops->describe_kernel(request->kernel);
    struct fallback_launch launch = {
        .request = request, .cl = host->cl, .fallback = open_fallback(host), .name = kernel.name};
    launch.kernel = create_kernel(&launch, kernel.has_exec_info);
    if (!launch.kernel)
        return;
    launch.staged = g_array_new(false, false, sizeof(struct staged_memory));
    launch.samplers = g_ptr_array_new();
    request->makes_imitation = true;
    if (await_turn(&launch, request)) {
        run(&launch);
        cltape_route_follow_as(request, CLTAPE_ID_clEnqueueMarkerWithWaitList);
    }
    release(&launch);
}
