#include "tests/samples/support/sample.h"

struct session open_session(void)
{
    struct session session;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &session.platform, NULL));
    CHECK(clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, 1, &session.device, NULL));
    session.context = clCreateContext(NULL, 1, &session.device, NULL, NULL, &status);
    CHECK(status);
    session.queue = create_queue(&session, 0);
    return session;
}

void close_session(const struct session *session)
{
    CHECK(clReleaseCommandQueue(session->queue));
    CHECK(clReleaseContext(session->context));
}

cl_command_queue create_queue(const struct session *session, cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue =
        clCreateCommandQueue(session->context, session->device, properties, &status);
    CHECK(status);
    return queue;
}

cl_mem create_buffer(const struct session *session, cl_mem_flags flags, size_t size, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(session->context, flags, size, host, &status);
    CHECK(status);
    return buffer;
}

cl_program create_program(const struct session *session, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(session->context, 1, &source, NULL, &status);
    CHECK(status);
    return program;
}

cl_program build_program(const struct session *session, const char *source, const char *options)
{
    cl_program program = create_program(session, source);
    CHECK(clBuildProgram(program, 1, &session->device, options, NULL, NULL));
    return program;
}

cl_kernel create_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

cl_kernel build_kernel(const struct session *session, const char *source, const char *name)
{
    cl_program program = build_program(session, source, NULL);
    cl_kernel kernel = create_kernel(program, name);
    CHECK(clReleaseProgram(program));
    return kernel;
}

void launch(cl_command_queue queue, cl_kernel kernel, size_t items)
{
    const size_t group = 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
}

void write_buffer(cl_command_queue queue, cl_mem buffer, size_t size, const void *from)
{
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, from, 0, NULL, NULL));
}

void read_buffer(cl_command_queue queue, cl_mem buffer, size_t size, void *to)
{
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL));
}
