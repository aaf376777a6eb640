/* Calls that the driver refuses without harm. Each prints its status; then valid work follows. */
#include "tests/samples/support/rig.h"

#include <stdio.h>

#define ABSURD_SIZE (SIZE_MAX / 2)
#define REFUSED(call) report(#call, call)
/* For a call that returns a handle or a pointer, and is given &status. */
#define NOT_CREATED(call) (REQUIRE(!(call)), report(#call, status))

static const size_t origin[3], one[3] = {1, 1, 1};
static cl_int status;

static void report(const char *call, cl_int code)
{
    printf("refused with %d: %s\n", code, call);
    REQUIRE(code != CL_SUCCESS);
}

static void null_handles(void)
{
    struct rig rig = open_rig();
    uint8_t byte;
    REFUSED(clFinish(NULL));
    REFUSED(clRetainContext(NULL));
    REFUSED(clReleaseMemObject(NULL));
    REFUSED(clBuildProgram(NULL, 0, NULL, "", NULL, NULL));
    REFUSED(clSetKernelArg(NULL, 0, sizeof(cl_mem), &rig.buffer));
    REFUSED(clSetUserEventStatus(NULL, CL_COMPLETE));
    REFUSED(clEnqueueReadBuffer(NULL, rig.buffer, CL_TRUE, 0, 1, &byte, 0, NULL, NULL));
    REFUSED(clEnqueueReadBuffer(rig.queue, NULL, CL_TRUE, 0, 1, &byte, 0, NULL, NULL));
    REFUSED(clEnqueueNDRangeKernel(NULL, rig.increment, 1, NULL, one, NULL, 0, NULL, NULL));
    REFUSED(clEnqueueMarkerWithWaitList(rig.queue, 1, (cl_event[]){NULL}, NULL));
    NOT_CREATED(clCreateBuffer(NULL, 0, BYTES, NULL, &status));
    NOT_CREATED(clCreateCommandQueue(rig.session.context, NULL, 0, &status));
    use_and_close_rig(&rig);
}

static void null_pointers(void)
{
    struct rig rig = open_rig();
    cl_context context = rig.session.context;
    uint8_t byte = 0;
    REFUSED(clGetPlatformIDs(1, NULL, NULL));
    REFUSED(clWaitForEvents(1, NULL));
    REFUSED(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, BYTES, NULL, 0, NULL, NULL));
    REFUSED(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, BYTES, NULL, 0, NULL, NULL));
    REFUSED(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, 1, &byte, 2, NULL, NULL));
    REFUSED(clEnqueueWriteBufferRect(rig.queue, rig.buffer, CL_TRUE, origin, origin, NULL, 0, 0, 0,
                                     0, &byte, 0, NULL, NULL));
    REFUSED(clEnqueueFillBuffer(rig.queue, rig.buffer, NULL, 4, 0, BYTES, 0, NULL, NULL));
    NOT_CREATED(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, NULL, &status));
    NOT_CREATED(clCreateSubBuffer(rig.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &status));
    NOT_CREATED(clCreateImage(context, 0, NULL, NULL, NULL, &status));
    NOT_CREATED(clCreateProgramWithSource(context, 1, (const char *[]){NULL}, NULL, &status));
    NOT_CREATED(
        clCreateProgramWithBinary(context, 1, &rig.session.device, NULL, NULL, NULL, &status));
    use_and_close_rig(&rig);
}

/* A released handle is never the first argument, through which the loader would jump. PoCL would
 * use freed memory, so this needs a driver that refuses the writes. */
static void released_handles(void)
{
    struct rig rig = open_rig();
    uint8_t byte = 0;
    cl_mem buffer = create_buffer(&rig.session, 0, BYTES, NULL);
    CHECK(clReleaseMemObject(buffer));
    REFUSED(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, 1, &byte, 0, NULL, NULL));
    REFUSED(clEnqueueWriteBuffer(rig.queue, buffer, CL_FALSE, 0, 1, &byte, 0, NULL, NULL));
    use_and_close_rig(&rig);
}

/* Each size is far larger than the memory that comes with it. */
static void absurd_sizes(void)
{
    const size_t vast[3] = {1 << 20, 1 << 20, 1 << 20};
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc poster = {CL_MEM_OBJECT_IMAGE2D, .image_width = 1 << 24,
                                  .image_height = 1 << 24};
    struct rig rig = open_rig();
    cl_context context = rig.session.context;
    uint8_t *bytes = make_bytes(0);
    REFUSED(
        clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, ABSURD_SIZE, bytes, 0, NULL, NULL));
    REFUSED(
        clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, BYTES + 1, bytes, 0, NULL, NULL));
    REFUSED(
        clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, ABSURD_SIZE, bytes, 0, NULL, NULL));
    REFUSED(
        clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, ABSURD_SIZE, 1, bytes, 0, NULL, NULL));
    REFUSED(clEnqueueWriteBufferRect(rig.queue, rig.buffer, CL_TRUE, origin, origin, vast, 0, 0, 0,
                                     0, bytes, 0, NULL, NULL));
    REFUSED(
        clEnqueueFillBuffer(rig.queue, rig.buffer, bytes, ABSURD_SIZE, 0, BYTES, 0, NULL, NULL));
    REFUSED(clSetKernelArg(rig.increment, 0, ABSURD_SIZE, bytes));
    REFUSED(clEnqueueNDRangeKernel(rig.queue, rig.increment, CL_UINT_MAX, NULL, one, one, 0, NULL,
                                   NULL));
    NOT_CREATED(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ABSURD_SIZE, bytes, &status));
    NOT_CREATED(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &poster, bytes, &status));
    NOT_CREATED(clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_READ, 0, ABSURD_SIZE, 0,
                                   NULL, NULL, &status));
    REQUIRE(!clSVMAlloc(context, CL_MEM_READ_WRITE, ABSURD_SIZE, 0));
    drop_bytes(bytes);
    use_and_close_rig(&rig);
}

/* The driver finds another fault first, and never follows the pointer. */
static void unreadable_pointers(void)
{
    struct rig rig = open_rig();
    cl_context context = rig.session.context;
    uint8_t *bytes = make_bytes(0);
    void *wild = bytes + BYTES;
    REFUSED(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, BYTES, 1, wild, 0, NULL, NULL));
    REFUSED(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, BYTES, wild, 1, NULL, NULL));
    REFUSED(clEnqueueMarkerWithWaitList(NULL, 3, wild, wild));
    REFUSED(clEnqueueNDRangeKernel(NULL, rig.increment, 3, wild, wild, wild, 0, NULL, NULL));
    REFUSED(clEnqueueUnmapMemObject(rig.queue, rig.buffer, wild, 0, NULL, NULL));
    REFUSED(clSetKernelArg(rig.increment, 99, sizeof(cl_mem), wild));
    REFUSED(clGetMemObjectInfo(NULL, CL_MEM_SIZE, sizeof(size_t), wild, wild));
    REFUSED(clBuildProgram(NULL, 1, wild, wild, NULL, NULL));
    NOT_CREATED(
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR, BYTES, wild, &status));
    NOT_CREATED(clCreateProgramWithSource(NULL, 2, wild, wild, &status));
    NOT_CREATED(clCreateKernel(NULL, wild, &status));
    NOT_CREATED(clCreateCommandQueueWithProperties(NULL, rig.session.device, wild, &status));
    drop_bytes(bytes);
    use_and_close_rig(&rig);
}

static void wrong_kinds(void)
{
    struct rig rig = open_rig();
    uint8_t bytes[16] = {0};
    const unsigned char *garbage = bytes;
    const size_t size = sizeof(bytes);
    REFUSED(clEnqueueReadImage(rig.queue, rig.buffer, CL_TRUE, origin, one, 0, 0, bytes, 0, NULL,
                               NULL));
    REFUSED(clEnqueueWriteImage(rig.queue, rig.buffer, CL_TRUE, origin, one, 0, 0, bytes, 0, NULL,
                                NULL));
    REFUSED(clGetMemObjectInfo(rig.buffer, CL_MEM_SIZE, 1, bytes, NULL));
    NOT_CREATED(clCreateBuffer(rig.session.context, ~(cl_mem_flags)0, BYTES, NULL, &status));
    NOT_CREATED(clCreateProgramWithBinary(rig.session.context, 1, &rig.session.device, &size,
                                          &garbage, NULL, &status));
    use_and_close_rig(&rig);
}

/* The program has released the buffer, but a sub-buffer keeps it alive, so the driver accepts
 * it. */
static void released_but_alive(void)
{
    const cl_buffer_region region = {0, BYTES};
    struct rig rig = open_rig();
    cl_mem whole = rig.buffer;
    rig.buffer = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    CHECK(status);
    CHECK(clReleaseMemObject(whole));
    increment(&rig, whole);
    expect_buffer(&rig, whole, FIRST_SEED, 1);
    close_rig(&rig);
}

/* This call is not refused: the driver follows the pointer and dies. */
static void fatal_pointer(void)
{
    struct rig rig = open_rig();
    clSetKernelArg(rig.increment, 0, sizeof(cl_mem), make_bytes(0) + BYTES);
}

SAMPLE_MAIN(SCENARIO(null_handles), SCENARIO(null_pointers), SCENARIO(released_handles),
            SCENARIO(absurd_sizes), SCENARIO(unreadable_pointers), SCENARIO(wrong_kinds),
            SCENARIO(released_but_alive), SCENARIO(fatal_pointer))
