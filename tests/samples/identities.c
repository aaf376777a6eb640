/* Values that look like one object, and are another or none. */
#include "tests/samples/support/rig.h"

enum {
    GENERATIONS = 50,
};

static void reused_handles(void)
{
    struct rig rig = open_rig();
    for (unsigned seed = 0; seed < GENERATIONS; seed++) {
        uint8_t *bytes = make_bytes(seed);
        cl_mem buffer = create_buffer(&rig.session, CL_MEM_COPY_HOST_PTR, BYTES, bytes);
        cl_event read;
        increment(&rig, buffer);
        CHECK(clEnqueueReadBuffer(rig.queue, buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, &read));
        await_event(read);
        consume_bytes(bytes, seed, 1);
        CHECK(clReleaseMemObject(buffer));
    }
    close_rig(&rig);
}

/* The program lets go of its context, and gets it back from the queue. */
static void handle_from_query(void)
{
    struct rig rig = open_rig();
    CHECK(clReleaseContext(rig.session.context));
    CHECK(clGetCommandQueueInfo(rig.queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                &rig.session.context, NULL));
    CHECK(clRetainContext(rig.session.context));
    cl_mem copy = create_buffer(&rig.session, 0, BYTES, NULL);
    CHECK(clEnqueueCopyBuffer(rig.queue, rig.buffer, copy, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(clReleaseMemObject(rig.buffer));
    rig.buffer = copy;
    use_and_close_rig(&rig);
}

static const char echo_source[] =
    "typedef global ulong *words;\n"
    "kernel void increment(global uchar *bytes, words echo, ulong buffer, long sampler,\n"
    "                      global uchar *absent, local uchar *scratch)\n"
    "{\n"
    "    scratch[0] = absent ? 2 : 1;\n"
    "    bytes[get_global_id(0)] += scratch[0];\n"
    "    if (get_global_id(0) == 0)\n"
    "        vstore2((ulong2)(buffer, sampler), 0, echo);\n"
    "}\n";

/* Live handles go in as numbers and come back out, so a replay must pass these very numbers. */
static void echo_handles(const char *options)
{
    struct session session = open_session();
    cl_program program = build_program(&session, echo_source, options);
    struct rig rig = open_rig_with(session, create_kernel(program, "increment"));
    cl_sampler sampler =
        clCreateSampler(session.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    cl_ulong sent[] = {(uintptr_t)rig.buffer, (uintptr_t)sampler}, received[COUNT(sent)];
    cl_mem echo = create_buffer(&session, 0, sizeof(sent), NULL), absent = NULL;
    SET_ARG(rig.increment, 1, echo);
    SET_ARG(rig.increment, 2, sent[0]);
    SET_ARG(rig.increment, 3, sent[1]);
    SET_ARG(rig.increment, 4, absent);
    CHECK(clSetKernelArg(rig.increment, 5, sizeof(cl_mem), NULL));
    increment(&rig, rig.buffer);
    read_buffer(rig.queue, echo, sizeof(received), received);
    REQUIRE(received[0] == sent[0] && received[1] == sent[1]);
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);

    CHECK(clReleaseMemObject(echo));
    CHECK(clReleaseSampler(sampler));
    CHECK(clReleaseProgram(program));
    close_rig(&rig);
}

static void handle_as_scalar(void)
{
    echo_handles(NULL);
}

/* With options, and none of them -cl-kernel-arg-info, PoCL does not describe the arguments. */
static void handle_as_scalar_with_options(void)
{
    echo_handles("-DUNUSED");
}

static void cloned_kernel(void)
{
    struct rig rig = open_rig();
    cl_int status;
    SET_ARG(rig.increment, 0, rig.buffer);
    cl_kernel clone = clCloneKernel(rig.increment, &status);
    CHECK(status);
    CHECK(clReleaseKernel(rig.increment));
    rig.increment = clone;
    launch(rig.queue, clone, BYTES);
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(reused_handles), SCENARIO(handle_from_query), SCENARIO(handle_as_scalar),
            SCENARIO(handle_as_scalar_with_options), SCENARIO(cloned_kernel))
