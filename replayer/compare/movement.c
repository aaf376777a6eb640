#include "replayer/compare/movement.h"

#include "model/programs/facts.h"
#include "replayer/compare/tolerance.h"
#include "replayer/result/measurement.h"

#include <math.h>
#include <string.h>

/* An error may be so many times what an element has moved. The noise of one seed is random, and a
 * real number's error is seldom a clean jump. */
static const double real_margin = 4, integer_margin = 2;

/* These are shares of an element's size. Order that moves it further has done more than change the
 * rounding of a sum, and an error beyond the second leaves little of it. */
static const double most_order_noise = 0x1p-7, most_recognisable = 0x1p-4;

enum {
    PROMISING_SHARE = 10, /* one open element in so many */
    NEARLY_ALL = 32,      /* explained elements for each that is left */
    ASTRAY_FACTOR = 16,
};

/* An element with no explanation yet. */
struct open_element {
    size_t at;
    double jump;            /* how it first moved far enough, with the sign; or 0 */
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

static enum cltape_element element_at(const struct cltape_surveyed *result, size_t at)
{
    return result->marks[at] & CLTAPE_MARK_ELEMENT;
}

static size_t open_at(const struct cltape_surveyed *result, guint index)
{
    return g_array_index(result->open, struct open_element, index).at;
}

static double distance_at(const struct cltape_surveyed *result, size_t at, const uint8_t *first,
                          const uint8_t *second)
{
    return cltape_element_distance(element_at(result, at), first + at, second + at);
}

/* Whether two versions of an element are more than a step and a share of their size apart. */
static bool are_far(const struct cltape_surveyed *result, size_t at, const uint8_t *first,
                    const uint8_t *second, double share)
{
    enum cltape_element element = element_at(result, at);
    double distance = distance_at(result, at, first, second);
    return isinf(distance) ||
           (cltape_element_steps(element, first + at, second + at) > 1 &&
            distance > share * fmax(fabs(cltape_element_value(element, first + at)),
                                    fabs(cltape_element_value(element, second + at))));
}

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

static bool is_among_items(const struct cltape_surveyed *result, size_t at)
{
    return at >= result->reordering.begin && at < result->reordering.end &&
           result->marks[at] & CLTAPE_MARK_ORDER;
}

/* Returns the version as it is compared. `*copy` gets what must be freed. */
static const uint8_t *in_order(const struct cltape_surveyed *result, const uint8_t *bytes,
                               uint8_t **copy)
{
    if (!result->reordering.list_ends)
        return bytes;
    return *copy = cltape_reordering_sort(&result->reordering, result->marks, bytes, result->size);
}

/* Like in_order, but the result keeps the copy. */
static const uint8_t *keep_in_order(const struct cltape_surveyed *result, const uint8_t *bytes)
{
    uint8_t *copy = NULL;
    bytes = in_order(result, bytes, &copy);
    g_ptr_array_add(result->copies, copy);
    return bytes;
}

static bool has_error(const struct cltape_surveyed *result, size_t at)
{
    return distance_at(result, at, result->expected, result->actual) > 0 &&
           !(result->marks[at] & CLTAPE_MARK_ROUNDING &&
             cltape_is_within_few_ulp(element_at(result, at), result->expected + at,
                                      result->actual + at, false));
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

/* Only a move between a number and no number explains an error of that kind, and nothing else. */
static bool moves_enough(const struct cltape_surveyed *result, size_t at, const uint8_t *from,
                         const uint8_t *to)
{
    double error = distance_at(result, at, result->expected, result->actual),
           movement = distance_at(result, at, from, to);
    bool is_real = cltape_elements[element_at(result, at)].type_class == CLTAPE_REAL;
    return isinf(error) || isinf(movement)
               ? isinf(error) && isinf(movement)
               : movement > 0 && error <= movement * (is_real ? real_margin : integer_margin);
}

/* An element that moves as far with no variation at all shows a race, which explains nothing. */
static bool is_unsteady(const struct cltape_surveyed *result, size_t at, struct cltape_twice runs)
{
    return !(result->marks[at] & CLTAPE_MARK_ORDER) &&
           moves_enough(result, at, runs.bytes[0], runs.bytes[1]);
}

/* An error that the correction would make larger has another cause, and stays as it is. */
static void correct_element(const struct cltape_surveyed *result, size_t at, uint8_t *own,
                            const uint8_t *other, struct cltape_twice corrected)
{
    enum cltape_element element = element_at(result, at);
    uint8_t moved[sizeof(uint64_t)];
    memcpy(moved, own + at, cltape_elements[element].width);
    cltape_element_move(element, moved, result->unvaried.bytes[0] + at, corrected.bytes[0] + at);
    if (!is_unsteady(result, at, result->unvaried) && !is_unsteady(result, at, corrected) &&
        cltape_element_distance(element, moved, other + at) < distance_at(result, at, own, other))
        memcpy(own + at, moved, cltape_elements[element].width);
}

void cltape_surveyed_correct(struct cltape_surveyed *result, struct cltape_twice corrected,
                             bool of_expected)
{
    const uint8_t **version = of_expected ? &result->expected : &result->actual;
    uint8_t *own = g_memdup2(*version, result->size);
    g_ptr_array_add(result->copies, own);
    *version = own;
    for (size_t run = 0; run < 2; run++)
        corrected.bytes[run] = keep_in_order(result, corrected.bytes[run]);
    struct open_element *open = (void *)result->open->data;
    guint kept = 0;
    for (guint i = 0; i < result->open->len; i++) {
        size_t at = open[i].at;
        bool had_error = has_error(result, at);
        correct_element(result, at, own, of_expected ? result->actual : result->expected,
                        corrected);
        if (had_error && !has_error(result, at))
            result->explanations[at] = CLTAPE_MOVED_BY_ROUNDING;
        else
            open[kept++] = open[i];
    }
    result->explained += result->open->len - kept;
    g_array_set_size(result->open, kept);
    result->unvaried = corrected;
}

static bool is_zero(const struct cltape_surveyed *result, size_t at, const uint8_t *bytes)
{
    return cltape_element_bits(element_at(result, at), bytes + at) == 0;
}

/* Any noise may make a list longer. That must not cast doubt on the bytes past its end, which are
 * left to the check for uninitialised memory. */
static bool is_past_list(const struct cltape_surveyed *result, size_t at, const uint8_t *bytes)
{
    return result->reordering.list_ends && at >= result->reordering.end &&
           is_zero(result, at, bytes);
}

/* Where the value is undefined, any move shows that, and its size means nothing. */
static bool moves(const struct cltape_surveyed *result, size_t at, size_t run, const uint8_t *to,
                  enum cltape_explanation explanation)
{
    const uint8_t *from = result->unvaried.bytes[run];
    if (explanation > CLTAPE_IGNORED && is_past_list(result, at, from))
        return false;
    if (explanation == CLTAPE_UNDEFINED)
        return is_zero(result, at, from) &&
               cltape_element_value(element_at(result, at), to + at) == CLTAPE_UNDEFINED_VALUE;
    return explanation == CLTAPE_MOVED_BY_UNDEFINED || explanation == CLTAPE_MOVED_BY_NON_FINITE
               ? are_far(result, at, from, to, most_order_noise)
               : moves_enough(result, at, from, to);
}

static bool leaves_numbers(const struct cltape_surveyed *result, size_t at, const uint8_t *varied)
{
    return isfinite(cltape_element_value(element_at(result, at), result->unvaried.bytes[0] + at)) &&
           !isfinite(cltape_element_value(element_at(result, at), varied + at));
}

bool cltape_surveyed_moves(const struct cltape_surveyed *result, const uint8_t *varied,
                           enum cltape_explanation explanation)
{
    g_autofree uint8_t *copy = NULL;
    varied = in_order(result, varied, &copy);
    for (guint i = 0; i < result->open->len; i++)
        if (moves(result, open_at(result, i), 0, varied, explanation) ||
            leaves_numbers(result, open_at(result, i), varied))
            return true;
    return false;
}

bool cltape_surveyed_shows(const struct cltape_surveyed *result,
                           enum cltape_explanation explanation, const uint8_t *varied)
{
    g_autofree uint8_t *copy = NULL;
    varied = varied ? in_order(result, varied, &copy) : NULL;
    for (size_t at = 0; at < result->size; at++)
        if (result->explanations[at] == explanation &&
            (!varied || moves(result, at, 0, varied, explanation)))
            return true;
    return false;
}

/* Noise moves an element by another amount with each seed, and a threshold moves it to the value
 * that the other device gave. One and the same jump to somewhere else may be the target's fault,
 * which noise has only set off. At the end of a list, though, any item may appear. */
static bool is_convincing(const struct cltape_surveyed *result, struct open_element *open,
                          const uint8_t *varied)
{
    const double slack = 0.25;
    size_t at = open->at;
    const uint8_t *unvaried = result->unvaried.bytes[0];
    double error = distance_at(result, at, result->expected, result->actual);
    const uint8_t *other = distance_at(result, at, unvaried, result->expected) >=
                                   distance_at(result, at, unvaried, result->actual)
                               ? result->expected
                               : result->actual;
    if (isinf(error) || result->reordering.list_ends ||
        distance_at(result, at, varied, other) <= slack * error)
        return true;
    double jump = cltape_element_value(element_at(result, at), varied + at) -
                  cltape_element_value(element_at(result, at), unvaried + at);
    open->jump = open->jump != 0 ? open->jump : jump;
    return fabs(jump - open->jump) > slack * fmin(fabs(open->jump), error);
}

static bool is_noise(enum cltape_explanation explanation)
{
    return explanation == CLTAPE_MOVED_BY_ROUNDING || explanation == CLTAPE_MOVED_BY_ESTIMATES ||
           explanation == CLTAPE_MOVED_BY_CONVERSIONS;
}

/* Flushing may well change a small number, but no judgement is left of one that it makes infinite.
 */
static enum cltape_explanation refine(const struct cltape_surveyed *result, size_t at,
                                      enum cltape_explanation explanation)
{
    return explanation == CLTAPE_FLUSHED &&
                   isinf(distance_at(result, at, result->expected, result->actual))
               ? CLTAPE_MOVED_BY_SUBNORMALS
               : explanation;
}

/* What no kernel wrote is 0 in a varied run and never moves, so it is no reason to give up. */
bool cltape_surveyed_explain(struct cltape_surveyed *result, struct cltape_twice varied,
                             enum cltape_explanation explanation)
{
    g_autofree uint8_t *first_copy = NULL, *second_copy = NULL;
    const uint8_t *first = in_order(result, varied.bytes[0], &first_copy),
                  *second = in_order(result, varied.bytes[1], &second_copy);
    struct open_element *open = (void *)result->open->data;
    guint count = result->open->len, kept = 0, kept_nonzero = 0;
    for (guint i = 0; i < count; i++) {
        size_t at = open[i].at;
        if (is_unsteady(result, at, result->unvaried) ||
            is_unsteady(result, at, (struct cltape_twice){{first, second}}))
            continue;
        if (moves(result, at, 0, first, explanation) && moves(result, at, 1, second, explanation) &&
            (!is_noise(explanation) || is_convincing(result, &open[i], first))) {
            result->explanations[at] = (uint8_t)refine(result, at, explanation);
            continue;
        }
        open[i].has_left_numbers |= is_noise(explanation) && leaves_numbers(result, at, first);
        open[kept++] = open[i];
        kept_nonzero += !is_zero(result, at, result->unvaried.bytes[0]);
    }
    g_array_set_size(result->open, kept);
    result->explained += count - kept;
    result->left = kept_nonzero;
    return count - kept > kept_nonzero / PROMISING_SHARE;
}

bool cltape_surveyed_is_nearly_explained(const struct cltape_surveyed *result)
{
    guint jumping = 0;
    for (guint i = 0; i < result->open->len; i++)
        jumping += g_array_index(result->open, struct open_element, i).jump != 0;
    return jumping == result->open->len || result->explained > NEARLY_ALL * (result->left + 1);
}

bool cltape_surveyed_is_astray(const struct cltape_surveyed *result)
{
    const uint8_t *unvaried = result->unvaried.bytes[0];
    guint astray = 0;
    for (guint i = 0; i < result->open->len; i++) {
        size_t at = open_at(result, i);
        double limit = ASTRAY_FACTOR * distance_at(result, at, result->expected, result->actual);
        astray += distance_at(result, at, unvaried, result->expected) > limit &&
                  distance_at(result, at, unvaried, result->actual) > limit &&
                  are_far(result, at, unvaried, result->actual, most_recognisable);
    }
    return astray > result->open->len / 2;
}

/* If rounding changes most elements entirely, a fault would look just the same. */
static bool is_chaotic(const struct cltape_surveyed *result)
{
    uint64_t elements = 0, changed = 0;
    for (size_t at = 0; at < result->size; at++) {
        if (!result->marks[at] || is_zero(result, at, result->expected))
            continue;
        elements++;
        changed += result->explanations[at] == CLTAPE_MOVED_BY_ROUNDING &&
                   are_far(result, at, result->expected, result->actual, most_recognisable);
    }
    return changed > elements / 2;
}

/* The places of sorted items are not those of any run, so all items get one explanation. */
static enum cltape_explanation explain_items(const struct cltape_surveyed *result)
{
    enum cltape_explanation worst = CLTAPE_REORDERED;
    for (guint i = 0; i < result->open->len; i++)
        if (is_among_items(result, open_at(result, i)))
            return cltape_reordering_has_same_elements(&result->reordering, result->marks,
                                                       result->expected, result->actual)
                       ? CLTAPE_MOVED_BY_ORDER
                       : CLTAPE_UNEXPLAINED;
    for (size_t at = result->reordering.begin; at < result->reordering.end; at++)
        if (result->explanations[at] > CLTAPE_IGNORED)
            worst = result->explanations[at];
    return worst;
}

/* Under a free order each run has other errors, so what passed in the survey passes in them all. A
 * replay judges the survey's bytes there. */
static enum cltape_explanation explain_element(const struct cltape_surveyed *result, size_t at,
                                               enum cltape_explanation of_items)
{
    if (is_among_items(result, at))
        return of_items;
    if (result->explanations[at] || !(result->marks[at] & CLTAPE_MARK_ORDER))
        return result->explanations[at];
    if (result->depends_on_order)
        return CLTAPE_MOVED_BY_ORDER;
    if (result->marks[at] & CLTAPE_MARK_OPEN)
        return CLTAPE_UNEXPLAINED;
    return result->reordering.list_ends ? CLTAPE_REORDERED : CLTAPE_MOVED_BY_ROUNDING;
}

uint8_t *cltape_surveyed_finish(const struct cltape_surveyed *result)
{
    uint8_t *explanations = g_malloc0(result->size);
    enum cltape_explanation of_items = explain_items(result);
    bool has_chaos = is_chaotic(result);
    for (size_t at = 0; at < result->size; at++) {
        if (!result->marks[at])
            continue;
        enum cltape_explanation explanation = explain_element(result, at, of_items);
        if (has_chaos && explanation && explanation < CLTAPE_UNDEFINED)
            explanation = CLTAPE_CHAOTIC;
        memset(explanations + at, (int)explanation, cltape_elements[element_at(result, at)].width);
    }
    for (guint i = 0; i < result->open->len; i++) {
        const struct open_element *open = &g_array_index(result->open, struct open_element, i);
        if (open->is_moved_by_order || open->jump != 0 || open->has_left_numbers)
            memset(explanations + open->at,
                   open->is_moved_by_order ? CLTAPE_MOVED_BY_ORDER : CLTAPE_JUMPS_ELSEWHERE,
                   cltape_elements[element_at(result, open->at)].width);
    }
    return explanations;
}

/* A wrong sum keeps its own value where that is far from the survey's, so that the check for
 * uninitialised memory still sees what a fill does to it. So does what no varied kernel wrote,
 * since a fill may lie close to the survey's leftovers by chance. */
GBytes *cltape_surveyed_steadied(const struct cltape_surveyed *result, const uint8_t *explanations)
{
    if (!result->has_free_order)
        return NULL;
    uint8_t *entry = g_malloc0_n(2, result->size), *marks = entry + result->size;
    memcpy(entry, result->surveyed, result->size);
    for (size_t at = 0; at < result->size; at++) {
        bool is_always = explanations[at] || is_among_items(result, at);
        if (result->marks[at] & CLTAPE_MARK_ORDER &&
            (is_always || !is_zero(result, at, result->unvaried.bytes[0])))
            marks[at] = (uint8_t)(element_at(result, at) | (is_always ? CLTAPE_MARK_ORDER : 0));
    }
    return g_bytes_new_take(entry, 2 * result->size);
}

void cltape_steady(GBytes *steadied, uint8_t *bytes)
{
    struct cltape_surveyed result = {0};
    const uint8_t *surveyed = g_bytes_get_data(steadied, &result.size);
    result.marks = surveyed + (result.size /= 2);
    for (size_t at = 0; at < result.size; at++)
        if (result.marks[at] && (result.marks[at] & CLTAPE_MARK_ORDER ||
                                 !are_far(&result, at, surveyed, bytes, most_order_noise)))
            memcpy(bytes + at, surveyed + at, cltape_elements[element_at(&result, at)].width);
}
