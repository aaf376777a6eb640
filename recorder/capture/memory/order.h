/* Which commands come before which, so that learning of one completion tells of all that it
 * implies.
 *
 * Only a command with an effect on host memory has a node of its own; any other stands for what it
 * waits for. NULL is "nothing unfinished". All of this needs the state lock. */
#pragma once

#include "format/api/constants.h"

struct cltape_node;

enum cltape_completion {
    CLTAPE_SEEN_WAITING, /* by a thread that was blocked, and so wrote nothing meanwhile */
    CLTAPE_SEEN_LATE,    /* in a callback, or by a call that does not block */
    CLTAPE_SEEN_POLLING, /* the same, but the driver need not have delivered the bytes yet */
    CLTAPE_CANCELLED,    /* the command failed, or nobody can learn of its end any more */
    CLTAPE_REFUSED,      /* it never ran */
};

static inline bool cltape_completion_has_results(enum cltape_completion completion)
{
    return completion != CLTAPE_CANCELLED && completion != CLTAPE_REFUSED;
}

struct cltape_effect {
    void (*start)(struct cltape_effect *); /* its last user event is about to be set; may be NULL */
    void (*finish)(struct cltape_effect *, enum cltape_completion); /* and frees it */
    struct cltape_node *node;
    struct cltape_effect *next;
};

/* Nodes are counted. These keep what they put into `*holder`, and let go of what was there. */
void cltape_order_replace(struct cltape_node **holder, struct cltape_node *node);
void cltape_order_join(struct cltape_node **holder, struct cltape_node *other);

/* `lane` is the command's queue if that is in order, or else 0. NULL if memory ran out. */
struct cltape_node *cltape_order_create_command(struct cltape_node *after, cltape_id lane);
void cltape_order_attach(struct cltape_node *command, struct cltape_effect *effect);

/* False once they have been finished. */
bool cltape_order_has_effects(const struct cltape_node *command);

/* A gate is a user event. Opening one with an error cancels the commands that it holds back. */
struct cltape_node *cltape_order_create_gate(void);
void cltape_order_open_gate(struct cltape_node *gate, bool has_failed);
bool cltape_order_is_held_back(const struct cltape_node *node);

bool cltape_order_precedes(const struct cltape_node *earlier, struct cltape_node *later);

/* Finishes the effects of a node and of all before it, oldest first. */
void cltape_order_complete(struct cltape_node *node, enum cltape_completion completion);

/* Cancels its own effects. What it waits for may still be running. */
void cltape_order_cancel(struct cltape_node *node, enum cltape_completion completion);
