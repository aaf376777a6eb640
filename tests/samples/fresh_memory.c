/* Programs that read what nothing wrote, or never read what kernels wrote. */
#include "tests/samples/support/sample.h"

enum {
    ITEMS = 1024,
    SIZE = ITEMS * sizeof(cl_uint),
};

static const char source[] = "#define I get_global_id(0)\n"
                             "kernel void count(global uint *out) { out[I] = I + 1; }\n"
                             "kernel void add(global const uint *in, global uint *out) {\n"
                             "    out[I] += in[I];\n"
                             "}\n"
                             "kernel void gather(global uint *in, global uint *out) {\n"
                             "    out[I] = in[I | 1];\n"
                             "}\n"
                             "kernel void copy(global const uint *in, global uint *out) {\n"
                             "    out[I] = in[I];\n"
                             "}\n";

static void enqueue(const struct session *session, cl_kernel kernel)
{
    const size_t items = ITEMS;
    CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel));
}

/* `in` may be NULL. */
static void run_on(const struct session *session, cl_program program, const char *name, cl_mem in,
                   cl_mem out)
{
    cl_kernel kernel = create_kernel(program, name);
    if (in)
        SET_ARG(kernel, 0, in);
    SET_ARG(kernel, in ? 1 : 0, out);
    enqueue(session, kernel);
}

/* Of five new buffers, only the third is read before it is written. */
static void stale_scratch(void)
{
    static cl_uint result[ITEMS];
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    cl_mem buffers[5];
    for (size_t i = 0; i < 5; i++)
        buffers[i] = create_buffer(&session, 0, SIZE, NULL);
    run_on(&session, program, "count", NULL, buffers[0]);
    run_on(&session, program, "copy", buffers[0], buffers[1]);
    run_on(&session, program, "add", buffers[2], buffers[1]);
    run_on(&session, program, "copy", buffers[1], buffers[4]);
    CHECK(clEnqueueReadBuffer(session.queue, buffers[4], CL_TRUE, 0, SIZE, result, 0, NULL, NULL));
    for (size_t i = 0; i < 5; i++)
        CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

/* The buffer is still there when the program ends. */
static void unread_host_memory(void)
{
    static _Alignas(4096) cl_uint result[ITEMS];
    static cl_mem buffer;
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    buffer = create_buffer(&session, CL_MEM_USE_HOST_PTR, SIZE, result);
    run_on(&session, program, "count", NULL, buffer);
    CHECK(clFinish(session.queue));
    CHECK(clReleaseProgram(program));
}

/* The kernel writes half of the buffer, and may still be running at its release. */
static void unread_released(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    cl_mem buffer = create_buffer(&session, 0, (size_t)2 * SIZE, NULL);
    run_on(&session, program, "count", NULL, buffer);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clFinish(session.queue));
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

/* The program asks for one element, and looks at the rest in its own memory. */
static void partly_read_host_memory(void)
{
    static _Alignas(4096) cl_uint result[ITEMS];
    cl_uint last;
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    cl_mem buffer = create_buffer(&session, CL_MEM_USE_HOST_PTR, SIZE, result);
    run_on(&session, program, "count", NULL, buffer);
    CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, SIZE - sizeof last, sizeof last,
                              &last, 0, NULL, NULL));
    CHECK(clReleaseProgram(program));
    close_session(&session);
    CHECK(clReleaseMemObject(buffer));
}

/* The kernel `gather` could write its input, and does not depend on its first element. */
static void scratch(void)
{
    static cl_uint result[ITEMS];
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    cl_mem middle = create_buffer(&session, 0, SIZE, NULL);
    cl_mem out = create_buffer(&session, 0, SIZE, NULL);
    run_on(&session, program, "count", NULL, middle);
    run_on(&session, program, "gather", middle, out);
    CHECK(clReleaseMemObject(middle));
    CHECK(clEnqueueReadBuffer(session.queue, out, CL_TRUE, 0, SIZE, result, 0, NULL, NULL));
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

/* Each new buffer may get the memory of the one before, with the same results in it. */
static void recycled(void)
{
    static cl_uint result[ITEMS];
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    for (int round = 0; round < 8; round++) {
        cl_mem buffer = create_buffer(&session, 0, SIZE, NULL);
        run_on(&session, program, "count", NULL, buffer);
        CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, SIZE, result, 0, NULL, NULL));
        CHECK(clFinish(session.queue));
        CHECK(clReleaseMemObject(buffer));
    }
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

static void unread_allocation(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    void *allocation = clSVMAlloc(session.context, 0, SIZE, 0);
    cl_kernel kernel = create_kernel(program, "count");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, allocation));
    enqueue(&session, kernel);
    CHECK(clFinish(session.queue));
    clSVMFree(session.context, allocation);
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

SAMPLE_MAIN(SCENARIO(stale_scratch), SCENARIO(unread_host_memory), SCENARIO(unread_released),
            SCENARIO(unread_allocation), SCENARIO(partly_read_host_memory), SCENARIO(scratch),
            SCENARIO(recycled))
