/* Data that passes from one kernel to another through a pipe. */
#include "tests/samples/support/rig.h"

static const char source[] =
    "kernel void feed(global const uchar *bytes, write_only pipe uint out)\n"
    "{\n"
    "    uint packet = get_global_id(0) << 8 | bytes[get_global_id(0)];\n"
    "    write_pipe(out, &packet);\n"
    "}\n"
    "kernel void increment(global uchar *bytes, read_only pipe uint in)\n"
    "{\n"
    "    uint packet;\n"
    "    if (read_pipe(in, &packet) == 0)\n"
    "        bytes[packet >> 8] = packet + 1;\n"
    "}\n";

static void between_kernels(void)
{
    struct session session = open_session();
    need(device_number(session.device, CL_DEVICE_PIPE_SUPPORT));
    cl_program program = build_program(&session, source, "-cl-std=CL2.0");
    cl_kernel feed = create_kernel(program, "feed");
    struct rig rig = open_rig_with(session, create_kernel(program, "increment"));
    cl_int status;
    cl_mem pipe = clCreatePipe(session.context, 0, sizeof(cl_uint), BYTES, NULL, &status);
    CHECK(status);

    SET_ARG(feed, 0, rig.buffer);
    SET_ARG(feed, 1, pipe);
    launch(rig.queue, feed, BYTES);
    SET_ARG(rig.increment, 1, pipe);
    use_and_close_rig(&rig);

    CHECK(clReleaseMemObject(pipe));
    CHECK(clReleaseKernel(feed));
    CHECK(clReleaseProgram(program));
}

SAMPLE_MAIN(SCENARIO(between_kernels))
