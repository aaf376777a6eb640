/* Keeps the sequence free of races. It tracks which commands OpenCL's rules put before which, and
 * adds a dependency only where none is implied, so a recorder has to draw the same conclusions. */
#pragma once

#include "tests/generator/user_events.h"

enum {
    MAX_COMMANDS = 1024,
    MAX_QUEUES = 4,
};

struct command_set {
    bool has[MAX_COMMANDS];
};

/* The commands that have used one piece of memory. */
struct usage {
    struct command_set writers;
    struct command_set users;
};

struct queue {
    cl_command_queue handle;
    bool in_order;
    struct command_set enqueued; /* and all that those wait for */
    struct command_set fence;    /* what any further command waits for */
    user_event_set user_events;
};

struct command {
    struct queue *queue;
    cl_event event; /* NULL if it was not asked for, or has been released */
    struct command_set implies;
    user_event_set
        user_events; /* all that may hold it back, even if the driver keeps every queue in order */
};

/* A command on its way into a queue. */
struct draft {
    struct command command;
    struct usage *source, *target;
    cl_event wait_list[MAX_COMMANDS];
    cl_uint wait_count;
    bool wants_event;
    cl_bool blocking;
};

#define QUEUE_OF(draft) ((draft).command.queue->handle)
#define EVENTS_OF(draft)                                               \
    (draft).wait_count, (draft).wait_count ? (draft).wait_list : NULL, \
        (draft).wants_event ? &(draft).command.event : NULL

extern struct order {
    struct queue queues[MAX_QUEUES];
    size_t queue_count;
    struct command commands[MAX_COMMANDS];
    size_t command_count;
    struct command_set complete; /* as far as the host knows */
} order;

void command_set_add(struct command_set *set, const struct command_set *more);

void order_init(void);
void order_release(void);

/* Picks a queue, and a wait list for a command that reads `source` and writes `target`. Either may
 * be NULL. Then enqueue the command, and commit. */
void draft_init(struct draft *draft, struct usage *source, struct usage *target);
void draft_add_user_event(struct draft *draft);
void draft_maybe_block(struct draft *draft);
void draft_commit(struct draft *draft);
