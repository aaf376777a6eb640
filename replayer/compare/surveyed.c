#include "replayer/compare/surveyed.h"

#include <string.h>

static bool read_marks(struct cltape_surveyed *result)
{
    for (size_t at = 0; at < result->size; at++) {
        enum cltape_element element = element_at(result, at);
        if (element ? element >= CLTAPE_ELEMENT_COUNT ||
                          cltape_elements[element].width > result->size - at
                    : result->marks[at])
            return false;
        result->has_free_order |= (result->marks[at] & CLTAPE_MARK_ORDER) != 0;
        if (result->marks[at] & CLTAPE_MARK_OPEN)
            g_array_append_vals(result->open, &(struct open_element){.at = at}, 1);
    }
    return true;
}

struct cltape_surveyed *cltape_surveyed_create(GBytes *entry)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(entry, &size);
    if (!size || size % 3)
        return NULL;
    struct cltape_surveyed *result = g_new(struct cltape_surveyed, 1);
    size /= 3;
    *result =
        (struct cltape_surveyed){size,
                                 .expected = bytes,
                                 .actual = bytes + size,
                                 .surveyed = bytes + size,
                                 .marks = bytes + 2 * size,
                                 .copies = g_ptr_array_new_with_free_func(g_free),
                                 .open = g_array_new(false, false, sizeof(struct open_element)),
                                 .explanations = g_malloc0(size)};
    if (!read_marks(result))
        g_clear_pointer(&result, cltape_surveyed_destroy);
    return result;
}

void cltape_surveyed_destroy(struct cltape_surveyed *result)
{
    g_clear_pointer(&result->reordering.list_ends, g_array_unref);
    g_ptr_array_unref(result->copies);
    g_array_unref(result->open);
    g_free(result->explanations);
    g_free(result);
}

size_t cltape_surveyed_size(const struct cltape_surveyed *result)
{
    return result->size;
}

bool cltape_surveyed_has_free_order(const struct cltape_surveyed *result)
{
    return result->has_free_order;
}

bool cltape_surveyed_is_open(const struct cltape_surveyed *result)
{
    return result->open->len;
}

static void sort_versions(struct cltape_surveyed *result)
{
    const uint8_t **versions[] = {&result->expected, &result->actual, &result->unvaried.bytes[0],
                                  &result->unvaried.bytes[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
        *versions[i] = keep_in_order(result, *versions[i]);
    g_array_set_size(result->open, 0);
    for (size_t at = 0; at < result->size; at++) {
        if (is_among_items(result, at) ? has_error(result, at)
                                       : result->marks[at] & CLTAPE_MARK_OPEN)
            g_array_append_vals(result->open, &(struct open_element){.at = at}, 1);
    }
}

static bool is_moved_far(const struct cltape_surveyed *result, size_t at, const uint8_t *from,
                         const uint8_t *to)
{
    return result->marks[at] & CLTAPE_MARK_ROUNDING
               ? are_far(result, at, from, to, most_order_noise)
               : distance_at(result, at, from, to) != 0;
}

/* A sum in another order moves a little, and only now and then tips something far. */
static bool mostly_moves_far(const struct cltape_surveyed *result, struct cltape_versions versions)
{
    uint64_t moved = 0, far = 0;
    for (size_t i = 1; i < versions.count; i++) {
        for (size_t at = 0; at < result->size; at++) {
            if (!(result->marks[at] & CLTAPE_MARK_ORDER) ||
                distance_at(result, at, versions.bytes[0], versions.bytes[i]) == 0)
                continue;
            moved++;
            far += is_moved_far(result, at, versions.bytes[0], versions.bytes[i]);
        }
    }
    return far > moved / 2;
}

static void note_moved_far(struct cltape_surveyed *result, struct cltape_versions versions)
{
    struct open_element *open = (void *)result->open->data;
    for (guint i = 0; i < result->open->len; i++)
        for (size_t run = 1; result->marks[open[i].at] & CLTAPE_MARK_ORDER && run < versions.count;
             run++)
            open[i].is_moved_by_order |=
                is_moved_far(result, open[i].at, versions.bytes[0], versions.bytes[run]);
}

static void close_order_dependent(struct cltape_surveyed *result)
{
    struct open_element *open = (void *)result->open->data;
    guint kept = 0;
    for (guint i = 0; i < result->open->len; i++)
        if (!(result->marks[open[i].at] & CLTAPE_MARK_ORDER))
            open[kept++] = open[i];
    g_array_set_size(result->open, kept);
    result->depends_on_order = true;
}

void cltape_surveyed_begin(struct cltape_surveyed *result, struct cltape_twice unvaried,
                           const uint8_t *const *reordered, size_t count)
{
    result->unvaried = unvaried;
    if (!result->has_free_order)
        return;
    g_autofree const uint8_t **all = g_new(const uint8_t *, 2 + count);
    for (size_t i = 0; i < 2 + count; i++)
        all[i] = i < 2 ? unvaried.bytes[i] : reordered[i - 2];
    struct cltape_versions versions = {result->marks, result->size, all, 2 + count};
    result->reordering = cltape_reordering_find(versions);
    if (result->reordering.list_ends)
        sort_versions(result);
    else if (mostly_moves_far(result, versions))
        close_order_dependent(result);
    else
        note_moved_far(result, versions);
}

/* A wrong sum keeps its own value where that is far from the survey's, so that the check for
 * uninitialised memory still sees what a fill does to it. So does what no varied kernel wrote,
 * since a fill may lie close to the survey's leftovers by chance. */
GBytes *cltape_surveyed_steadied(const struct cltape_surveyed *result, const uint8_t *explanations)
{
    if (!result->has_free_order)
        return NULL;
    uint8_t *entry = g_malloc0_n(CLTAPE_STEADIED_PARTS, result->size),
            *marks = entry + result->size;
    memcpy(entry, result->surveyed, result->size);
    memcpy(marks + result->size, result->expected, result->size);
    for (size_t at = 0; at < result->size; at++) {
        bool is_always = explanations[at] || is_among_items(result, at);
        if (result->marks[at] & CLTAPE_MARK_ORDER &&
            (is_always || !is_zero(result, at, result->unvaried.bytes[0])))
            marks[at] = (uint8_t)(element_at(result, at) | (is_always ? CLTAPE_MARK_ORDER : 0));
    }
    return g_bytes_new_take(entry, CLTAPE_STEADIED_PARTS * result->size);
}

/* A number that cancels to almost 0 varies by much of its size, but by little of its error. */
static bool is_near_survey(const struct cltape_surveyed *result, size_t at, const uint8_t *bytes)
{
    double error = distance_at(result, at, result->surveyed, result->expected);
    return !are_far(result, at, result->surveyed, bytes, most_order_noise) ||
           (isfinite(error) &&
            distance_at(result, at, result->surveyed, bytes) <= most_recognisable * error);
}

void cltape_steady(GBytes *steadied, uint8_t *bytes)
{
    struct cltape_surveyed result = {0};
    result.surveyed = g_bytes_get_data(steadied, &result.size);
    result.size /= CLTAPE_STEADIED_PARTS;
    result.marks = result.surveyed + result.size;
    result.expected = result.marks + result.size;
    for (size_t at = 0; at < result.size; at++)
        if (result.marks[at] &&
            (result.marks[at] & CLTAPE_MARK_ORDER || is_near_survey(&result, at, bytes)))
            memcpy(bytes + at, result.surveyed + at,
                   cltape_elements[element_at(&result, at)].width);
}
