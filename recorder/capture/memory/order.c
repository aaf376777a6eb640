/* Chains may be millions of commands long, so nothing here recurses along them. */
#include "recorder/capture/memory/order.h"

#include "recorder/capture/core/emit.h"

#include <stdlib.h>

enum {
    EDGES = 2,
    PRUNING_DEPTH = 4
};

struct edge {
    struct cltape_order_node *from, *to; /* `from` waits for `to` */
    struct edge *next_waiter;
};

struct cltape_order_node {
    size_t references;
    uint64_t sequence;
    uint64_t visit; /* the last walk that reached it */
    cltape_id queue;
    struct edge edges[EDGES];
    struct cltape_effect *effects;
    bool is_done, is_held_back, will_fail;
    unsigned blockers;    /* edges to nodes that are held back; 1 for an unset user event */
    struct edge *waiters; /* while it is held back; each keeps its `from` alive */
    struct cltape_order_node *next_unused;
};

static uint64_t sequence, visit;

static struct cltape_order_node *retain(struct cltape_order_node *node)
{
    if (node)
        node->references++;
    return node;
}

static void finish_effects(struct cltape_order_node *node, enum cltape_completion completion)
{
    while (node->effects) {
        struct cltape_effect *effect = node->effects;
        node->effects = effect->next;
        effect->finish(effect, completion);
    }
}

static void drop_reference(struct cltape_order_node *node, struct cltape_order_node **unused)
{
    if (node && --node->references == 0) {
        node->next_unused = *unused;
        *unused = node;
    }
}

static void release(struct cltape_order_node *node)
{
    struct cltape_order_node *unused = NULL;
    drop_reference(node, &unused);
    while ((node = unused)) {
        unused = node->next_unused;
        finish_effects(node, CLTAPE_CANCELLED);
        for (size_t i = 0; i < EDGES; i++)
            drop_reference(node->edges[i].to, &unused);
        free(node);
    }
}

void cltape_order_replace(struct cltape_order_node **slot, struct cltape_order_node *node)
{
    struct cltape_order_node *old = *slot;
    *slot = retain(node);
    release(old);
}

static bool is_live(const struct cltape_order_node *node)
{
    return node && !node->is_done;
}

static struct cltape_order_node *create(struct cltape_order_node *first,
                                        struct cltape_order_node *second)
{
    struct cltape_order_node *node = cltape_alloc_or_give_up(sizeof *node),
                             *before[] = {first, second};
    if (!node)
        return NULL;
    node->references = 1;
    node->sequence = ++sequence;
    for (size_t i = 0; i < EDGES; i++) {
        if (!is_live(before[i]))
            continue;
        node->edges[i] = (struct edge){node, retain(before[i]), before[i]->waiters};
        if (before[i]->is_held_back) {
            before[i]->waiters = &retain(node)->edges[i];
            node->is_held_back = true;
            node->blockers++;
        }
    }
    return node;
}

/* Returns the node without its finished parts. An out-of-order queue that is never finished would
 * otherwise gather a join for each command. */
static struct cltape_order_node *prune(struct cltape_order_node *node, unsigned depth)
{
    if (!is_live(node))
        return NULL;
    if (node->effects || node->is_held_back || depth == 0)
        return node;
    struct edge *edges = node->edges;
    for (size_t i = 0; i < EDGES; i++)
        cltape_order_replace(&edges[i].to, prune(edges[i].to, depth - 1));
    return edges[0].to && edges[1].to ? node : edges[0].to ? edges[0].to : edges[1].to;
}

/* Whether `whole` waits for `part`, as far as a search of this depth shows. */
static bool is_known_within(const struct cltape_order_node *part,
                            const struct cltape_order_node *whole, unsigned depth)
{
    return !part || part == whole ||
           (whole && depth &&
            (is_known_within(part, whole->edges[0].to, depth - 1) ||
             is_known_within(part, whole->edges[1].to, depth - 1)));
}

void cltape_order_join(struct cltape_order_node **slot, struct cltape_order_node *other)
{
    cltape_order_replace(slot, prune(*slot, PRUNING_DEPTH));
    if (!is_live(other) || is_known_within(other, *slot, PRUNING_DEPTH))
        return;
    struct cltape_order_node *both =
        is_known_within(*slot, other, PRUNING_DEPTH) ? retain(other) : create(*slot, other);
    release(*slot);
    *slot = both;
}

struct cltape_order_node *cltape_order_create_command(struct cltape_order_node *after,
                                                      cltape_id queue)
{
    struct cltape_order_node *command = create(after, NULL);
    if (command)
        command->queue = queue;
    return command;
}

void cltape_order_attach(struct cltape_order_node *command, struct cltape_effect *effect)
{
    effect->node = command;
    effect->next = command->effects;
    command->effects = effect;
}

bool cltape_order_has_effects(const struct cltape_order_node *command)
{
    return command->effects;
}

void cltape_order_cancel(struct cltape_order_node *node, enum cltape_completion completion)
{
    if (node)
        finish_effects(node, completion);
}

/* A walk's nodes, in the order in which it reached them. */
#define NODES(walk) CLTAPE_ITEMS(walk, struct cltape_order_node *)
#define NODE_COUNT(walk) CLTAPE_ITEM_COUNT(walk, struct cltape_order_node *)

static void reach(struct cltape_buffer *walk, struct cltape_order_node *node)
{
    cltape_buffer_append(walk, &node, sizeof node);
    if (walk->failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    else
        retain(node);
}

static void end_walk(struct cltape_buffer *walk)
{
    for (size_t i = 0; i < NODE_COUNT(walk); i++)
        release(NODES(walk)[i]);
    cltape_buffer_release(walk);
}

static int compare_age(const void *a, const void *b)
{
    const struct cltape_order_node *const *first = a, *const *second = b;
    return (*first)->sequence < (*second)->sequence ? -1 : 1;
}

static void sort_by_age(struct cltape_buffer *walk)
{
    if (NODE_COUNT(walk) > 1)
        qsort(walk->data, NODE_COUNT(walk), sizeof(struct cltape_order_node *), compare_age);
}

struct cltape_order_node *cltape_order_create_user_event(void)
{
    struct cltape_order_node *event = create(NULL, NULL);
    if (event) {
        event->is_held_back = true;
        event->blockers = 1;
    }
    return event;
}

bool cltape_order_is_held_back(const struct cltape_order_node *node)
{
    return node && node->is_held_back;
}

static void unblock_waiters(struct cltape_order_node *node, struct cltape_buffer *unblocked)
{
    while (node->waiters) {
        struct cltape_order_node *waiter = node->waiters->from;
        node->waiters = node->waiters->next_waiter;
        waiter->will_fail |= node->will_fail;
        if (--waiter->blockers == 0)
            reach(unblocked, waiter);
        release(waiter);
    }
}

static void start_effects(struct cltape_order_node *node)
{
    if (node->will_fail)
        finish_effects(node, CLTAPE_CANCELLED);
    for (struct cltape_effect *effect = node->effects; effect; effect = effect->next)
        if (effect->start)
            effect->start(effect);
}

void cltape_order_set_user_event(struct cltape_order_node *event, bool has_failed)
{
    if (!cltape_order_is_held_back(event))
        return;
    struct cltape_buffer unblocked = {0};
    event->will_fail = has_failed;
    reach(&unblocked, event);
    for (size_t i = 0; i < NODE_COUNT(&unblocked); i++)
        unblock_waiters(NODES(&unblocked)[i], &unblocked);

    /* The driver does not know yet, so all these commands count as held back while their effects
     * read memory. */
    sort_by_age(&unblocked);
    for (size_t i = 0; i < NODE_COUNT(&unblocked); i++)
        start_effects(NODES(&unblocked)[i]);
    for (size_t i = 0; i < NODE_COUNT(&unblocked); i++)
        NODES(&unblocked)[i]->is_held_back = false;
    event->is_done = true;
    end_walk(&unblocked);
}

static void reach_once(struct cltape_buffer *walk, struct cltape_order_node *node)
{
    if (is_live(node) && node->visit != visit) {
        node->visit = visit;
        reach(walk, node);
    }
}

bool cltape_order_precedes(const struct cltape_order_node *earlier, struct cltape_order_node *later)
{
    struct cltape_buffer walk = {0};
    bool is_found = false;
    visit++;
    reach_once(&walk, later);
    for (size_t i = 0; i < NODE_COUNT(&walk) && !is_found; i++) {
        const struct cltape_order_node *node = NODES(&walk)[i];
        if (node->sequence < earlier->sequence)
            continue;
        is_found = node == earlier || (node->queue && node->queue == earlier->queue);
        for (size_t edge = 0; edge < EDGES; edge++)
            reach_once(&walk, node->edges[edge].to);
    }
    end_walk(&walk);
    return is_found;
}

void cltape_order_complete(struct cltape_order_node *node, enum cltape_completion completion)
{
    if (!is_live(node) || node->is_held_back)
        return;
    struct cltape_buffer walk = {0};
    visit++;
    reach_once(&walk, node);
    for (size_t i = 0; i < NODE_COUNT(&walk); i++)
        for (size_t edge = 0; edge < EDGES; edge++)
            reach_once(&walk, NODES(&walk)[i]->edges[edge].to);

    sort_by_age(&walk);
    for (size_t i = 0; i < NODE_COUNT(&walk); i++) {
        struct cltape_order_node *done = NODES(&walk)[i];
        finish_effects(done, completion);
        done->is_done = true;
        for (size_t edge = 0; edge < EDGES; edge++)
            cltape_order_replace(&done->edges[edge].to, NULL);
    }
    end_walk(&walk);
}
