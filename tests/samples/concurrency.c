/* Threads, user events and callbacks that depend on each other. */
#include "tests/samples/support/rig.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    TIME_TO_BLOCK_US = 50000,
    WORKERS = 4,
    ROUNDS = 20,
};

/* One thread blocks behind a user event. Another then makes the data, and sets the event. */
struct handover {
    struct rig rig;
    cl_command_queue blocked_queue;
    cl_event user_event;
    uint8_t *bytes;
    pthread_t helper;
};

static void *increment_and_open(void *data)
{
    struct handover *handover = data;
    usleep(TIME_TO_BLOCK_US);
    increment(&handover->rig, handover->rig.buffer);
    CHECK(clFinish(handover->rig.queue));
    CHECK(clSetUserEventStatus(handover->user_event, CL_COMPLETE));
    return NULL;
}

static void begin(struct handover *handover, void *(*help)(void *))
{
    handover->rig = open_rig();
    handover->blocked_queue = create_queue(&handover->rig.session, 0);
    handover->user_event = create_user_event(&handover->rig);
    handover->bytes = make_bytes(0);
    CHECK(pthread_create(&handover->helper, NULL, help, handover));
}

static void end(struct handover *handover)
{
    CHECK(pthread_join(handover->helper, NULL));
    CHECK(clFinish(handover->blocked_queue));
    CHECK(clReleaseEvent(handover->user_event));
    CHECK(clReleaseCommandQueue(handover->blocked_queue));
    close_rig(&handover->rig);
}

static void read_behind_user_event(struct handover *handover, cl_bool blocking)
{
    CHECK(clEnqueueReadBuffer(handover->blocked_queue, handover->rig.buffer, blocking, 0, BYTES,
                              handover->bytes, 1, &handover->user_event, NULL));
}

static void read_released_by_thread(void)
{
    struct handover handover;
    begin(&handover, increment_and_open);
    read_behind_user_event(&handover, CL_TRUE);
    consume_bytes(handover.bytes, FIRST_SEED, 1);
    end(&handover);
}

static void finish_released_by_thread(void)
{
    struct handover handover;
    begin(&handover, increment_and_open);
    read_behind_user_event(&handover, CL_FALSE);
    CHECK(clFinish(handover.blocked_queue));
    consume_bytes(handover.bytes, FIRST_SEED, 1);
    end(&handover);
}

static void wait_released_by_thread(void)
{
    struct handover handover;
    begin(&handover, increment_and_open);
    CHECK(clWaitForEvents(1, &handover.user_event));
    read_behind_user_event(&handover, CL_TRUE);
    consume_bytes(handover.bytes, FIRST_SEED, 1);
    end(&handover);
}

static void map_released_by_thread(void)
{
    struct handover handover;
    cl_int status;
    begin(&handover, increment_and_open);
    uint8_t *bytes =
        clEnqueueMapBuffer(handover.blocked_queue, handover.rig.buffer, CL_TRUE, CL_MAP_READ, 0,
                           BYTES, 1, &handover.user_event, NULL, &status);
    CHECK(status);
    expect_bytes(bytes, FIRST_SEED, 1);
    CHECK(
        clEnqueueUnmapMemObject(handover.blocked_queue, handover.rig.buffer, bytes, 0, NULL, NULL));
    drop_bytes(handover.bytes);
    end(&handover);
}

static void *fill_and_open(void *data)
{
    struct handover *handover = data;
    usleep(TIME_TO_BLOCK_US);
    fill_random(handover->bytes, BYTES, OTHER_SEED);
    CHECK(clSetUserEventStatus(handover->user_event, CL_COMPLETE));
    return NULL;
}

static void *write_fill_and_open(void *data)
{
    struct handover *handover = data;
    usleep(10 * TIME_TO_BLOCK_US); /* the write must come second, and no call can tell */
    CHECK(clEnqueueWriteBuffer(handover->blocked_queue, handover->rig.buffer, CL_FALSE, 0, BYTES,
                               handover->bytes, 0, NULL, NULL));
    return fill_and_open(data);
}

static void write_behind_blocked_thread(void)
{
    struct handover handover;
    uint8_t *earlier = make_bytes(0);
    begin(&handover, write_fill_and_open);
    CHECK(clEnqueueReadBuffer(handover.blocked_queue, handover.rig.buffer, CL_TRUE, 0, BYTES,
                              earlier, 1, &handover.user_event, NULL));
    consume_bytes(earlier, FIRST_SEED, 0);
    CHECK(clFinish(handover.blocked_queue));
    drop_bytes(handover.bytes);
    increment(&handover.rig, handover.rig.buffer);
    expect_buffer(&handover.rig, handover.rig.buffer, OTHER_SEED, 1);
    end(&handover);
}

static void write_filled_and_released_by_thread(void)
{
    struct handover handover;
    begin(&handover, fill_and_open);
    CHECK(clEnqueueWriteBuffer(handover.blocked_queue, handover.rig.buffer, CL_TRUE, 0, BYTES,
                               handover.bytes, 1, &handover.user_event, NULL));
    drop_bytes(handover.bytes);
    increment(&handover.rig, handover.rig.buffer);
    expect_buffer(&handover.rig, handover.rig.buffer, OTHER_SEED, 1);
    end(&handover);
}

/* All workers end with the same bytes, so the output does not depend on who is first. */
static void *work(void *data)
{
    struct rig own = *(const struct rig *)data;
    cl_program program;
    CHECK(clGetKernelInfo(own.increment, CL_KERNEL_PROGRAM, sizeof(program), &program, NULL));
    own.increment = create_kernel(program, "increment");
    uint8_t *bytes = make_bytes(FIRST_SEED);
    for (int round = 0; round < ROUNDS; round++) {
        cl_mem buffer = create_buffer(&own.session, CL_MEM_COPY_HOST_PTR, BYTES, bytes);
        cl_event read;
        increment(&own, buffer);
        CHECK(clEnqueueReadBuffer(own.queue, buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, &read));
        await_event(read);
        CHECK(clReleaseMemObject(buffer));
    }
    consume_bytes(bytes, FIRST_SEED, ROUNDS);
    CHECK(clReleaseKernel(own.increment));
    return NULL;
}

static void run_workers(bool share_queue)
{
    struct rig rig = open_rig(), views[WORKERS];
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        views[i] = rig;
        if (!share_queue)
            views[i].queue = create_queue(&rig.session, 0);
        CHECK(pthread_create(&workers[i], NULL, work, &views[i]));
    }
    for (size_t i = 0; i < WORKERS; i++) {
        CHECK(pthread_join(workers[i], NULL));
        if (!share_queue)
            CHECK(clReleaseCommandQueue(views[i].queue));
    }
    close_rig(&rig);
}

static void workers_with_own_queues(void)
{
    run_workers(false);
}

static void workers_with_one_queue(void)
{
    run_workers(true);
}

struct relay {
    struct rig rig;
    uint8_t *bytes;
    sem_t enqueued;
};

static void enqueue_rest(cl_event event, cl_int status, void *data)
{
    struct relay *relay = data;
    (void)event;
    CHECK(status);
    increment(&relay->rig, relay->rig.buffer);
    CHECK(clEnqueueReadBuffer(relay->rig.queue, relay->rig.buffer, CL_FALSE, 0, BYTES, relay->bytes,
                              0, NULL, NULL));
    CHECK(sem_post(&relay->enqueued));
}

static void commands_from_callback(void)
{
    struct relay relay = {.rig = open_rig(), .bytes = make_bytes(0)};
    cl_command_queue queue = create_queue(&relay.rig.session, 0);
    cl_event user_event = create_user_event(&relay.rig), marker;
    CHECK(sem_init(&relay.enqueued, 0, 0));
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &user_event, &marker));
    CHECK(clSetEventCallback(marker, CL_COMPLETE, enqueue_rest, &relay));
    CHECK(clFlush(queue));
    complete_user_event(user_event);
    CHECK(sem_wait(&relay.enqueued));
    CHECK(clFinish(relay.rig.queue));
    consume_bytes(relay.bytes, FIRST_SEED, 1);
    await_event(marker);
    CHECK(clReleaseCommandQueue(queue));
    close_rig(&relay.rig);
}

/* The read is cancelled, so its memory holds no output. */
static void cancelled_by_user_event(void)
{
    struct rig rig = open_rig();
    cl_command_queue queue = create_queue(&rig.session, 0);
    cl_event user_event = create_user_event(&rig), read;
    uint8_t *bytes = make_bytes(OTHER_SEED);
    CHECK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, BYTES, bytes, 1, &user_event, &read));
    CHECK(clSetUserEventStatus(user_event, -1));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &read));
    consume_bytes(bytes, OTHER_SEED, 0);
    CHECK(clReleaseEvent(read));
    CHECK(clReleaseEvent(user_event));
    CHECK(clReleaseCommandQueue(queue));
    use_and_close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(read_released_by_thread), SCENARIO(finish_released_by_thread),
            SCENARIO(wait_released_by_thread), SCENARIO(map_released_by_thread),
            SCENARIO(write_filled_and_released_by_thread), SCENARIO(workers_with_own_queues),
            SCENARIO(workers_with_one_queue), SCENARIO(commands_from_callback),
            SCENARIO(cancelled_by_user_event), SCENARIO(write_behind_blocked_thread))
