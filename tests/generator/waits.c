#include "tests/generator/waits.h"

#include "tests/generator/random.h"

#include <semaphore.h>
#include <unistd.h>

enum {
    POLL_INTERVAL_US = 200,
};

static void wait_on_event(const struct command *command)
{
    CHECK(clWaitForEvents(1, &command->event));
}

static void poll_event(const struct command *command)
{
    CHECK(clFlush(command->queue->handle));
    for (;;) {
        cl_int status;
        CHECK(clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
                             &status, NULL));
        if (status <= CL_COMPLETE) {
            CHECK(status);
            return;
        }
        usleep(POLL_INTERVAL_US);
    }
}

static void post(cl_event event, cl_int status, void *semaphore)
{
    (void)event;
    CHECK(status);
    CHECK(sem_post(semaphore));
}

static void wait_for_callback(const struct command *command)
{
    sem_t called;
    CHECK(sem_init(&called, 0, 0));
    CHECK(clSetEventCallback(command->event, CL_COMPLETE, post, &called));
    CHECK(clFlush(command->queue->handle));
    CHECK(sem_wait(&called));
    CHECK(sem_destroy(&called));
}

static void finish(const struct queue *queue)
{
    user_events_begin_wait(queue->user_events);
    CHECK(clFinish(queue->handle));
    user_events_end_wait();
    command_set_add(&order.complete, &queue->enqueued);
}

static void wait_for(const struct command *command)
{
    static void (*const ways[])(const struct command *) = {wait_on_event, poll_event,
                                                           wait_for_callback};
    if (!command->event || random_one_in(6)) {
        finish(command->queue);
        return;
    }
    user_events_begin_wait(command->user_events);
    ways[random_below(COUNT(ways))](command);
    user_events_end_wait();
    command_set_add(&order.complete, &command->implies);
}

static const struct command *pick_witness(size_t awaited)
{
    size_t witness = awaited;
    for (size_t i = awaited + 1; i < order.command_count; i++) {
        if (order.commands[i].implies.has[awaited] && random_one_in(3))
            witness = i;
    }
    return &order.commands[witness];
}

void wait_until_complete(const struct command_set *commands)
{
    for (size_t i = order.command_count; i-- > 0;) {
        if (commands->has[i] && !order.complete.has[i])
            wait_for(pick_witness(i));
    }
}
