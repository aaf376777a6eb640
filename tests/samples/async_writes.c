/* Non-blocking writes whose source holds the right bytes only while the write runs. */
#include "tests/samples/support/rig.h"

#include <string.h>

static void start_write(cl_command_queue queue, cl_mem buffer, const uint8_t *bytes,
                        const cl_event *after, cl_event *event)
{
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, bytes, after ? 1 : 0, after,
                               event));
}

static void start_read(const struct rig *rig, size_t size, uint8_t *bytes, const cl_event *after,
                       cl_event *event)
{
    CHECK(clEnqueueReadBuffer(rig->queue, rig->buffer, CL_FALSE, 0, size, bytes, after ? 1 : 0,
                              after, event));
    CHECK(clFlush(rig->queue));
}

static cl_mem create_target(const struct rig *rig)
{
    return create_buffer(&rig->session, 0, BYTES, NULL);
}

static void check_and_close(const struct rig *rig, cl_mem target, unsigned seed)
{
    increment(rig, target);
    expect_buffer(rig, target, seed, 1);
    CHECK(clReleaseMemObject(target));
    close_rig(rig);
}

static void drop_source(cl_event event, cl_int status, void *bytes)
{
    (void)event;
    CHECK(status);
    drop_bytes(bytes);
}

static void dropped_in_callback(void)
{
    struct rig rig = open_rig();
    cl_mem target = create_target(&rig);
    uint8_t *bytes = make_bytes(OTHER_SEED);
    cl_event user_event = create_user_event(&rig), written;
    start_write(rig.queue, target, bytes, &user_event, &written);
    CHECK(clSetEventCallback(written, CL_COMPLETE, drop_source, bytes));
    CHECK(clReleaseEvent(written));
    complete_user_event(user_event);
    check_and_close(&rig, target, OTHER_SEED);
}

static void filled_behind_user_event(void)
{
    struct rig rig = open_rig();
    cl_mem target = create_target(&rig);
    uint8_t *bytes = make_bytes(0);
    cl_event user_event = create_user_event(&rig), written;
    CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &user_event, NULL));
    start_write(rig.queue, target, bytes, NULL, &written);
    fill_random(bytes, BYTES, OTHER_SEED);
    complete_user_event(user_event);
    await_event(written);
    drop_bytes(bytes);
    check_and_close(&rig, target, OTHER_SEED);
}

/* The read delivers the first `size` bytes, and the host the rest. */
static void relay(size_t size, bool second_queue)
{
    struct rig rig = open_rig();
    cl_command_queue queue = create_queue(&rig.session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem target = create_target(&rig);
    uint8_t *bytes = make_bytes(FIRST_SEED);
    memset(bytes, 0, size);

    cl_event user_event = create_user_event(&rig), read, written;
    start_read(&rig, size, bytes, &user_event, &read);
    start_write(second_queue ? queue : rig.queue, target, bytes, second_queue ? &read : NULL,
                &written);
    complete_user_event(user_event);
    await_event(written);
    drop_bytes(bytes);
    CHECK(clReleaseEvent(read));
    CHECK(clReleaseCommandQueue(queue));
    check_and_close(&rig, target, FIRST_SEED);
}

static void filled_by_earlier_read(void)
{
    relay(BYTES, false);
}

static void half_filled_by_earlier_read(void)
{
    relay(BYTES / 2, false);
}

static void filled_from_another_queue(void)
{
    relay(BYTES, true);
}

/* When the call is made, the source is not ready; when it returns, the source is free. */
static void blocking_after_pending_read(void)
{
    struct rig rig = open_rig();
    cl_mem target = create_target(&rig);
    uint8_t *bytes = make_bytes(0);
    increment(&rig, rig.buffer);
    start_read(&rig, BYTES, bytes, NULL, NULL);
    write_buffer(rig.queue, target, BYTES, bytes);
    drop_bytes(bytes);
    expect_buffer(&rig, target, FIRST_SEED, 1);
    CHECK(clReleaseMemObject(target));
    close_rig(&rig);
}

static void overwritten_by_later_read(void)
{
    struct rig rig = open_rig();
    cl_mem target = create_target(&rig);
    uint8_t *bytes = make_bytes(OTHER_SEED);
    cl_event user_event = create_user_event(&rig);
    start_write(rig.queue, target, bytes, &user_event, NULL);
    start_read(&rig, BYTES, bytes, NULL, NULL);
    complete_user_event(user_event);
    CHECK(clFinish(rig.queue));
    consume_bytes(bytes, FIRST_SEED, 0);
    check_and_close(&rig, target, OTHER_SEED);
}

/* One staging area carries two different contents, and the host sees only the second. */
static void filled_then_overwritten(void)
{
    struct rig rig = open_rig();
    cl_mem target = create_target(&rig);
    uint8_t *bytes = make_bytes(0);
    cl_event user_event = create_user_event(&rig);
    start_read(&rig, BYTES, bytes, &user_event, NULL);
    start_write(rig.queue, target, bytes, NULL, NULL);
    increment(&rig, rig.buffer);
    start_read(&rig, BYTES, bytes, NULL, NULL);
    complete_user_event(user_event);
    CHECK(clFinish(rig.queue));
    consume_bytes(bytes, FIRST_SEED, 1);
    check_and_close(&rig, target, FIRST_SEED);
}

static void open_in_callback(cl_event event, cl_int status, void *user_event)
{
    (void)event;
    CHECK(status);
    complete_user_event(user_event);
}

/* Events do not cross contexts, so a callback in one sets a user event in the other. */
static void filled_from_another_context(void)
{
    struct rig first = open_rig(), second = open_rig();
    cl_mem target = create_target(&second);
    uint8_t *bytes = make_bytes(0);
    cl_event user_event = create_user_event(&second), read, written;
    start_write(second.queue, target, bytes, &user_event, &written);
    start_read(&first, BYTES, bytes, NULL, &read);
    CHECK(clRetainEvent(user_event)); /* the write may end before the callback's call returns */
    CHECK(clSetEventCallback(read, CL_COMPLETE, open_in_callback, user_event));
    await_event(written);
    drop_bytes(bytes);
    CHECK(clReleaseEvent(read));
    close_rig(&first);
    CHECK(clReleaseEvent(user_event));
    check_and_close(&second, target, FIRST_SEED);
}

/* The usual way to pinned memory: a buffer stays mapped, and serves as the host side. */
static void through_mapped_staging(void)
{
    struct rig rig = open_rig();
    cl_mem staging = create_buffer(&rig.session, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    cl_int status;
    uint8_t *bytes = clEnqueueMapBuffer(rig.queue, staging, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        BYTES, 0, NULL, NULL, &status);
    CHECK(status);
    fill_random(bytes, BYTES, OTHER_SEED);
    start_write(rig.queue, rig.buffer, bytes, NULL, NULL);
    increment(&rig, rig.buffer);
    start_read(&rig, BYTES, bytes, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(rig.queue, staging, bytes, 0, NULL, NULL));
    expect_buffer(&rig, staging, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(staging));
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(dropped_in_callback), SCENARIO(filled_behind_user_event),
            SCENARIO(filled_by_earlier_read), SCENARIO(half_filled_by_earlier_read),
            SCENARIO(filled_from_another_queue), SCENARIO(blocking_after_pending_read),
            SCENARIO(overwritten_by_later_read), SCENARIO(filled_then_overwritten),
            SCENARIO(filled_from_another_context), SCENARIO(through_mapped_staging))
