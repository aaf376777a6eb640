/* Programs that do what OpenCL leaves undefined, for `cltape check`:
 *
 *     undefined SCENARIO SLIP FOLDER
 *
 * With a SLIP of 0 each is its own legal twin. FOLDER has undefined.cl. */
#include "tests/samples/support/rig.h"

#include <sched.h>
#include <stdatomic.h>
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

/* Launches one case of a kernel that takes buffers. */
static void launch_between(const char *name, cl_int way, size_t items, cl_mem in, cl_mem out)
{
    cl_kernel kernel = create_kernel(program, name);
    SET_ARG(kernel, 2, out);
    SET_ARG(kernel, 3, in);
    SET_ARG(kernel, 4, in);
    CHECK(clSetKernelArg(kernel, 5, GROUP * sizeof(float), NULL));
    launch_cases(kernel, items, way, way + 1);
}

static void launch_copy(size_t items, cl_mem in, cl_mem out)
{
    launch_between("bounds", 8, items, in, out);
}

/* A kernel copies a buffer whose last element is unwritten. The legal twin crops that. */
static void rim(void)
{
    const size_t size = ITEMS * sizeof(float), inner_size = size - sizeof(float);
    begin_with_program();
    cl_mem in = create_buffer(&session, 0, size, NULL),
           out = create_buffer(&session, 0, size, NULL);
    write_buffer(session.queue, in, inner_size, zeroes);
    launch_copy(ITEMS, in, out);
    read_buffer(session.queue, out, slip ? size : inner_size, zeroes);
    CHECK(clReleaseMemObject(in));
    CHECK(clReleaseMemObject(out));
    end();
}

/* A kernel stores each value that a byte can have in a word of its own. A slip leaves one out. */
static void lone_bytes(void)
{
    const size_t items = 256, size = items * sizeof(float);
    begin_with_program();
    cl_mem words = create_buffer(&session, 0, size, NULL),
           out = create_buffer(&session, CL_MEM_COPY_HOST_PTR, size, zeroes);
    launch_between("unset", 5, items, out, words);
    launch_copy(items, words, out);
    read_buffer(session.queue, out, size, zeroes);
    CHECK(clReleaseMemObject(words));
    CHECK(clReleaseMemObject(out));
    end();
}

/* A kernel works on the first half of a buffer while the second is mapped, and then while another
 * queue writes that. With a slip, those take all of the buffer. */
static void halves(void)
{
    const size_t half = ITEMS * sizeof(float);
    begin_with_program();
    size_t start = slip ? 0 : half, size = 2 * half - start;
    cl_command_queue other = create_queue(&session, 0);
    cl_mem in = create_buffer(&session, CL_MEM_COPY_HOST_PTR, half, zeroes),
           out = create_buffer(&session, CL_MEM_COPY_HOST_PTR, 2 * half, zeroes);
    void *mapped = clEnqueueMapBuffer(session.queue, out, CL_TRUE, CL_MAP_READ, start, size, 0,
                                      NULL, NULL, NULL);
    launch_copy(ITEMS, in, out);
    CHECK(clEnqueueUnmapMemObject(session.queue, out, mapped, 0, NULL, NULL));
    CHECK(clEnqueueWriteBuffer(other, out, CL_TRUE, start, size, zeroes, 0, NULL, NULL));
    CHECK(clReleaseCommandQueue(other));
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

/* The kernel does not write in this case, so its input can stand in for its output. */
static void dummy_image(void)
{
    begin_with_program();
    run_on_images(true, 5, 6);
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
    uint8_t *small = make_bytes(FIRST_SEED), earlier[BYTES];
    /* An unfinished read before an ordinary blocking write must not end the recorder's watch. */
    CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_FALSE, 0, BYTES, earlier, 0, NULL, NULL));
    write_buffer(session.queue, buffer, BYTES, zeroes);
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

static uint8_t source[BYTES];
static atomic_bool is_write_enqueued, is_source_filled;

static void CL_CALLBACK fill_source(void *unused)
{
    (void)unused;
    while (!is_write_enqueued)
        sched_yield();
    fill_random(source, BYTES, OTHER_SEED);
    is_source_filled = true;
}

static void CL_CALLBACK fill_on_destruction(cl_mem buffer, void *unused)
{
    (void)buffer;
    fill_source(unused);
}

static void write_source(cl_mem buffer)
{
    CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_FALSE, 0, BYTES, source, 0, NULL, NULL));
    is_write_enqueued = true;
    CHECK(clFlush(session.queue));
    CHECK(clReleaseMemObject(buffer));
}

/* The native kernel runs before the write, so it may fill the source. */
static void native_fill(void)
{
    begin();
    CHECK(clEnqueueNativeKernel(session.queue, fill_source, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    write_source(create_buffer(&session, 0, BYTES, NULL));
    end();
}

/* A buffer's destruction shows that the write to its sub-buffer is complete. */
static void destructor_fill(void)
{
    begin();
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, BYTES, zeroes);
    CHECK(clSetMemObjectDestructorCallback(buffer, fill_on_destruction, NULL));
    write_source(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                   &(cl_buffer_region){0, BYTES}, NULL));
    CHECK(clReleaseMemObject(buffer));
    while (!is_source_filled)
        sched_yield();
    end();
}

SAMPLE_MAIN(SCENARIO(kernels), SCENARIO(edges), SCENARIO(rim), SCENARIO(lone_bytes),
            SCENARIO(halves), SCENARIO(same_image), SCENARIO(dummy_image), SCENARIO(commands),
            SCENARIO(early_reuse), SCENARIO(native_fill), SCENARIO(destructor_fill))
