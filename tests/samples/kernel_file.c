/* Runs the kernel `compute` from a file, for tests that bring their own:
 *
 *     kernel_file SCENARIO FILE OPTIONS LOCAL_SIZE
 *
 * A local size of 0 leaves it to the driver. */
#include "tests/samples/support/sample.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ITEMS = 256,
    SIZE = 32 * ITEMS,
    SIDE = 16,
};

static const char *read_source(void)
{
    static char source[1 << 14];
    FILE *file = fopen(scenario_argument(0), "re");
    REQUIRE(file && fread(source, 1, sizeof(source) - 1, file));
    fclose(file);
    return source;
}

static cl_kernel build_file(const struct session *session, const char *name)
{
    cl_program program =
        build_program(session, read_source(), *scenario_argument(1) ? scenario_argument(1) : NULL);
    cl_kernel kernel = create_kernel(program, name);
    CHECK(clReleaseProgram(program));
    return kernel;
}

/* A launch that the device refuses is left out, as a program with a fallback would. */
static void launch_on(const struct session *session, const char *name, cl_mem memory)
{
    const size_t items = ITEMS, local = strtoul(scenario_argument(2), NULL, 10);
    cl_kernel kernel = build_file(session, name);
    SET_ARG(kernel, 0, memory);
    cl_int status = clEnqueueNDRangeKernel(session->queue, kernel, 1, NULL, &items,
                                           local ? &local : NULL, 0, NULL, NULL);
    REQUIRE(status == CL_SUCCESS || status == CL_INVALID_WORK_GROUP_SIZE);
    CHECK(clReleaseKernel(kernel));
}

static void run_on_buffer(cl_mem_flags flags, size_t shift)
{
    static char bytes[SIZE];
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, flags, SIZE, flags ? bytes : NULL);
    cl_mem copy = create_buffer(&session, 0, SIZE + shift, NULL);
    launch_on(&session, "compute", buffer);
    if (shift)
        CHECK(clEnqueueCopyBuffer(session.queue, buffer, copy, 0, shift, SIZE, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(session.queue, shift ? copy : buffer, CL_TRUE, shift, SIZE, bytes, 0,
                              NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseMemObject(copy));
    close_session(&session);
}

static void zeroed(void)
{
    run_on_buffer(CL_MEM_COPY_HOST_PTR, 0);
}

/* The kernel has two parameters, and gets one buffer for both. */
static void twice(void)
{
    static char bytes[SIZE];
    const size_t items = ITEMS;
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, bytes);
    cl_kernel kernel = build_file(&session, "compute");
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, buffer);
    CHECK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
}

static void fresh(void)
{
    run_on_buffer(0, 0);
}

/* The result is read from a copy that begins 4 bytes into its buffer. */
static void shifted(void)
{
    run_on_buffer(CL_MEM_COPY_HOST_PTR, 4);
}

/* The file's kernel `prepare` runs first, on the same buffer. */
static void run_both(bool reads_between)
{
    static const char *const kernels[] = {"prepare", "compute"};
    static char bytes[SIZE];
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, bytes);
    for (size_t i = 0; i < 2; i++) {
        launch_on(&session, kernels[i], buffer);
        if (i || reads_between)
            CHECK(
                clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, SIZE, bytes, 0, NULL, NULL));
    }
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
}

static void prepared(void)
{
    run_both(false);
}

static void read_between(void)
{
    run_both(true);
}

/* The file's kernel `prepare` gets the first half of a buffer, and then `compute` the second. */
static void halves(void)
{
    static const char *const kernels[] = {"prepare", "compute"};
    static char bytes[SIZE];
    struct session session = open_session();
    cl_mem whole = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, bytes), parts[2];
    for (size_t i = 0; i < 2; i++)
        parts[i] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){i * SIZE / 2, SIZE / 2}, NULL);
    for (size_t i = 0; i < 2; i++)
        launch_on(&session, kernels[i], parts[i]);
    CHECK(clEnqueueReadBuffer(session.queue, whole, CL_TRUE, 0, SIZE, bytes, 0, NULL, NULL));
    for (size_t i = 0; i < 2; i++)
        CHECK(clReleaseMemObject(parts[i]));
    CHECK(clReleaseMemObject(whole));
    close_session(&session);
}

/* One program is built and run as usual, and then with the macro AGAIN for its only option. */
static void rebuilt(void)
{
    static char bytes[SIZE];
    const size_t items = ITEMS;
    const char *const options[] = {scenario_argument(1), "-DAGAIN"};
    struct session session = open_session();
    cl_program program = create_program(&session, read_source());
    for (size_t i = 0; i < COUNT(options); i++) {
        cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, bytes);
        CHECK(clBuildProgram(program, 0, NULL, options[i], NULL, NULL));
        cl_kernel kernel = create_kernel(program, "compute");
        SET_ARG(kernel, 0, buffer);
        CHECK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, SIZE, bytes, 0, NULL, NULL));
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseMemObject(buffer));
    }
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

/* After `compute`, the file is built once more for a kernel that is never launched. */
static void then_idle(void)
{
    zeroed();
    struct session session = open_session();
    cl_mem none = NULL;
    cl_kernel kernel = build_file(&session, "prepare");
    SET_ARG(kernel, 0, none);
    CHECK(clReleaseKernel(kernel));
    close_session(&session);
}

static void picture(void)
{
    static char pixels[SIDE][SIDE][4];
    const cl_image_format format = {CL_BGRA, CL_UNORM_INT8};
    const size_t origin[3] = {0}, region[3] = {SIDE, SIDE, 1};
    struct session session = open_session();
    cl_mem image = clCreateImage2D(session.context, 0, &format, SIDE, SIDE, 0, NULL, NULL);
    launch_on(&session, "compute", image);
    CHECK(clEnqueueReadImage(session.queue, image, CL_TRUE, origin, region, 0, 0, pixels, 0, NULL,
                             NULL));
    CHECK(clReleaseMemObject(image));
    close_session(&session);
}

SAMPLE_MAIN(SCENARIO(zeroed), SCENARIO(twice), SCENARIO(fresh), SCENARIO(shifted),
            SCENARIO(prepared), SCENARIO(read_between), SCENARIO(halves), SCENARIO(rebuilt),
            SCENARIO(then_idle), SCENARIO(picture))
