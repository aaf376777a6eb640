/* Programs that one device can run as they are, and another only after adaptation or not at all. */
#include "tests/samples/support/rig.h"

enum {
    PART = 128 /* PoCL's alignment, and a quarter of most others' */
};

/* The part and the whole see each other's changes, by kernel, map and read. */
static void closely_aligned_part(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(OTHER_SEED), whole_bytes[PART + BYTES];
    cl_mem whole = create_buffer(&rig.session, 0, sizeof(whole_bytes), NULL);
    cl_int status;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){PART, BYTES}, &status);
    CHECK(status);
    CHECK(clEnqueueWriteBuffer(rig.queue, whole, CL_TRUE, PART, BYTES, bytes, 0, NULL, NULL));
    increment(&rig, part);
    uint8_t *mapped = clEnqueueMapBuffer(rig.queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         BYTES, 0, NULL, NULL, &status);
    CHECK(status);
    for (size_t i = 0; i < BYTES; i++)
        mapped[i]++;
    CHECK(clEnqueueUnmapMemObject(rig.queue, part, mapped, 0, NULL, NULL));
    increment(&rig, part);
    CHECK(clReleaseMemObject(part));
    CHECK(clEnqueueReadBuffer(rig.queue, whole, CL_TRUE, PART, BYTES, bytes, 0, NULL, NULL));
    consume_bytes(bytes, OTHER_SEED, 3);
    CHECK(clReleaseMemObject(whole));
    close_rig(&rig);
}

static void out_of_order_queue(void)
{
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, 0};
    struct session session = open_session();
    cl_int status;
    CHECK(clReleaseCommandQueue(session.queue));
    session.queue =
        clCreateCommandQueueWithProperties(session.context, session.device, properties, &status);
    CHECK(status);
    struct rig rig = open_rig_with(session, NULL);
    cl_event done;
    cl_ulong end;
    increment(&rig, rig.buffer);
    CHECK(clEnqueueBarrierWithWaitList(rig.queue, 0, NULL, &done));
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
    CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL));
    CHECK(clReleaseEvent(done));
    close_rig(&rig);
}

/* In a queue that keeps its order, the second read would wait for ever behind the first. */
static void overtaking(void)
{
    struct rig rig = open_rig();
    cl_command_queue queue = create_queue(&rig.session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event user_event = create_user_event(&rig);
    uint8_t *bytes = make_bytes(0), later[1];
    CHECK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, sizeof(later), later, 1, &user_event,
                              NULL));
    cl_event read;
    CHECK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, &read));
    await_event(read);
    consume_bytes(bytes, FIRST_SEED, 0);
    complete_user_event(user_event);
    CHECK(clFinish(queue));
    CHECK(clReleaseCommandQueue(queue));
    use_and_close_rig(&rig);
}

/* PoCL up to 6.0 offers none, and ends the process when it is asked for one. */
static void queue_on_device(void)
{
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    struct session session = open_session();
    clCreateCommandQueueWithProperties(session.context, session.device, properties, NULL);
}

SAMPLE_MAIN(SCENARIO(queue_on_device), SCENARIO(closely_aligned_part), SCENARIO(out_of_order_queue),
            SCENARIO(overtaking))
