/* A graph of which commands wait for which, so that one completion tells of all that it implies.
 *
 * Only a command with an effect on host memory has a node of its own. Any other is represented by
 * the node of what it waits for, and NULL means that nothing is unfinished. A user event is a node
 * too: until it is set, it "holds back" all nodes that wait for it, directly or not.
 *
 * All of these need the state lock. */
#pragma once

#include "format/api/constants.h"

struct cltape_order_node;

/* How the program learnt that a command had ended. */
enum cltape_completion {
    CLTAPE_SEEN_WAITING, /* by a thread that was blocked, and so wrote nothing meanwhile */
    CLTAPE_SEEN_LATE,    /* in a callback, or by a call that does not block */
    CLTAPE_SEEN_POLLING, /* by a query, when the driver need not have delivered the bytes yet */
    CLTAPE_CANCELLED,    /* the command failed, or nobody can learn of its end any more */
    CLTAPE_REFUSED,      /* it never ran */
};

static inline bool cltape_completion_has_results(enum cltape_completion completion)
{
    return completion != CLTAPE_CANCELLED && completion != CLTAPE_REFUSED;
}

/* What the recorder must do when a command starts and ends. */
struct cltape_effect {
    void (*start)(struct cltape_effect *); /* before its last user event is set; may be NULL */
    void (*finish)(struct cltape_effect *, enum cltape_completion); /* must free the effect */
    struct cltape_order_node *node;
    struct cltape_effect *next;
};

/* Nodes are reference-counted. These store a new reference in `*slot` and release the old one.
 * Replacing stores `node`; joining stores a node that waits for both the old one and `other`. */
void cltape_order_replace(struct cltape_order_node **slot, struct cltape_order_node *node);
void cltape_order_join(struct cltape_order_node **slot, struct cltape_order_node *other);

/* `queue` is the command's queue if that is in order, or else 0. Returns NULL if memory ran out. */
struct cltape_order_node *cltape_order_create_command(struct cltape_order_node *after,
                                                      cltape_id queue);
void cltape_order_attach(struct cltape_order_node *command, struct cltape_effect *effect);

/* Returns false once the command's effects have been finished. */
bool cltape_order_has_effects(const struct cltape_order_node *command);

/* Setting a user event starts the effects of the commands that only it held back. Setting it to an
 * error cancels them. */
struct cltape_order_node *cltape_order_create_user_event(void);
void cltape_order_set_user_event(struct cltape_order_node *event, bool has_failed);
bool cltape_order_is_held_back(const struct cltape_order_node *node);

bool cltape_order_precedes(const struct cltape_order_node *earlier,
                           struct cltape_order_node *later);

/* Finishes the effects of a node and of all before it, oldest first. */
void cltape_order_complete(struct cltape_order_node *node, enum cltape_completion completion);

/* Finishes only the node's own effects, since what it waits for may still be running. */
void cltape_order_cancel(struct cltape_order_node *node, enum cltape_completion completion);
