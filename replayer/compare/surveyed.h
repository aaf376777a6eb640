/* The inside of a cltape_surveyed (movement.h). surveyed.c makes one and deals with the order of
 * its elements, and movement.c explains its errors. */
#pragma once

#include "replayer/compare/movement.h"
#include "replayer/compare/tolerance.h"
#include "replayer/result/measurement.h"

#include <math.h>

/* These are shares of an element's size. Order that moves it further has done more than change the
 * rounding of a sum, and an error beyond the second leaves little of it. */
static const double most_order_noise = 0x1p-7, most_recognisable = 0x1p-4;

/* An element with no explanation yet. */
struct open_element {
    size_t at;
    double jump;            /* how it first moved far enough, with the sign; or 0 */
    double leap;            /* how it last moved beyond recognition, if by too little; or 0 */
    bool is_erratic;        /* it has made different leaps, as a count of turns in a fractal does */
    bool has_left_numbers;  /* noise has made it a NaN or an infinity */
    bool is_moved_by_order; /* far, though most others are not */
};

struct cltape_surveyed {
    size_t size;
    const uint8_t *marks, *surveyed; /* as the survey has them */
    const uint8_t *expected, *actual;
    struct cltape_twice unvaried;
    bool has_free_order, depends_on_order;

    /* With a reordering, the four versions above are sorted copies. */
    struct cltape_reordering reordering;
    GPtrArray *copies;

    GArray *open;             /* open_elements */
    uint8_t *explanations;    /* by offset */
    uint64_t explained, left; /* elements; of the open ones, only those that are not 0 count */
};

static inline enum cltape_element element_at(const struct cltape_surveyed *result, size_t at)
{
    return result->marks[at] & CLTAPE_MARK_ELEMENT;
}

static inline size_t open_at(const struct cltape_surveyed *result, guint index)
{
    return g_array_index(result->open, struct open_element, index).at;
}

static inline double distance_at(const struct cltape_surveyed *result, size_t at,
                                 const uint8_t *first, const uint8_t *second)
{
    return cltape_element_distance(element_at(result, at), first + at, second + at);
}

/* Whether two versions of an element are more than a step and a share of their size apart. */
static inline bool are_far(const struct cltape_surveyed *result, size_t at, const uint8_t *first,
                           const uint8_t *second, double share)
{
    enum cltape_element element = element_at(result, at);
    double distance = distance_at(result, at, first, second);
    return isinf(distance) ||
           (cltape_element_steps(element, first + at, second + at) > 1 &&
            distance > share * fmax(fabs(cltape_element_value(element, first + at)),
                                    fabs(cltape_element_value(element, second + at))));
}

static inline bool is_zero(const struct cltape_surveyed *result, size_t at, const uint8_t *bytes)
{
    return cltape_element_bits(element_at(result, at), bytes + at) == 0;
}

static inline bool is_among_items(const struct cltape_surveyed *result, size_t at)
{
    return at >= result->reordering.begin && at < result->reordering.end &&
           result->marks[at] & CLTAPE_MARK_ORDER;
}

/* Returns the version as it is compared. `*copy` gets what must be freed. */
static inline const uint8_t *in_order(const struct cltape_surveyed *result, const uint8_t *bytes,
                                      uint8_t **copy)
{
    if (!result->reordering.list_ends)
        return bytes;
    return *copy = cltape_reordering_sort(&result->reordering, result->marks, bytes, result->size);
}

/* Like in_order, but the result keeps the copy. */
static inline const uint8_t *keep_in_order(const struct cltape_surveyed *result,
                                           const uint8_t *bytes)
{
    uint8_t *copy = NULL;
    bytes = in_order(result, bytes, &copy);
    g_ptr_array_add(result->copies, copy);
    return bytes;
}

static inline bool has_error(const struct cltape_surveyed *result, size_t at)
{
    return distance_at(result, at, result->expected, result->actual) > 0 &&
           !(result->marks[at] & CLTAPE_MARK_ROUNDING &&
             cltape_is_within_few_ulp(element_at(result, at), result->expected + at,
                                      result->actual + at, false));
}
