#include "recorder/capture/memory/pending.h"

#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/polled.h"
#include "recorder/capture/memory/sources.h"
#include "recorder/capture/memory/watch.h"

#include <stdlib.h>
#include <string.h>

enum {
    ACCESS_KINDS = 5
};

/* Each kind of access has its own tree, so that a search for transfers does not visit every
 * launch. */
static struct cltape_ranges trees[ACCESS_KINDS];

static struct cltape_ranges *tree_for(enum cltape_host_access access)
{
    return &trees[__builtin_ctz(access)];
}

/* Goes through the listed commands that have one of these accesses between `begin` and `end`. */
struct pending_search {
    unsigned accesses; /* those whose trees are still to be finished */
    uint64_t begin, end;
    struct cltape_range *previous;
    uint64_t covered; /* in the current tree, those that end up to here are left out */
};

static struct pending_search search_near(const struct cltape_layout *layout, unsigned accesses)
{
    return (struct pending_search){accesses, layout->start, .end = cltape_layout_end(layout)};
}

/* Returns the next command, or NULL at the end. The caller may unlist it before the next call. */
static struct cltape_pending *search_next(struct pending_search *search)
{
    for (; search->accesses; search->accesses &= search->accesses - 1) {
        search->previous = cltape_ranges_next(tree_for(search->accesses),
                                              cltape_max(search->begin, search->covered),
                                              search->end, search->previous);
        if (search->previous)
            return CLTAPE_CONTAINER_OF(search->previous, struct cltape_pending, range);
        search->covered = 0;
    }
    return NULL;
}

static void only_destroy(struct cltape_effect *effect, enum cltape_completion completion)
{
    (void)completion;
    cltape_pending_destroy(cltape_pending_of(effect));
}

struct cltape_pending *cltape_pending_add(struct cltape_capture *capture,
                                          const struct cltape_pending *initial)
{
    struct cltape_order_node *node = cltape_commands_node(capture);
    struct cltape_pending *pending = node ? cltape_alloc_or_give_up(sizeof *pending) : NULL;
    if (!pending)
        return NULL;
    *pending = *initial;
    pending->effect.finish = initial->effect.finish ? initial->effect.finish : only_destroy;
    pending->range.begin = initial->contents.layout.start;
    pending->range.end = cltape_layout_end(&initial->contents.layout);
    pending->is_listed = true;
    pending->queue = capture->queue ? capture->queue->id : 0;
    cltape_polled_drop(&pending->contents.layout);
    if (pending->access == CLTAPE_MAY_FILL)
        cltape_sources_drop_all(); /* a kernel can tell the host how far the queue is */
    else if (pending->access != CLTAPE_TAKES)
        cltape_sources_settle(&pending->contents.layout);
    cltape_watch_retain(pending->watch);
    cltape_ranges_insert(tree_for(pending->access), &pending->range);
    cltape_order_attach(node, &pending->effect);
    return pending;
}

void cltape_pending_unlist(struct cltape_pending *pending)
{
    if (pending->is_listed)
        cltape_ranges_remove(tree_for(pending->access), &pending->range);
    pending->is_listed = false;
}

void cltape_pending_destroy(struct cltape_pending *pending)
{
    cltape_pending_unlist(pending);
    cltape_watch_release(pending->watch);
    free(pending);
}

static bool is_running(const struct cltape_pending *pending)
{
    return !cltape_order_is_held_back(pending->effect.node);
}

static bool find_near(const struct cltape_layout *layout, unsigned accesses, bool must_run)
{
    struct pending_search search = search_near(layout, accesses);
    for (const struct cltape_pending *pending; (pending = search_next(&search));)
        if (!must_run || is_running(pending))
            return true;
    return false;
}

bool cltape_pending_near(const struct cltape_layout *layout, unsigned accesses)
{
    return find_near(layout, accesses, false);
}

bool cltape_pending_runs_near(const struct cltape_layout *layout, unsigned accesses)
{
    return find_near(layout, accesses, true);
}

struct cltape_pending *cltape_pending_from(uint64_t address, enum cltape_host_access access)
{
    return search_next(&(struct pending_search){access, address, .end = UINT64_MAX});
}

/* Appends the layout as spans of addresses. */
static void list_ranges(struct cltape_buffer *ranges, const struct cltape_layout *layout)
{
    for (uint64_t packed = 0, run; packed < cltape_layout_size(layout); packed += run) {
        uint64_t address = cltape_layout_locate(layout, packed, &run);
        cltape_buffer_append(ranges, &(struct cltape_span){address, run},
                             sizeof(struct cltape_span));
    }
}

static int compare_beginnings(const void *a, const void *b)
{
    uint64_t first = ((const struct cltape_span *)a)->offset,
             second = ((const struct cltape_span *)b)->offset;
    return (first > second) - (first < second);
}

static struct cltape_buffer spans_around(const struct cltape_layout *layout,
                                         struct cltape_buffer *holes)
{
    struct cltape_span *hole = CLTAPE_ITEMS(holes, struct cltape_span);
    size_t left = CLTAPE_ITEM_COUNT(holes, struct cltape_span);
    qsort(hole, left, sizeof *hole, compare_beginnings);
    struct cltape_buffer spans = {.failed = holes->failed};
    for (uint64_t packed = 0, run; packed < cltape_layout_size(layout); packed += run) {
        uint64_t address = cltape_layout_locate(layout, packed, &run);
        for (; left && hole->offset + hole->size <= address; left--)
            hole++;
        bool is_in_hole = left && hole->offset <= address;
        if (left)
            run =
                cltape_min(run, (is_in_hole ? hole->offset + hole->size : hole->offset) - address);
        if (!is_in_hole)
            cltape_spans_add(&spans, packed, run);
    }
    return spans;
}

static bool is_solid(const struct cltape_pending *pending)
{
    const struct cltape_range *range = &pending->range;
    return range->end - range->begin == cltape_layout_size(&pending->contents.layout);
}

static bool plainly_covers(const struct cltape_pending *pending, const struct cltape_layout *layout)
{
    const struct cltape_range *range = &pending->range;
    return (is_solid(pending) && range->begin <= layout->start &&
            range->end >= cltape_layout_end(layout)) ||
           memcmp(&pending->contents.layout, layout, sizeof *layout) == 0;
}

/* A loop of reads into one place would take quadratic time if each were looked at. */
struct cltape_buffer cltape_pending_stable_spans(const struct cltape_layout *layout,
                                                 unsigned accesses,
                                                 struct cltape_order_node *before)
{
    struct cltape_buffer holes = {0}, spans = {0};
    struct pending_search search = search_near(layout, accesses);
    for (const struct cltape_pending *pending; (pending = search_next(&search));) {
        if (!is_running(pending) ||
            (before && !cltape_order_precedes(pending->effect.node, before)))
            continue;
        if (plainly_covers(pending, layout)) {
            cltape_buffer_release(&holes);
            return spans;
        }
        list_ranges(&holes, &pending->contents.layout);
        search.covered = is_solid(pending) ? pending->range.end : search.covered;
    }
    if (holes.size)
        spans = spans_around(layout, &holes);
    else
        cltape_spans_add(&spans, 0, cltape_layout_size(layout));
    cltape_buffer_release(&holes);
    return spans;
}

void cltape_pending_lose(const struct cltape_layout *layout, unsigned accesses, uint64_t ticket)
{
    struct pending_search search = search_near(layout, CLTAPE_CHANGES);
    cltape_polled_drop(layout);
    cltape_sources_drop(layout);
    for (struct cltape_pending *pending; (pending = search_next(&search));)
        if (pending->access & accesses || pending->contents.ticket == ticket)
            cltape_pending_unlist(pending);
}

void cltape_pending_complete_for(cltape_id object)
{
    struct pending_search search = {CLTAPE_TAKES | CLTAPE_CHANGES, .end = UINT64_MAX};
    struct cltape_order_node *transfers = NULL;
    for (struct cltape_pending *pending; (pending = search_next(&search));) {
        if (pending->contents.object != object || !is_running(pending))
            continue;
        cltape_order_join(&transfers, pending->effect.node);
        if (pending->access != CLTAPE_FILLS)
            cltape_pending_unlist(pending); /* that memory went with the object */
    }
    cltape_order_complete(transfers, CLTAPE_SEEN_LATE);
    cltape_order_replace(&transfers, NULL);
}

void cltape_pending_forget(void)
{
    memset(trees, 0, sizeof trees);
    cltape_polled_forget();
    cltape_sources_forget();
}
