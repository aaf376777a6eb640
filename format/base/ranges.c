/* A treap ordered by beginning. A node's priority is a hash of its address. */
#include "format/base/ranges.h"

#include "format/base/bytes.h"

static uint64_t priority(const struct cltape_range *range)
{
    uint64_t mixed = (uintptr_t)range * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static bool precedes(const struct cltape_range *a, const struct cltape_range *b)
{
    return a->begin != b->begin ? a->begin < b->begin : (uintptr_t)a < (uintptr_t)b;
}

static struct cltape_range *refresh(struct cltape_range *node)
{
    node->subtree_end = node->end;
    for (int side = 0; side < 2; side++)
        if (node->children[side])
            node->subtree_end = cltape_max(node->subtree_end, node->children[side]->subtree_end);
    return node;
}

static struct cltape_range *insert(struct cltape_range *node, struct cltape_range *range)
{
    if (!node)
        return refresh(range);
    int side = precedes(node, range);
    struct cltape_range *child = node->children[side] = insert(node->children[side], range);
    if (priority(child) <= priority(node))
        return refresh(node);
    node->children[side] = child->children[!side];
    child->children[!side] = refresh(node);
    return refresh(child);
}

static struct cltape_range *join(struct cltape_range *low, struct cltape_range *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->children[1] = join(low->children[1], high);
        return refresh(low);
    }
    high->children[0] = join(low, high->children[0]);
    return refresh(high);
}

static struct cltape_range *without(struct cltape_range *node, const struct cltape_range *range)
{
    if (!node)
        return NULL;
    if (node == range)
        return join(node->children[0], node->children[1]);
    int side = precedes(node, range);
    node->children[side] = without(node->children[side], range);
    return refresh(node);
}

static struct cltape_range *find(struct cltape_range *node, uint64_t begin, uint64_t end,
                                 const struct cltape_range *previous)
{
    if (!node || node->subtree_end <= begin)
        return NULL;
    if (!previous || precedes(previous, node)) {
        struct cltape_range *lower = find(node->children[0], begin, end, previous);
        if (lower)
            return lower;
        if (node->begin < end && begin < node->end)
            return node;
    }
    return node->begin < end ? find(node->children[1], begin, end, previous) : NULL;
}

void cltape_ranges_insert(struct cltape_ranges *ranges, struct cltape_range *range)
{
    range->children[0] = range->children[1] = NULL;
    ranges->root = insert(ranges->root, range);
}

void cltape_ranges_remove(struct cltape_ranges *ranges, struct cltape_range *range)
{
    ranges->root = without(ranges->root, range);
}

struct cltape_range *cltape_ranges_next(const struct cltape_ranges *ranges, uint64_t begin,
                                        uint64_t end, const struct cltape_range *previous)
{
    return find(ranges->root, begin, end, previous);
}
