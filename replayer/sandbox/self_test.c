#include "replayer/sandbox/self_test.h"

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

struct self_test_result {
    struct cltape_error error;
    uint8_t passes;
};

static void archive_pairing(struct cltape_archive *archive, void *pairing)
{
    cltape_device_archive(archive, &((struct cltape_pairing *)pairing)->device);
}

static void archive_pairings(struct cltape_archive *archive, void *member)
{
    cltape_archive_array(archive, member, archive_pairing);
}

static void test_devices(struct cltape_worker *worker, void *input)
{
    const GArray *array = input;
    struct cltape_pairing *pairings = (void *)array->data;
    struct self_test_result *result = cltape_worker_shared(worker);
    union cltape_dispatch driver;
    bool passes = cltape_pairings_open(worker, pairings, array->len, &driver, &result->error);
    for (guint i = 0; passes && i < array->len; i++)
        passes = cltape_self_test(&driver.call, pairings[i].device_handle);
    result->passes = passes;
}

bool cltape_self_test_passes(const struct cltape_confinement *confinement, double timeout)
{
    g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(struct cltape_pairing));
    for (size_t i = 0; i < confinement->pairing_count; i++)
        g_array_append_vals(pairings,
                            &(struct cltape_pairing){.device = confinement->pairings[i].device}, 1);
    struct cltape_worker_request request = {
        test_devices, archive_pairings, pairings, .shared_size = sizeof(struct self_test_result),
        .seconds = timeout > 0 ? CLAMP(timeout, FEWEST_SECONDS, MOST_SECONDS) : MOST_SECONDS};
    struct cltape_error ignored;
    g_autoptr(cltape_worker) worker = cltape_sandbox_start(confinement, &request, &ignored);
    return worker && cltape_worker_wait(worker).ending == CLTAPE_WORKER_FINISHED &&
           ((const struct self_test_result *)cltape_worker_shared(worker))->passes;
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
