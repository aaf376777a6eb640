/* A command waits for a user event during the first three launches, after which a recording can
 * begin. The kernel's next launch gives the result. */
#include "tests/samples/support/rig.h"

#include <string.h>

static struct rig rig;
static cl_event start;

static void open_waiting_rig(void)
{
    rig = open_rig();
    start = create_user_event(&rig);
}

static void launch_elsewhere(int count)
{
    struct rig other = rig;
    other.queue = create_queue(&rig.session, 0);
    cl_mem scratch = create_buffer(&rig.session, 0, BYTES, NULL);
    while (count--)
        increment(&other, scratch);
    CHECK(clFinish(other.queue));
}

static void increment_after(cl_event event, cl_mem buffer)
{
    SET_ARG(rig.increment, 0, buffer);
    CHECK(clEnqueueNDRangeKernel(rig.queue, rig.increment, 1, NULL, &(size_t){BYTES}, &(size_t){1},
                                 1, &event, NULL));
}

static void launch_on_host_memory(void)
{
    open_waiting_rig();
    cl_mem host = create_buffer(&rig.session, CL_MEM_USE_HOST_PTR, BYTES, make_bytes(OTHER_SEED));
    increment_after(start, host);
    launch_elsewhere(2);
    complete_user_event(start);
    CHECK(clFinish(rig.queue));
    expect_buffer(&rig, host, OTHER_SEED, 1);
}

static void fill_of_shared_memory(void)
{
    open_waiting_rig();
    uint8_t *shared = clSVMAlloc(rig.session.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    need(shared);
    memset(shared, 0, BYTES);
    CHECK(clEnqueueSVMMemFill(rig.queue, shared, &(uint8_t){7}, 1, BYTES, 1, &start, NULL));
    launch_elsewhere(3);
    complete_user_event(start);
    CHECK(clSetKernelArgSVMPointer(rig.increment, 0, shared));
    launch(rig.queue, rig.increment, BYTES);
    CHECK(clFinish(rig.queue));
    REQUIRE(shared[0] == 8);
}

/* A launch has failed while the one before it still waits. */
static void failed_launch(void)
{
    open_waiting_rig();
    cl_event failing = create_user_event(&rig);
    cl_mem scratch = create_buffer(&rig.session, 0, BYTES, NULL);
    increment_after(start, scratch);
    increment_after(failing, scratch);
    CHECK(clSetUserEventStatus(failing, -1));
    launch_elsewhere(1);
    complete_user_event(start);
    clFinish(rig.queue);
    rig.queue = create_queue(&rig.session, 0);
    increment(&rig, rig.buffer);
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
}

SAMPLE_MAIN(SCENARIO(launch_on_host_memory), SCENARIO(fill_of_shared_memory),
            SCENARIO(failed_launch))
