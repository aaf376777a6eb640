#include "recorder/includes/anchors.h"

#include <stdlib.h>

void cltape_anchor_set_add(struct cltape_workspace *workspace, struct cltape_anchor_set *set,
                           const char *slash)
{
    uintptr_t address = (uintptr_t)slash;
    if (slash)
        cltape_workspace_append(workspace, &set->addresses, &address, sizeof address);
}

static int compare_addresses(const void *first, const void *second)
{
    uintptr_t left = *(const uintptr_t *)first;
    uintptr_t right = *(const uintptr_t *)second;
    return (left > right) - (left < right);
}

void cltape_anchor_set_sort(struct cltape_anchor_set *set)
{
    uintptr_t *addresses = CLTAPE_ITEMS(&set->addresses, uintptr_t);
    size_t count = CLTAPE_ITEM_COUNT(&set->addresses, uintptr_t);
    if (count == 0)
        return;
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (addresses[i] != addresses[distinct - 1])
            addresses[distinct++] = addresses[i];
    }
    set->addresses.size = distinct * sizeof *addresses;
}

static size_t count_below(const struct cltape_anchor_set *set, uintptr_t limit)
{
    size_t low = 0;
    size_t high = CLTAPE_ITEM_COUNT(&set->addresses, uintptr_t);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (CLTAPE_ITEMS(&set->addresses, uintptr_t)[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct cltape_anchors cltape_anchor_set_within(const struct cltape_anchor_set *set,
                                               const char *text, size_t size,
                                               struct cltape_arena *storage)
{
    uintptr_t start = (uintptr_t)text;
    size_t first = count_below(set, start);
    size_t count = count_below(set, start + size) - first;
    size_t *offsets = count ? cltape_arena_alloc(storage, count, sizeof *offsets) : NULL;
    if (!offsets)
        return (struct cltape_anchors){0};
    for (size_t i = 0; i < count; i++)
        offsets[i] = CLTAPE_ITEMS(&set->addresses, uintptr_t)[first + i] - start;
    return (struct cltape_anchors){offsets, count};
}

void cltape_anchor_set_release(struct cltape_anchor_set *set)
{
    cltape_buffer_release(&set->addresses);
}
