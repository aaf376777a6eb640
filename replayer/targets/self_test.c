#include "replayer/targets/self_test.h"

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
