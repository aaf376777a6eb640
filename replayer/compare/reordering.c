#include "replayer/compare/reordering.h"

#include "model/programs/elements.h"
#include "replayer/result/measurement.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    LARGEST_ITEM = 256
};

static enum cltape_element element_of(uint8_t mark)
{
    return mark & CLTAPE_MARK_ORDER ? mark & CLTAPE_MARK_ELEMENT : 0;
}

static size_t width_of(uint8_t mark)
{
    return element_of(mark) ? cltape_elements[element_of(mark)].width : 0;
}

/* Padding has no mark, and so does not count. */
static uint64_t hash_item(const uint8_t *marks, const uint8_t *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at++)
        if (element_of(marks[at]))
            hash = XXH3_64bits_withSeed(bytes + at, width_of(marks[at]), hash);
    return hash;
}

/* The sum is the same for any order of the same items. */
static uint64_t sum_items(const struct cltape_reordering *items, const uint8_t *marks,
                          const uint8_t *bytes)
{
    uint64_t sum = 0;
    for (size_t at = items->begin; at < items->end; at += items->item_size)
        sum += hash_item(marks + at, bytes + at, items->item_size);
    return sum;
}

static bool have_same_items(const struct cltape_reordering *items, struct cltape_versions versions)
{
    uint64_t sum = sum_items(items, versions.marks, versions.bytes[0]);
    for (size_t i = 1; i < versions.count; i++)
        if (sum_items(items, versions.marks, versions.bytes[i]) != sum)
            return false;
    return true;
}

static bool is_same_item(const uint8_t *marks, const uint8_t *first, const uint8_t *second,
                         size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (memcmp(first + at, second + at, MIN(width_of(marks[at]), size - at)) != 0)
            return false;
    return true;
}

/* Most guesses at the items fail this quick test: that one of them is in each version. */
static bool have_middle_item(const struct cltape_reordering *items, struct cltape_versions versions)
{
    size_t size = items->item_size,
           middle = items->begin + (items->end - items->begin) / size / 2 * size;
    for (size_t i = 1; i < versions.count; i++) {
        size_t at = items->begin;
        while (at < items->end && !is_same_item(versions.marks + middle, versions.bytes[0] + middle,
                                                versions.bytes[i] + at, size))
            at += size;
        if (at == items->end)
            return false;
    }
    return true;
}

/* Returns the range from the first element that moves to the last, with single elements as items.
 */
static struct cltape_reordering find_moving(struct cltape_versions versions)
{
    struct cltape_reordering moving = {.item_size = 1};
    for (size_t at = 0; at < versions.size; at++) {
        size_t width = width_of(versions.marks[at]);
        for (size_t i = 1; width && i < versions.count; i++) {
            if (memcmp(versions.bytes[0] + at, versions.bytes[i] + at, width) == 0)
                continue;
            moving.begin = moving.end ? moving.begin : at;
            moving.end = at + width;
        }
    }
    return moving;
}

/* The first members of an item may be the same in all, so it may begin before anything moves. */
static bool find_items(struct cltape_reordering *items, struct cltape_versions versions)
{
    const struct cltape_reordering moving = *items;
    size_t step = width_of(versions.marks[moving.begin]);
    for (size_t size = LARGEST_ITEM; size >= step; size -= step) {
        for (size_t before = 0; before < size && before <= moving.begin; before += step) {
            size_t begin = moving.begin - before, count = (moving.end - begin + size - 1) / size;
            *items = (struct cltape_reordering){begin, begin + count * size, .item_size = size};
            if (count > 1 && items->end <= versions.size && have_middle_item(items, versions) &&
                have_same_items(items, versions))
                return true;
        }
    }
    return false;
}

/* A list ends wherever all versions have had the same items so far. */
static GArray *find_list_ends(const struct cltape_reordering *items,
                              struct cltape_versions versions)
{
    GArray *ends = g_array_new(false, false, sizeof(size_t));
    g_autofree uint64_t *sums = g_new0(uint64_t, versions.count);
    for (size_t at = items->begin; at < items->end;) {
        bool are_level = true;
        for (size_t i = 0; i < versions.count; i++) {
            sums[i] += hash_item(versions.marks + at, versions.bytes[i] + at, items->item_size);
            are_level = are_level && sums[i] == sums[0];
        }
        at += items->item_size;
        if (are_level)
            g_array_append_val(ends, at);
    }
    return ends;
}

struct cltape_reordering cltape_reordering_find(struct cltape_versions versions)
{
    struct cltape_reordering items = find_moving(versions);
    if (!items.end || !have_same_items(&items, versions) || !find_items(&items, versions))
        return (struct cltape_reordering){0};
    items.list_ends = find_list_ends(&items, versions);
    return items;
}

struct item_type {
    const uint8_t *marks;
    size_t size;
};

static int compare_reals(enum cltape_element element, const uint8_t *first, const uint8_t *second)
{
    double a = cltape_element_value(element, first), b = cltape_element_value(element, second);
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

/* Integers come first, so that rounding seldom changes an item's place. */
static int compare_items(const void *first, const void *second, void *context)
{
    const struct item_type *type = context;
    const uint8_t *a = first, *b = second;
    int by_reals = 0;
    for (size_t at = 0; at < type->size; at++) {
        enum cltape_element element = element_of(type->marks[at]);
        if (!element || at + width_of(type->marks[at]) > type->size)
            continue;
        if (cltape_elements[element].type_class == CLTAPE_REAL) {
            by_reals = by_reals ? by_reals : compare_reals(element, a + at, b + at);
            continue;
        }
        uint64_t x = cltape_element_bits(element, a + at), y = cltape_element_bits(element, b + at);
        if (x != y)
            return x < y ? -1 : 1;
    }
    return by_reals;
}

uint8_t *cltape_reordering_sort(const struct cltape_reordering *reordering, const uint8_t *marks,
                                const uint8_t *bytes, size_t size)
{
    uint8_t *sorted = g_memdup2(bytes, size);
    struct item_type type = {marks + reordering->begin, reordering->item_size};
    size_t begin = reordering->begin;
    for (guint i = 0; i < reordering->list_ends->len; i++) {
        size_t end = g_array_index(reordering->list_ends, size_t, i);
        qsort_r(sorted + begin, (end - begin) / type.size, type.size, compare_items, &type);
        begin = end;
    }
    return sorted;
}

bool cltape_reordering_has_same_elements(const struct cltape_reordering *reordering,
                                         const uint8_t *marks, const uint8_t *first,
                                         const uint8_t *second)
{
    struct cltape_reordering elements = {reordering->begin, reordering->end, .item_size = 1};
    return sum_items(&elements, marks, first) == sum_items(&elements, marks, second);
}
