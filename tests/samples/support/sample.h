/* The OpenCL set-up that samples share. Each function succeeds or ends the program. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "tests/samples/support/scenario.h"

struct session {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order */
};

/* Opens the first device of the first platform. */
struct session open_session(void);
void close_session(const struct session *session);

cl_command_queue create_queue(const struct session *session,
                              cl_command_queue_properties properties);
cl_mem create_buffer(const struct session *session, cl_mem_flags flags, size_t size, void *host);

cl_program create_program(const struct session *session, const char *source);
cl_program build_program(const struct session *session, const char *source, const char *options);
cl_kernel create_kernel(cl_program program, const char *name);

/* Builds a program that lives as long as this one kernel of it. */
cl_kernel build_kernel(const struct session *session, const char *source, const char *name);

#define SET_ARG(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

/* Launches in one dimension and in groups of one, so that PoCL compiles a kernel only once for all
 * sizes. */
void launch(cl_command_queue queue, cl_kernel kernel, size_t items);

/* These transfers block, and begin at the buffer's start. */
void write_buffer(cl_command_queue queue, cl_mem buffer, size_t size, const void *from);
void read_buffer(cl_command_queue queue, cl_mem buffer, size_t size, void *to);
