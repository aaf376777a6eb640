#include "replayer/sandbox/self_test.h"

#include "replayer/targets/pairing.h"

enum {
    FEWEST_SECONDS = 10, /* for loading a driver and compiling */
    MOST_SECONDS = 60,
};

bool cltape_self_test(const cl_icd_dispatch *cl, cl_device_id device)
{
    const char *source = "kernel void cltape_self_test(global float *x) { *x = fabs(*x); }";
    float number = -1;
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = context ? cl->clCreateCommandQueue(context, device, 0, NULL) : NULL;
    cl_program program =
        queue ? cl->clCreateProgramWithSource(context, 1, &source, NULL, NULL) : NULL;
    if (!program || cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        return false;
    cl_kernel kernel = cl->clCreateKernel(program, "cltape_self_test", NULL);
    cl_mem buffer = cl->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof number, &number, NULL);
    return kernel && buffer &&
           cl->clSetKernelArg(kernel, 0, sizeof buffer, &buffer) == CL_SUCCESS &&
           cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) ==
               CL_SUCCESS &&
           cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL,
                                   NULL) == CL_SUCCESS &&
           number == 1;
}

static void work(struct cltape_worker *worker, void *context)
{
    struct cltape_confinement *confinement = context;
    g_autofree struct cltape_pairing *pairings =
        g_memdup2(confinement->pairings, confinement->pairing_count * sizeof *pairings);
    confinement->worker = worker;

    struct cltape_error ignored;
    union cltape_dispatch driver;
    bool works =
        cltape_sandbox_enter(confinement, &ignored) &&
        cltape_pairings_open(worker, pairings, confinement->pairing_count, &driver, &ignored);
    for (size_t i = 0; works && i < confinement->pairing_count; i++)
        works = cltape_self_test(&driver.call, pairings[i].device_handle);
    *(uint8_t *)cltape_worker_shared(worker) = works;
}

bool cltape_self_test_passes(const struct cltape_confinement *confinement, double timeout)
{
    double seconds = timeout > 0 ? CLAMP(timeout, FEWEST_SECONDS, MOST_SECONDS) : MOST_SECONDS;
    struct cltape_confinement copy = *confinement;
    struct cltape_error ignored;
    g_autoptr(cltape_worker) worker = cltape_worker_start(work, &copy, 1, seconds, &ignored);
    return worker && cltape_worker_wait(worker).ending == CLTAPE_WORKER_FINISHED &&
           *(uint8_t *)cltape_worker_shared(worker);
}

bool cltape_sandbox_hinders(const struct cltape_confinement *confinement, double timeout)
{
    /* Outside the sandbox, nothing may be loaded that a trace could have left in a cache. */
    struct cltape_confinement outside = *confinement;
    outside.is_unconfined = true;
    outside.traces[0] = NULL;
    struct cltape_device *device = confinement->pairings->device;
    /* The second try inside is for a driver that fails now and then. */
    if (!device->is_tried_in_sandbox)
        device->is_hindered = !cltape_self_test_passes(confinement, timeout) &&
                              cltape_self_test_passes(&outside, timeout) &&
                              !cltape_self_test_passes(confinement, timeout);
    device->is_tried_in_sandbox = true;
    return device->is_hindered;
}
