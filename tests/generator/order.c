#include "tests/generator/order.h"

#include "tests/generator/random.h"
#include "tests/generator/steps.h"

struct order order;

void command_set_add(struct command_set *set, const struct command_set *more)
{
    for (size_t i = 0; i < order.command_count; i++)
        set->has[i] |= more->has[i];
}

static void queue_open(struct queue *queue)
{
    queue->in_order = !features.out_of_order_queues || random_one_in(2);
    cl_command_queue_properties properties = random_one_in(4) ? CL_QUEUE_PROFILING_ENABLE : 0;
    if (!queue->in_order)
        properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->handle = create_queue(&session, properties);
}

void order_init(void)
{
    order.queue_count = random_between(1, MAX_QUEUES);
    for (size_t i = 0; i < order.queue_count; i++)
        queue_open(&order.queues[i]);
}

static void release_event(struct command *command)
{
    if (command->event)
        CHECK(clReleaseEvent(command->event));
    command->event = NULL;
}

void order_release(void)
{
    user_events_complete_all();
    for (size_t i = 0; i < order.queue_count; i++)
        CHECK(clFinish(order.queues[i].handle));
    user_events_release_completed();
    for (size_t i = 0; i < order.command_count; i++)
        release_event(&order.commands[i]);
    for (size_t i = 0; i < order.queue_count; i++)
        CHECK(clReleaseCommandQueue(order.queues[i].handle));
}

static struct queue *random_queue(void)
{
    return &order.queues[random_below(order.queue_count)];
}

static struct command *append(const struct command *draft)
{
    REQUIRE(order.command_count < MAX_COMMANDS);
    size_t index = order.command_count++;
    struct command *command = &order.commands[index];
    struct queue *queue = draft->queue;

    *command = *draft;
    command->implies.has[index] = true;
    command_set_add(&command->implies, &queue->fence);
    command_set_add(&queue->enqueued, &command->implies);
    command->user_events = queue->user_events |= command->user_events;
    if (queue->in_order)
        queue->fence = queue->enqueued;
    return command;
}

/* Enqueues a marker, whose event serves for commands that have none of their own. */
static struct command *mark_everything(struct queue *queue)
{
    struct command marker = {.queue = queue, .implies = queue->enqueued};
    CHECK(clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &marker.event));
    return append(&marker);
}

static void wait_for(struct draft *draft, struct command *earlier)
{
    if (!earlier->event)
        earlier = mark_everything(earlier->queue);
    if (earlier->queue != draft->command.queue)
        CHECK(clFlush(earlier->queue->handle));
    draft->wait_list[draft->wait_count++] = earlier->event;
    draft->command.user_events |= earlier->user_events;
    command_set_add(&draft->command.implies, &earlier->implies);
}

static void place_after(struct draft *draft, const struct command_set *earlier)
{
    for (size_t i = order.command_count; i-- > 0;) {
        if (earlier->has[i] && !order.complete.has[i] && !draft->command.implies.has[i])
            wait_for(draft, &order.commands[i]);
    }
}

void draft_init(struct draft *draft, struct usage *source, struct usage *target)
{
    struct queue *queue = random_queue();
    *draft = (struct draft){
        .command = {.queue = queue, .implies = queue->fence},
        .source = source,
        .target = target,
        .wants_event = !random_one_in(3),
    };
    if (source)
        place_after(draft, &source->writers);
    if (target)
        place_after(draft, &target->users);
    if (random_one_in(10))
        draft_add_user_event(draft);
}

void draft_add_user_event(struct draft *draft)
{
    if (!user_events_exhausted())
        draft->wait_list[draft->wait_count++] = user_event_create(&draft->command.user_events);
}

void draft_maybe_block(struct draft *draft)
{
    draft->blocking = random_one_in(4);
    if (draft->blocking)
        user_events_begin_wait(draft->command.user_events | draft->command.queue->user_events);
}

void draft_commit(struct draft *draft)
{
    size_t index = order.command_count;
    const struct command *command = append(&draft->command);
    if (draft->source)
        draft->source->users.has[index] = true;
    if (draft->target)
        draft->target->users.has[index] = draft->target->writers.has[index] = true;
    if (draft->blocking) {
        user_events_end_wait();
        command_set_add(&order.complete, &command->implies);
    }
}

/* With a wait list, a marker or barrier waits for that alone; without, for its whole queue. */
static void draft_synchronisation(struct draft *draft)
{
    draft_init(draft, NULL, NULL);
    if (order.command_count && random_one_in(2))
        wait_for(draft, &order.commands[random_below(order.command_count)]);
    if (!draft->wait_count)
        draft->command.implies = draft->command.queue->enqueued;
}

void step_marker(void)
{
    struct draft draft;
    draft_synchronisation(&draft);
    CHECK(clEnqueueMarkerWithWaitList(QUEUE_OF(draft), EVENTS_OF(draft)));
    draft_commit(&draft);
}

void step_barrier(void)
{
    struct draft draft;
    draft_synchronisation(&draft);
    CHECK(clEnqueueBarrierWithWaitList(QUEUE_OF(draft), EVENTS_OF(draft)));
    draft_commit(&draft);
    draft.command.queue->fence = order.commands[order.command_count - 1].implies;
}

/* After a release, the driver is free to hand the same addresses out again. */
void step_release_events(void)
{
    user_events_release_completed();
    for (size_t i = 0; i < order.command_count; i++) {
        if (random_one_in(3))
            release_event(&order.commands[i]);
    }
}

void step_recreate_queue(void)
{
    struct queue *queue = random_queue();
    user_events_complete_all();
    CHECK(clFinish(queue->handle));
    command_set_add(&order.complete, &queue->enqueued);
    for (size_t i = 0; i < order.command_count; i++) {
        if (order.commands[i].queue == queue)
            release_event(&order.commands[i]);
    }
    CHECK(clReleaseCommandQueue(queue->handle));
    queue_open(queue);
}
