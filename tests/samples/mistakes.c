/* Programs with a call that fails. Each carries on, and succeeds if the error was the right one. */
#include "tests/samples/support/sample.h"

#include <stdlib.h>

enum {
    SIZE = 1024
};

static const char blend_source[] =
    "kernel void blend(global float *out, float weight, global const float *in)\n"
    "{\n"
    "    out[get_global_id(0)] = weight * in[get_global_id(0)];\n"
    "}\n";

static struct session session;
static cl_kernel kernel;
static cl_mem buffer;

static void prepare_without_weight(void)
{
    session = open_session();
    kernel = build_kernel(&session, blend_source, "blend");
    buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 2, buffer);
}

static cl_int try_launch(size_t global, size_t local)
{
    return clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
}

static void unset_argument(void)
{
    prepare_without_weight();
    EXPECT(CL_INVALID_KERNEL_ARGS, try_launch(1, 1));
}

/* Given options, PoCL does not describe a kernel's parameters. */
static void undescribed_arguments(void)
{
    session = open_session();
    cl_program program = build_program(&session, blend_source, scenario_argument(0));
    kernel = create_kernel(program, "blend");
    CHECK(clReleaseProgram(program));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, sizeof(float), NULL));
    EXPECT(CL_INVALID_KERNEL_ARGS, try_launch(1, 1));
}

/* The global and the local size follow the scenario's name. */
static void local_size(void)
{
    const float weight = 2;
    prepare_without_weight();
    SET_ARG(kernel, 1, weight);
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, try_launch(strtoul(scenario_argument(0), NULL, 10),
                                                  strtoul(scenario_argument(1), NULL, 10)));
}

/* Undefined on PoCL, so run it on a driver that refuses the read. */
static void use_after_release(void)
{
    char result[SIZE];
    session = open_session();
    buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    CHECK(clRetainMemObject(buffer));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clFlush(session.queue));
    CHECK(clReleaseMemObject(buffer));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, SIZE, result, 0, NULL, NULL));
}

static void fail_to_build(const char *source, const char *options)
{
    session = open_session();
    cl_program program = create_program(&session, source);
    EXPECT(CL_BUILD_PROGRAM_FAILURE,
           clBuildProgram(program, 1, &session.device, options, NULL, NULL));
    CHECK(clReleaseProgram(program));
}

static void compile_error(void)
{
    fail_to_build("kernel void broken(global int *out)\n"
                  "{\n"
                  "    out[0] = 1;\n"
                  "    out[1] = misspelt + 41;\n"
                  "}\n",
                  NULL);
}

static void renumbered_compile_error(void)
{
    fail_to_build("#line 100\nkernel void broken(void)\n{ misspelt; }\n", NULL);
}

/* Some drivers crash on this. */
static void missing_wait_list(void)
{
    session = open_session();
    EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(session.queue, 1, NULL, NULL));
}

static void impossible_images(void)
{
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1 << 30, .image_height = 1};
    session = open_session();
    REQUIRE(!clCreateImage(session.context, 0, &format, &desc, NULL, NULL));
    desc.image_width = 1;
    format.image_channel_order = CL_RGB;
    REQUIRE(!clCreateImage(session.context, 0, &format, &desc, NULL, NULL));
}

/* Quotes, terminal controls and bytes that are not UTF-8, in a source, its log and its options. */
static void awkward_text(void)
{
    fail_to_build("kernel void k(void) { wrong; } // '); DROP TABLE calls; \"\\ \033[2J \xff\xfe\n",
                  "-DTITLE=\033]0;x\007");
}

static void make_probes(void)
{
    const cl_device_info unknown_query = 0x7abc;
    cl_uint count;
    size_t size;
    session = open_session();
    EXPECT(CL_DEVICE_NOT_FOUND,
           clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count));
    EXPECT(CL_INVALID_VALUE, clGetDeviceInfo(session.device, unknown_query, 0, NULL, &size));
}

static void probes(void)
{
    make_probes();
    close_session(&session);
}

static void probes_and_two_failures(void)
{
    char result[SIZE];
    cl_int status;
    make_probes();
    REQUIRE(!clCreateBuffer(session.context, CL_MEM_READ_WRITE, 0, NULL, &status));
    EXPECT(CL_INVALID_BUFFER_SIZE, status);
    buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    EXPECT(CL_INVALID_VALUE,
           clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 8, SIZE, result, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
}

/* Whether this fails is up to the driver. */
static void tolerated_flush(void)
{
    session = open_session();
    clFlush(session.queue);
    close_session(&session);
}

static void leak(void)
{
    session = open_session();
    CHECK(clReleaseMemObject(create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL)));
    buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    close_session(&session);
}

SAMPLE_MAIN(SCENARIO(unset_argument), SCENARIO(local_size), SCENARIO(use_after_release),
            SCENARIO(compile_error), SCENARIO(awkward_text), SCENARIO(probes),
            SCENARIO(probes_and_two_failures), SCENARIO(tolerated_flush), SCENARIO(leak),
            SCENARIO(undescribed_arguments), SCENARIO(renumbered_compile_error),
            SCENARIO(missing_wait_list), SCENARIO(impossible_images))
