#include "tests/windows/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cl_icd_dispatch cl;

static void check(cl_int status)
{
    if (status != CL_SUCCESS) {
        printf("OpenCL error %d\n", status);
        exit(EXIT_FAILURE);
    }
}

struct rig rig_open(const char *source, const char *options)
{
    struct rig rig;
    cl_platform_id platform;
    cl_device_id device;
    source = source ? source
                    : "kernel void increment(global uchar *data) { data[get_global_id(0)] += 1; }";
    check(cl.clGetPlatformIDs(1, &platform, NULL));
    check(cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    rig.context = cl.clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    rig.queue = cl.clCreateCommandQueue(rig.context, device, 0, NULL);
    rig.program = cl.clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    check(cl.clBuildProgram(rig.program, 1, &device, options, NULL, NULL));
    return rig;
}

static unsigned sum(const unsigned char *bytes, size_t size)
{
    unsigned total = 0;
    while (size--)
        total += bytes[size];
    return total;
}

static void launch(const struct rig *rig, cl_kernel kernel, size_t size)
{
    check(cl.clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &size, &(size_t){64}, 0, NULL,
                                    NULL));
}

static unsigned char *map(const struct rig *rig, cl_mem buffer, cl_map_flags flags, size_t size)
{
    return cl.clEnqueueMapBuffer(rig->queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, NULL);
}

unsigned rig_compute(const struct rig *rig, size_t size)
{
    unsigned char *bytes = malloc(size);
    uint32_t noise = 1;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)((noise = noise * 1664525 + 1013904223) >> 24);
    cl_mem buffer = cl.clCreateBuffer(rig->context, 0, size, NULL, NULL);
    cl_kernel kernel = cl.clCreateKernel(rig->program, "increment", NULL);
    check(cl.clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    check(cl.clEnqueueWriteBuffer(rig->queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    launch(rig, kernel, size);
    check(cl.clEnqueueReadBuffer(rig->queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    unsigned total = sum(bytes, size);
    free(bytes);

    bytes = map(rig, buffer, CL_MAP_WRITE, size);
    memset(bytes, 7, size / 2);
    check(cl.clEnqueueUnmapMemObject(rig->queue, buffer, bytes, 0, NULL, NULL));
    launch(rig, kernel, size);
    bytes = map(rig, buffer, CL_MAP_READ, size);
    total += sum(bytes, size);
    check(cl.clEnqueueUnmapMemObject(rig->queue, buffer, bytes, 0, NULL, NULL));
    check(cl.clReleaseKernel(kernel));
    check(cl.clReleaseMemObject(buffer));
    check(cl.clFinish(rig->queue));
    return total;
}
