#include "recorder/includes/anchors.h"

#include "format/call/record.h"

#include <stdlib.h>

void cltape_anchor_set_add(struct cltape_workspace *workspace, struct cltape_anchor_set *set,
                           const char *slash)
{
    uintptr_t address = (uintptr_t)slash;
    if (slash)
        cltape_workspace_append(workspace, &set->beginnings, &address, sizeof address);
}

void cltape_anchor_set_add_backslashes(struct cltape_workspace *workspace,
                                       struct cltape_anchor_set *set,
                                       const char *const *backslashes)
{
    for (; backslashes && *backslashes; backslashes++)
        cltape_workspace_append(workspace, &set->backslashes, &(uintptr_t){(uintptr_t)*backslashes},
                                sizeof(uintptr_t));
}

static int compare_addresses(const void *first, const void *second)
{
    uintptr_t left = *(const uintptr_t *)first;
    uintptr_t right = *(const uintptr_t *)second;
    return (left > right) - (left < right);
}

static void sort(struct cltape_buffer *list)
{
    uintptr_t *addresses = CLTAPE_ITEMS(list, uintptr_t);
    size_t count = CLTAPE_ITEM_COUNT(list, uintptr_t);
    if (count == 0)
        return;
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (addresses[i] != addresses[distinct - 1])
            addresses[distinct++] = addresses[i];
    }
    list->size = distinct * sizeof *addresses;
}

void cltape_anchor_set_sort(struct cltape_anchor_set *set)
{
    sort(&set->beginnings);
    sort(&set->backslashes);
}

static size_t count_below(const struct cltape_buffer *list, uintptr_t limit)
{
    size_t low = 0;
    size_t high = CLTAPE_ITEM_COUNT(list, uintptr_t);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (CLTAPE_ITEMS(list, uintptr_t)[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Counts the anchors within a text. Unless `offsets` is NULL, it stores their offsets there, with
 * `mark` added. */
static size_t take_within(const struct cltape_buffer *list, const char *text, size_t size,
                          size_t mark, size_t *offsets)
{
    uintptr_t start = (uintptr_t)text;
    size_t first = count_below(list, start);
    size_t count = count_below(list, start + size) - first;
    for (size_t i = 0; offsets && i < count; i++)
        offsets[i] = CLTAPE_ITEMS(list, uintptr_t)[first + i] - start + mark;
    return count;
}

struct cltape_anchors cltape_anchor_set_within(const struct cltape_anchor_set *set,
                                               const char *text, size_t size,
                                               struct cltape_arena *storage)
{
    size_t count = take_within(&set->beginnings, text, size, 0, NULL) +
                   take_within(&set->backslashes, text, size, 0, NULL);
    size_t *offsets = count ? cltape_arena_alloc(storage, count, sizeof *offsets) : NULL;
    if (!offsets)
        return (struct cltape_anchors){0};
    size_t beginnings = take_within(&set->beginnings, text, size, 0, offsets);
    take_within(&set->backslashes, text, size, CLTAPE_ANCHOR_BACKSLASH, offsets + beginnings);
    return (struct cltape_anchors){offsets, count};
}

void cltape_anchor_set_release(struct cltape_anchor_set *set)
{
    cltape_buffer_release(&set->beginnings);
    cltape_buffer_release(&set->backslashes);
}
