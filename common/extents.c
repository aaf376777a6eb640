#include "common/extents.h"

#include <glib.h>

struct extent {
    struct cltape_range range;
    const void *label;
};

static struct extent *extent_of(struct cltape_range *range)
{
    return CLTAPE_CONTAINER_OF(range, struct extent, range);
}

static void add(struct cltape_extents *extents, uint64_t begin, uint64_t end, const void *label)
{
    if (begin >= end || !label)
        return;
    struct extent *extent = g_new(struct extent, 1);
    *extent = (struct extent){{.begin = begin, .end = end}, label};
    cltape_ranges_insert(&extents->ranges, &extent->range);
}

static struct extent take(struct cltape_extents *extents, struct cltape_range *range)
{
    struct extent taken = *extent_of(range);
    cltape_ranges_remove(&extents->ranges, range);
    g_free(extent_of(range));
    return taken;
}

static void erase(struct cltape_extents *extents, uint64_t begin, uint64_t end)
{
    struct cltape_range *range;
    while ((range = cltape_ranges_next(&extents->ranges, begin, end, NULL))) {
        struct extent old = take(extents, range);
        add(extents, old.range.begin, begin, old.label);
        add(extents, end, old.range.end, old.label);
    }
}

static struct cltape_range *labelled_at(const struct cltape_extents *extents, uint64_t position,
                                        const void *label)
{
    struct cltape_range *range = cltape_ranges_at(&extents->ranges, position);
    return range && extent_of(range)->label == label ? range : NULL;
}

void cltape_extents_set(struct cltape_extents *extents, uint64_t begin, uint64_t end,
                        const void *label)
{
    const struct cltape_range *same = labelled_at(extents, begin, label);
    if (begin >= end || (same && same->end >= end))
        return;
    erase(extents, begin, end);

    struct cltape_range *before = begin ? labelled_at(extents, begin - 1, label) : NULL;
    if (before)
        begin = take(extents, before).range.begin;
    struct cltape_range *after = labelled_at(extents, end, label);
    if (after)
        end = take(extents, after).range.end;
    add(extents, begin, end, label);
}

const void *cltape_extents_get(const struct cltape_extents *extents, uint64_t position,
                               uint64_t *run)
{
    struct cltape_range *range =
        cltape_ranges_next(&extents->ranges, position, position + *run, NULL);
    if (!range)
        return NULL;
    bool is_inside = range->begin <= position;
    *run = MIN(*run, (is_inside ? range->end : range->begin) - position);
    return is_inside ? extent_of(range)->label : NULL;
}

void cltape_extents_clear(struct cltape_extents *extents)
{
    erase(extents, 0, UINT64_MAX);
}
