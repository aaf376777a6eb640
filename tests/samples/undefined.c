/* Programs that do what OpenCL leaves undefined, for `cltape check`:
 *
 *     undefined SCENARIO SLIP FOLDER
 *
 * With a SLIP of 0 each is its own legal twin. FOLDER has undefined.cl. */
#include "tests/samples/support/rig.h"

#include <stdio.h>

enum {
    GROUP = 16,
    ITEMS = 4 * GROUP,
    MANY_ITEMS = 4000 * GROUP,
    LARGE_BYTES = 1 << 20,
};

static struct session session;
static cl_program program;
static cl_int slip;
static char zeroes[LARGE_BYTES];

static void begin(void)
{
    session = open_session();
    slip = *scenario_argument(0) == '1';
}

static void begin_with_program(void)
{
    char options[4096];
    begin();
    snprintf(options, sizeof(options), "-I %s", scenario_argument(1));
    program = build_program(&session, "#include \"undefined.cl\"\n", options);
}

static void end(void)
{
    CHECK(clFinish(session.queue));
    if (program)
        CHECK(clReleaseProgram(program));
    close_session(&session);
}

/* Launches the cases from `way` up to `end_way`, and releases the kernel. */
static void launch_cases(cl_kernel kernel, size_t items, cl_int way, cl_int end_way)
{
    SET_ARG(kernel, 1, slip);
    for (; way < end_way; way++) {
        SET_ARG(kernel, 0, way);
        CHECK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &items, &(size_t){GROUP}, 0,
                                     NULL, NULL));
    }
    CHECK(clReleaseKernel(kernel));
}

static void run_on_buffers(const char *name, size_t items, cl_int way, cl_int end_way)
{
    static const cl_mem_flags flags[] = {CL_MEM_COPY_HOST_PTR,
                                         CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, 0};
    cl_kernel kernel = create_kernel(program, name);
    cl_mem buffers[COUNT(flags)];
    for (cl_uint i = 0; i < COUNT(flags); i++) {
        buffers[i] =
            create_buffer(&session, flags[i], items * sizeof(float), flags[i] ? zeroes : NULL);
        SET_ARG(kernel, 2 + i, buffers[i]);
    }
    CHECK(clSetKernelArg(kernel, 5, GROUP * sizeof(float), NULL));
    launch_cases(kernel, items, way, end_way);
    for (size_t i = 0; i < COUNT(flags); i++)
        CHECK(clReleaseMemObject(buffers[i]));
}

static void run_on_images(bool are_same, cl_int way, cl_int end_way)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_kernel kernel = create_kernel(program, "images");
    cl_sampler sampler = clCreateSampler(session.context, CL_FALSE, CL_ADDRESS_CLAMP,
                                         slip ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, NULL);
    cl_mem images[2];
    for (size_t i = 0; i < COUNT(images); i++)
        images[i] = clCreateImage2D(session.context, CL_MEM_COPY_HOST_PTR, &format, ITEMS, 2, 0,
                                    zeroes, NULL);
    SET_ARG(kernel, 2, images[0]);
    SET_ARG(kernel, 3, images[!are_same]);
    SET_ARG(kernel, 4, sampler);
    launch_cases(kernel, ITEMS, way, end_way);
    CHECK(clFinish(session.queue));
    CHECK(clReleaseSampler(sampler));
    for (size_t i = 0; i < COUNT(images); i++)
        CHECK(clReleaseMemObject(images[i]));
}

static void kernels(void)
{
    begin_with_program();
    run_on_buffers("bounds", ITEMS, 0, 9);
    run_on_buffers("races", ITEMS, 0, 7);
    run_on_buffers("unset", ITEMS, 0, 5);
    run_on_images(false, 0, 4);
    end();
}

/* The last work-item of a large launch writes beyond its buffer, and then one reads beyond. */
static void edges(void)
{
    begin_with_program();
    run_on_buffers("bounds", MANY_ITEMS, 1, 3);
    end();
}

/* A kernel copies a buffer whose last element is unwritten. The legal twin crops that. */
static void rim(void)
{
    const size_t size = ITEMS * sizeof(float), inner_size = size - sizeof(float);
    begin_with_program();
    cl_kernel kernel = create_kernel(program, "bounds");
    cl_mem in = create_buffer(&session, 0, size, NULL),
           out = create_buffer(&session, 0, size, NULL);
    write_buffer(session.queue, in, inner_size, zeroes);
    SET_ARG(kernel, 2, out);
    SET_ARG(kernel, 3, in);
    SET_ARG(kernel, 4, in);
    CHECK(clSetKernelArg(kernel, 5, GROUP * sizeof(float), NULL));
    launch_cases(kernel, ITEMS, 8, 9);
    read_buffer(session.queue, out, slip ? size : inner_size, zeroes);
    CHECK(clReleaseMemObject(in));
    CHECK(clReleaseMemObject(out));
    end();
}

static void same_image(void)
{
    begin_with_program();
    run_on_images(slip, 4, 5);
    end();
}

/* The legal twin fills in the bytes, and sends them back. */
static void read_new_buffer(void)
{
    char bytes[BYTES];
    cl_mem buffer = create_buffer(&session, 0, BYTES, NULL);
    read_buffer(session.queue, buffer, BYTES, bytes);
    fill_random(bytes, BYTES, FIRST_SEED);
    if (!slip)
        write_buffer(session.queue, buffer, BYTES, bytes);
    CHECK(clReleaseMemObject(buffer));
}

static void race_two_queues(cl_mem buffer)
{
    cl_command_queue other = create_queue(&session, 0);
    cl_event first;
    CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_FALSE, 0, BYTES, zeroes, 0, NULL, &first));
    CHECK(clFlush(session.queue));
    CHECK(clEnqueueFillBuffer(other, buffer, "x", 1, 0, BYTES, !slip, slip ? NULL : &first, NULL));
    CHECK(clFinish(other));
    await_event(first);
    CHECK(clReleaseCommandQueue(other));
}

static void write_beside_mapping(cl_mem buffer)
{
    void *mapped = clEnqueueMapBuffer(session.queue, buffer, CL_TRUE, CL_MAP_READ, BYTES / 2,
                                      BYTES / 2, 0, NULL, NULL, NULL);
    write_buffer(session.queue, buffer, BYTES / 2 + (size_t)slip, zeroes);
    CHECK(clEnqueueUnmapMemObject(session.queue, buffer, mapped, 0, NULL, NULL));
}

static void commands(void)
{
    begin();
    cl_mem buffer = create_buffer(&session, 0, BYTES, NULL);
    read_new_buffer();
    race_two_queues(buffer);
    write_beside_mapping(buffer);
    EXPECT(slip ? CL_MEM_COPY_OVERLAP : CL_SUCCESS,
           clEnqueueCopyBuffer(session.queue, buffer, buffer, 0, BYTES / 2 - (size_t)slip,
                               BYTES / 2, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    end();
}

/* Of the sources of two writes, one is overwritten and the other is unmapped. With a slip, run it
 * on a driver that drops the writes. */
static void early_reuse(void)
{
    begin();
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, LARGE_BYTES, zeroes);
    uint8_t *small = make_bytes(FIRST_SEED);
    CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_FALSE, 0, LARGE_BYTES, zeroes, 0, NULL,
                               NULL));
    CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_FALSE, 0, BYTES, small, 0, NULL, NULL));
    CHECK(slip ? clFlush(session.queue) : clFinish(session.queue));
    fill_random(zeroes, LARGE_BYTES, OTHER_SEED);
    drop_bytes(small);
    read_buffer(session.queue, buffer, BYTES, zeroes);
    CHECK(clReleaseMemObject(buffer));
    end();
}

SAMPLE_MAIN(SCENARIO(kernels), SCENARIO(edges), SCENARIO(rim), SCENARIO(same_image),
            SCENARIO(commands), SCENARIO(early_reuse))
