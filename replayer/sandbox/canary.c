#include "replayer/sandbox/canary.h"

#include "replayer/targets/open.h"

enum {
    SECONDS = 60,
    SONG = 42,
};

struct trial {
    struct cltape_confinement confinement;
    bool is_confined;
};

/* Nothing is released, since the worker is about to end. */
static bool sings(const cl_icd_dispatch *cl, cl_device_id device)
{
    const char *source = "kernel void cltape_canary(global float *x) { *x = fabs(*x); }";
    float number = -SONG;
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = context ? cl->clCreateCommandQueue(context, device, 0, NULL) : NULL;
    cl_program program =
        queue ? cl->clCreateProgramWithSource(context, 1, &source, NULL, NULL) : NULL;
    if (!program || cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        return false;
    cl_kernel kernel = cl->clCreateKernel(program, "cltape_canary", NULL);
    cl_mem buffer = cl->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof number, &number, NULL);
    return kernel && buffer &&
           cl->clSetKernelArg(kernel, 0, sizeof buffer, &buffer) == CL_SUCCESS &&
           cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) ==
               CL_SUCCESS &&
           cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL,
                                   NULL) == CL_SUCCESS &&
           number == SONG;
}

static void work(struct cltape_worker *worker, void *context)
{
    struct trial *trial = context;
    struct cltape_confinement *confinement = &trial->confinement;
    g_autofree struct cltape_pairing *pairings =
        g_memdup2(confinement->pairings, confinement->pairing_count * sizeof *pairings);
    confinement->worker = worker;
    cltape_target_apply_settings(confinement->fallback);
    cltape_target_apply_settings(confinement->target);
    /* Outside the sandbox, nothing may be loaded that a trace could have left in a cache. */
    for (const char *const *name = cltape_cache_variables; *name && !trial->is_confined; name++)
        g_setenv(*name, cltape_worker_scratch(worker), true);

    struct cltape_error ignored;
    union cltape_dispatch driver;
    bool works =
        (!trial->is_confined || cltape_sandbox_enter(confinement, &ignored)) &&
        cltape_pairings_open(worker, pairings, confinement->pairing_count, &driver, &ignored);
    for (size_t i = 0; works && i < confinement->pairing_count; i++)
        works = sings(&driver.call, pairings[i].device_handle);
    *(uint8_t *)cltape_worker_shared(worker) = works;
}

static bool works(const struct cltape_confinement *confinement, bool is_confined)
{
    struct cltape_error ignored;
    g_autoptr(cltape_worker) worker =
        cltape_worker_start(work, &(struct trial){*confinement, is_confined}, 1, SECONDS, &ignored);
    return worker && cltape_worker_wait(worker).ending == CLTAPE_WORKER_FINISHED &&
           *(uint8_t *)cltape_worker_shared(worker);
}

/* The last trial is for a driver that fails now and then. */
bool cltape_sandbox_hinders(const struct cltape_confinement *confinement)
{
    struct cltape_device *device = confinement->pairings->device;
    if (!device->has_met_sandbox)
        device->is_hindered =
            !works(confinement, true) && works(confinement, false) && !works(confinement, true);
    device->has_met_sandbox = true;
    return device->is_hindered;
}
