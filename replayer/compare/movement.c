#include "replayer/compare/movement.h"

#include "common/sorting.h"
#include "model/programs/facts.h"
#include "replayer/compare/surveyed.h"

#include <math.h>
#include <string.h>

/* An error may be so many times what an element has moved. The noise of one seed is random, and a
 * real number's error is seldom a clean jump. */
static const double real_margin = 4, integer_margin = 2;

/* Two moves that differ by no more than this share count as the same. */
static const double slack = 0.25;

enum {
    PROMISING_SHARE = 10, /* one open element in so many */
    NEARLY_ALL = 32,      /* explained elements for each that is left */
    MOSTLY = 4,           /* the same */
    ASTRAY_FACTOR = 16,
    LEAP_FACTOR = 16, /* an error may be so many times a leap */
};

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

/* Returns how rounding has moved an element, if that is a leap, and otherwise 0. */
static double leap_of(const struct cltape_surveyed *result, size_t at, const uint8_t *varied,
                      enum cltape_explanation explanation)
{
    const uint8_t *unvaried = result->unvaried.bytes[0];
    double leap = cltape_element_value(element_at(result, at), varied + at) -
                  cltape_element_value(element_at(result, at), unvaried + at);
    return explanation == CLTAPE_MOVED_BY_ROUNDING && isfinite(leap) &&
                   !is_past_list(result, at, unvaried) &&
                   are_far(result, at, unvaried, varied, most_recognisable) &&
                   LEAP_FACTOR * fabs(leap) >=
                       distance_at(result, at, result->expected, result->actual)
               ? leap
               : 0;
}

static void note_leap(struct open_element *open, double leap)
{
    if (leap == 0)
        return;
    open->is_erratic |= open->leap != 0 && fabs(leap - open->leap) > slack * fabs(leap);
    open->leap = leap;
}

bool cltape_surveyed_moves(const struct cltape_surveyed *result, const uint8_t *varied,
                           enum cltape_explanation explanation)
{
    g_autofree uint8_t *copy = NULL;
    varied = in_order(result, varied, &copy);
    for (guint i = 0; i < result->open->len; i++)
        if (moves(result, open_at(result, i), 0, varied, explanation) ||
            leaves_numbers(result, open_at(result, i), varied) ||
            leap_of(result, open_at(result, i), varied, explanation) != 0)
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
        if (leap_of(result, at, second, explanation) != 0)
            note_leap(&open[i], leap_of(result, at, first, explanation));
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

static uint64_t error_steps(const struct cltape_surveyed *result, size_t at)
{
    return cltape_element_steps(element_at(result, at), result->expected + at, result->actual + at);
}

/* Returns an error that many explained ones reach, or 0 unless nearly all are explained. Real
 * numbers near 0 are off by millions of steps, so for their type it is the median. */
static uint64_t usual_error(const struct cltape_surveyed *result)
{
    if (!result->open->len || result->explained <= NEARLY_ALL * (uint64_t)result->open->len)
        return 0;
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(uint64_t));
    bool has_reals = false;
    for (size_t at = 0; at < result->size; at++) {
        if (result->explanations[at] != CLTAPE_MOVED_BY_ROUNDING)
            continue;
        g_array_append_vals(errors, &(uint64_t){error_steps(result, at)}, 1);
        has_reals |= cltape_elements[element_at(result, at)].type_class == CLTAPE_REAL;
    }
    if (errors->len < NEARLY_ALL)
        return 1;
    g_array_sort(errors, cltape_compare_numbers);
    return MAX(
        g_array_index(errors, uint64_t, has_reals ? errors->len / 2 : errors->len - NEARLY_ALL), 1);
}

/* Among many erratic elements, a few never happen to leap far enough. Behind many truncations,
 * noise goes mostly one way, and may never tip a number that a right device tips the other way. */
static enum cltape_explanation explain_open(const struct cltape_surveyed *result,
                                            const struct open_element *open, uint64_t usual)
{
    if (open->is_moved_by_order)
        return CLTAPE_MOVED_BY_ORDER;
    if (open->is_erratic && result->explained > MOSTLY * result->left)
        return CLTAPE_MOVED_BY_ROUNDING;
    if (open->jump != 0 || open->leap != 0 || open->has_left_numbers)
        return CLTAPE_JUMPS_ELSEWHERE;
    return usual && result->marks[open->at] & CLTAPE_MARK_ROUNDING &&
                   error_steps(result, open->at) <= usual
               ? CLTAPE_NEVER_TIPPED
               : CLTAPE_UNEXPLAINED;
}

uint8_t *cltape_surveyed_finish(const struct cltape_surveyed *result)
{
    uint8_t *explanations = g_malloc0(result->size);
    enum cltape_explanation of_items = explain_items(result);
    bool has_chaos = is_chaotic(result);
    uint64_t usual = usual_error(result);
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
        enum cltape_explanation explanation = explain_open(result, open, usual);
        if (explanation)
            memset(explanations + open->at, (int)explanation,
                   cltape_elements[element_at(result, open->at)].width);
    }
    return explanations;
}
