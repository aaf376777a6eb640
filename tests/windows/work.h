/* The OpenCL work of the Windows samples, through a table that each fills in its own way. */
#pragma once

#include "format/api/opencl.h"

// clang-format off
#define USED_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clCreateContext) X(clCreateCommandQueue) X(clCreateBuffer) \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clCreateKernel) X(clSetKernelArg) \
    X(clEnqueueWriteBuffer) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clEnqueueMapBuffer) \
    X(clEnqueueUnmapMemObject) X(clFinish) X(clReleaseMemObject) X(clReleaseKernel) \
    X(clGetDeviceInfo)
// clang-format on

#define TAKE_IMPORT(name) cl.name = name;

extern cl_icd_dispatch cl;

struct rig {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
};

/* The source has a kernel `increment`; NULL gives the usual one. */
struct rig rig_open(const char *source, const char *options);

/* Writes, launches and reads, and then does the same through maps. Gives the sum of the results. */
unsigned rig_compute(const struct rig *rig, size_t size);

/* Of the program. It takes the words that are meant for it. */
void find_functions(wchar_t ***words);
