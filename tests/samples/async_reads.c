/* Every way of learning that a non-blocking read has finished. Each scenario makes the bytes
 * unreadable right afterwards, so a recorder that looks too late fails. */
#include "tests/samples/support/rig.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

struct reading {
    struct rig rig;
    cl_command_queue queue;
    uint8_t *bytes;
    cl_event user_event, event;
    sem_t consumed;
};

/* A user event holds the read back, so that it cannot have finished by the time its call
 * returns. */
static void enqueue_read(struct reading *read, cl_command_queue_properties properties)
{
    read->rig = open_rig();
    increment(&read->rig, read->rig.buffer);
    CHECK(clFinish(read->rig.queue));
    read->queue = create_queue(&read->rig.session, properties);
    read->bytes = make_bytes(0);
    read->user_event = create_user_event(&read->rig);
    CHECK(clEnqueueReadBuffer(read->queue, read->rig.buffer, CL_FALSE, 0, BYTES, read->bytes, 1,
                              &read->user_event, &read->event));
    CHECK(clFlush(read->queue));
}

static void start_read(struct reading *read, cl_command_queue_properties properties)
{
    enqueue_read(read, properties);
    complete_user_event(read->user_event);
}

static void clean_up(struct reading *read)
{
    CHECK(clFinish(read->queue));
    CHECK(clReleaseEvent(read->event));
    CHECK(clReleaseCommandQueue(read->queue));
    close_rig(&read->rig);
}

static void consume(struct reading *read)
{
    consume_bytes(read->bytes, FIRST_SEED, 1);
    clean_up(read);
}

static cl_event mark(cl_command_queue queue, const cl_event *after)
{
    cl_event marker;
    CHECK(clEnqueueMarkerWithWaitList(queue, after ? 1 : 0, after, &marker));
    CHECK(clFlush(queue));
    return marker;
}

static void poll_until_complete(cl_event event)
{
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; sched_yield())
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                             NULL));
}

static void consume_and_post(cl_event event, cl_int status, void *data)
{
    struct reading *read = data;
    (void)event;
    CHECK(status);
    consume_bytes(read->bytes, FIRST_SEED, 1);
    CHECK(sem_post(&read->consumed));
}

static void consume_in_callback(struct reading *read, cl_event event, bool is_held_back)
{
    CHECK(sem_init(&read->consumed, 0, 0));
    CHECK(clSetEventCallback(event, CL_COMPLETE, consume_and_post, read));
    if (is_held_back)
        complete_user_event(read->user_event);
    CHECK(sem_wait(&read->consumed));
}

static void wait_for_event(void)
{
    struct reading read;
    start_read(&read, 0);
    CHECK(clWaitForEvents(1, &read.event));
    consume(&read);
}

static void finish(void)
{
    struct reading read;
    start_read(&read, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    CHECK(clFinish(read.queue));
    consume(&read);
}

static void polling(void)
{
    struct reading read;
    start_read(&read, 0);
    poll_until_complete(read.event);
    consume(&read);
}

static void polling_then_waiting(void)
{
    struct reading read;
    start_read(&read, 0);
    poll_until_complete(read.event);
    CHECK(clWaitForEvents(1, &read.event));
    consume(&read);
}

static void polling_then_finishing(void)
{
    struct reading read;
    start_read(&read, 0);
    poll_until_complete(read.event);
    CHECK(clFinish(read.queue));
    consume(&read);
}

/* The read changes nothing that the recorder could see, as the bytes are there already. */
static void poll_for_same_bytes(struct reading *read)
{
    enqueue_read(read, 0);
    complete_user_event(read->user_event);
    CHECK(clWaitForEvents(1, &read->event));
    CHECK(clReleaseEvent(read->event));
    CHECK(clEnqueueReadBuffer(read->queue, read->rig.buffer, CL_FALSE, 0, BYTES, read->bytes, 0,
                              NULL, &read->event));
    poll_until_complete(read->event);
    expect_bytes(read->bytes, FIRST_SEED, 1);
}

static void polling_then_reusing(void)
{
    struct reading read;
    poll_for_same_bytes(&read);
    fill_random(read.bytes, BYTES, OTHER_SEED);
    CHECK(clWaitForEvents(1, &read.event));
    clean_up(&read);
}

static void polling_then_freeing(void)
{
    struct reading read;
    poll_for_same_bytes(&read);
    consume(&read);
}

static void *overwrite_and_complete(void *data)
{
    struct reading *read = data;
    usleep(100 * 1000);
    fill_random(read->bytes, BYTES, OTHER_SEED);
    complete_user_event(read->user_event);
    return NULL;
}

static void overwrite_during_a_wait(struct reading *read)
{
    pthread_t other;
    read->user_event = create_user_event(&read->rig);
    CHECK(clEnqueueBarrierWithWaitList(read->queue, 1, &read->user_event, NULL));
    CHECK(pthread_create(&other, NULL, overwrite_and_complete, read));
    CHECK(clFinish(read->queue));
    CHECK(pthread_join(other, NULL));
}

static void polling_then_reusing_during_a_wait(void)
{
    struct reading read;
    poll_for_same_bytes(&read);
    overwrite_during_a_wait(&read);
    clean_up(&read);
}

/* The mapping is still open when the wait ends, but its new bytes are the program's. */
static void polling_a_map_then_writing_during_a_wait(void)
{
    struct reading map = {.rig = open_rig()};
    map.queue = map.rig.queue;
    increment(&map.rig, map.rig.buffer);
    map.bytes = clEnqueueMapBuffer(map.queue, map.rig.buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                                   0, BYTES, 0, NULL, &map.event, NULL);
    poll_until_complete(map.event);
    expect_bytes(map.bytes, FIRST_SEED, 1);
    overwrite_during_a_wait(&map);
    CHECK(clEnqueueUnmapMemObject(map.queue, map.rig.buffer, map.bytes, 0, NULL, NULL));
    CHECK(clReleaseEvent(map.event));
    close_rig(&map.rig);
}

static void polling_a_map_then_finishing(void)
{
    struct rig rig = open_rig();
    cl_event event;
    increment(&rig, rig.buffer);
    uint8_t *bytes = clEnqueueMapBuffer(rig.queue, rig.buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                                        0, BYTES, 0, NULL, &event, NULL);
    poll_until_complete(event);
    CHECK(clReleaseEvent(event));
    CHECK(clFinish(rig.queue));
    expect_bytes(bytes, FIRST_SEED, 1);
    CHECK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, bytes, 0, NULL, NULL));
    close_rig(&rig);
}

static void callback(void)
{
    struct reading read;
    enqueue_read(&read, 0);
    consume_in_callback(&read, read.event, true);
    clean_up(&read);
}

/* The callback is set after the read is complete, so the driver may call it from within
 * clSetEventCallback. */
static void callback_set_after_completion(void)
{
    enum {
        LONG_ENOUGH_US = 50000
    };
    struct reading read;
    start_read(&read, 0);
    usleep(LONG_ENOUGH_US);
    consume_in_callback(&read, read.event, false);
    clean_up(&read);
}

static void callback_of_later_command(void)
{
    struct reading read;
    enqueue_read(&read, 0);
    cl_event marker = mark(read.queue, NULL);
    consume_in_callback(&read, marker, true);
    CHECK(clReleaseEvent(marker));
    clean_up(&read);
}

static void later_blocking_call(void)
{
    struct reading read;
    const uint8_t byte = 0;
    start_read(&read, 0);
    write_buffer(read.queue, read.rig.buffer, sizeof(byte), &byte);
    consume(&read);
}

static void polling_another_queue(void)
{
    struct reading read;
    start_read(&read, 0);
    cl_event marker = mark(read.rig.queue, &read.event);
    poll_until_complete(marker);
    CHECK(clReleaseEvent(marker));
    consume(&read);
}

/* The completion is implied through queue order, then a wait list, then queue order again. */
static void chain_across_queues(void)
{
    struct reading read;
    enqueue_read(&read, 0);
    cl_event link = mark(read.queue, NULL);
    CHECK(clEnqueueBarrierWithWaitList(read.rig.queue, 1, &link, NULL));
    CHECK(clReleaseEvent(link));
    complete_user_event(read.user_event);
    CHECK(clFinish(read.rig.queue));
    consume(&read);
}

static void marker_out_of_order(void)
{
    struct reading read;
    start_read(&read, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    await_event(mark(read.queue, NULL));
    consume(&read);
}

static void barrier_out_of_order(void)
{
    struct reading read;
    const uint8_t zero = 0;
    cl_event fill;
    start_read(&read, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    CHECK(clEnqueueBarrier(read.queue));
    CHECK(clEnqueueFillBuffer(read.queue, read.rig.buffer, &zero, 1, 0, BYTES, 0, NULL, &fill));
    await_event(fill);
    consume(&read);
}

/* In an out-of-order queue, a later command's end says nothing of an earlier one. */
static void overtaken(void)
{
    struct reading read;
    const uint8_t zero = 0;
    cl_event fill;
    enqueue_read(&read, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem other = create_buffer(&read.rig.session, 0, BYTES, NULL);
    CHECK(clEnqueueFillBuffer(read.queue, other, &zero, 1, 0, BYTES, 0, NULL, &fill));
    await_event(fill);
    complete_user_event(read.user_event);
    CHECK(clWaitForEvents(1, &read.event));
    CHECK(clReleaseMemObject(other));
    consume(&read);
}

/* The program never sees what the first read delivered. */
static void overwritten_by_later_read(void)
{
    struct reading read;
    enqueue_read(&read, 0);
    launch(read.queue, read.rig.increment, BYTES);
    CHECK(clEnqueueReadBuffer(read.queue, read.rig.buffer, CL_FALSE, 0, BYTES, read.bytes, 0, NULL,
                              NULL));
    complete_user_event(read.user_event);
    CHECK(clFinish(read.queue));
    consume_bytes(read.bytes, FIRST_SEED, 2);
    clean_up(&read);
}

static void queue_released_first(void)
{
    struct reading read;
    start_read(&read, 0);
    CHECK(clReleaseCommandQueue(read.queue));
    await_event(read.event);
    consume_bytes(read.bytes, FIRST_SEED, 1);
    close_rig(&read.rig);
}

/* The program ends while the read still waits for its user event. */
static void never_finished(void)
{
    static struct reading read;
    enqueue_read(&read, 0);
    struct rig second = open_rig();
    expect_buffer(&second, second.buffer, FIRST_SEED, 0);
    use_and_close_rig(&second);
}

static void map(void)
{
    struct rig rig = open_rig();
    cl_event user_event = create_user_event(&rig);
    cl_int status;
    CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &user_event, NULL));
    increment(&rig, rig.buffer);
    uint8_t *bytes = clEnqueueMapBuffer(rig.queue, rig.buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                                        0, BYTES, 0, NULL, NULL, &status);
    CHECK(status);
    complete_user_event(user_event);
    await_event(mark(rig.queue, NULL));
    expect_bytes(bytes, FIRST_SEED, 1);
    fill_random(bytes, BYTES, OTHER_SEED);
    CHECK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, bytes, 0, NULL, NULL));
    expect_buffer(&rig, rig.buffer, OTHER_SEED, 0);
    close_rig(&rig);
}

/* Profiling times exist only once the command is complete, so they tell of that too. */
static void polling_for_times(void)
{
    struct reading read;
    cl_ulong end;
    start_read(&read, CL_QUEUE_PROFILING_ENABLE);
    while (clGetEventProfilingInfo(read.event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL))
        sched_yield();
    consume(&read);
}

static void *wait_and_consume(void *data)
{
    struct reading *read = data;
    CHECK(clWaitForEvents(1, &read->event));
    consume_bytes(read->bytes, FIRST_SEED, 1);
    return NULL;
}

static void wait_in_another_thread(void)
{
    struct reading read;
    pthread_t waiter;
    enqueue_read(&read, 0);
    CHECK(pthread_create(&waiter, NULL, wait_and_consume, &read));
    complete_user_event(read.user_event);
    CHECK(pthread_join(waiter, NULL));
    clean_up(&read);
}

SAMPLE_MAIN(SCENARIO(wait_for_event), SCENARIO(finish), SCENARIO(polling), SCENARIO(callback),
            SCENARIO(callback_set_after_completion), SCENARIO(callback_of_later_command),
            SCENARIO(later_blocking_call), SCENARIO(polling_another_queue),
            SCENARIO(chain_across_queues), SCENARIO(marker_out_of_order),
            SCENARIO(barrier_out_of_order), SCENARIO(overtaken),
            SCENARIO(overwritten_by_later_read), SCENARIO(queue_released_first),
            SCENARIO(never_finished), SCENARIO(map), SCENARIO(polling_for_times),
            SCENARIO(wait_in_another_thread), SCENARIO(polling_then_waiting),
            SCENARIO(polling_then_finishing), SCENARIO(polling_then_reusing),
            SCENARIO(polling_then_freeing), SCENARIO(polling_then_reusing_during_a_wait),
            SCENARIO(polling_a_map_then_finishing),
            SCENARIO(polling_a_map_then_writing_during_a_wait))
