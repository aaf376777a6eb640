/* Which open elements the movement in varied runs explains, and which it must not. */
#include "replayer/compare/movement.h"
#include "replayer/result/measurement.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum {
    COUNT = 40,
    SIZE = 4 * COUNT,
    ROUNDED_FLOAT = CLTAPE_FLOAT | CLTAPE_MARK_ROUNDING,
    ORDERED_INT = CLTAPE_INT | CLTAPE_MARK_ORDER,
};

typedef float floats[COUNT];
typedef int ints[COUNT];

static GBytes *entry;
static struct cltape_surveyed *result;
static uint8_t *explanations;

static void release(void)
{
    g_clear_pointer(&result, cltape_surveyed_destroy);
    g_clear_pointer(&entry, g_bytes_unref);
    g_clear_pointer(&explanations, g_free);
}

TestSuite(movement, .fini = release);

/* Each element that differs is open. `reordered` ends with NULL, or is NULL. */
static void begin(unsigned mark, const void *expected, const void *actual, const void *unvaried,
                  const void *const *reordered)
{
    uint8_t bytes[3][SIZE] = {0};
    memcpy(bytes[0], expected, SIZE);
    memcpy(bytes[1], actual, SIZE);
    for (size_t at = 0; at < SIZE; at += 4)
        bytes[2][at] =
            (uint8_t)(mark | (memcmp(bytes[0] + at, bytes[1] + at, 4) != 0 ? CLTAPE_MARK_OPEN : 0));
    release();
    entry = g_bytes_new(bytes, sizeof bytes);
    result = cltape_surveyed_create(entry);
    size_t count = 0;
    while (reordered && reordered[count])
        count++;
    cltape_surveyed_begin(result, (struct cltape_twice){{unvaried, unvaried}},
                          (const uint8_t *const *)reordered, count);
}

static bool vary(const void *first, const void *second)
{
    return cltape_surveyed_explain(result, (struct cltape_twice){{first, second}},
                                   CLTAPE_MOVED_BY_ROUNDING);
}

static enum cltape_explanation explanation_of(size_t element)
{
    g_free(explanations);
    explanations = cltape_surveyed_finish(result);
    return explanations[4 * element];
}

Test(movement, an_element_is_explained_only_by_its_own_movement)
{
    const floats expected = {100, 100, 100}, actual = {101, 101, 101},
                 varied = {101.25F, 101.2F, 101, 9}, mirrored = {100.75F, 100.8F, 101, 9};
    begin(ROUNDED_FLOAT, expected, actual, actual, NULL);
    vary(mirrored, mirrored);
    cr_expect(vary(varied, varied));
    cr_expect_eq(explanation_of(0), CLTAPE_MOVED_BY_ROUNDING);
    cr_expect(!explanation_of(1) && !explanation_of(2) && cltape_surveyed_is_open(result));
    cr_expect_not(vary(varied, varied));
}

Test(movement, one_jump_explains_an_error_only_if_it_lands_on_the_other_value)
{
    const floats expected = {100, 100}, actual = {104, 104}, varied = {100.5F, 96};
    begin(ROUNDED_FLOAT, expected, actual, actual, NULL);
    vary(varied, varied);
    vary(varied, varied);
    cr_expect_eq(explanation_of(0), CLTAPE_MOVED_BY_ROUNDING);
    cr_expect_eq(explanation_of(1), CLTAPE_JUMPS_ELSEWHERE);
}

Test(movement, jumps_over_a_threshold_explain_an_error_if_they_differ_by_as_much)
{
    const floats expected = {100, 100}, actual = {101, 101}, unvaried = {50, 50},
                 first = {102, 102}, second = {103, 102.1F};
    begin(ROUNDED_FLOAT, expected, actual, unvaried, NULL);
    vary(first, first);
    vary(second, second);
    cr_expect_eq(explanation_of(0), CLTAPE_MOVED_BY_ROUNDING);
    cr_expect_eq(explanation_of(1), CLTAPE_JUMPS_ELSEWHERE);
}

Test(movement, an_erratic_element_passes_only_among_many_that_are_explained)
{
    ints expected = {500, 500, 500}, actual = {200, 200, 200}, first = {240, 240, 203},
         second = {150, 240, 198};
    for (int others = 0; others <= 20; others += 20) {
        for (int i = 3; i < COUNT; i++)
            expected[i] = first[i] = second[i] = 100, actual[i] = 100 + (i < 3 + others);
        begin(CLTAPE_INT | CLTAPE_MARK_ROUNDING, expected, actual, actual, NULL);
        vary(first, first);
        vary(second, second);
        cr_expect_eq(explanation_of(0), others ? CLTAPE_MOVED_BY_ROUNDING : CLTAPE_JUMPS_ELSEWHERE);
        cr_expect_eq(explanation_of(1), CLTAPE_JUMPS_ELSEWHERE);
        cr_expect_not(explanation_of(2));
    }
}

Test(movement, one_step_that_is_left_among_many_explained_ones_is_in_doubt)
{
    ints expected, actual, varied;
    for (int error = 1; error <= 2; error++) {
        for (int i = 0; i < COUNT; i++)
            expected[i] = varied[i] = 100, actual[i] = 101;
        actual[0] = varied[0] = 100 + error;
        begin(CLTAPE_INT | CLTAPE_MARK_ROUNDING, expected, actual, actual, NULL);
        vary(varied, varied);
        cr_expect_eq(explanation_of(0), error == 1 ? CLTAPE_NEVER_TIPPED : CLTAPE_UNEXPLAINED);
    }
    actual[0] = varied[0] = varied[1] = 101;
    begin(CLTAPE_INT | CLTAPE_MARK_ROUNDING, expected, actual, actual, NULL);
    vary(varied, varied);
    cr_expect_not(explanation_of(0));
}

Test(movement, an_error_that_is_left_among_many_as_large_is_in_doubt)
{
    floats expected, actual, varied;
    for (int steps = 128; steps <= 129; steps++) {
        for (int i = 0; i < COUNT; i++)
            expected[i] = varied[i] = 1, actual[i] = 1 + 128 * 0x1p-23f;
        actual[0] = varied[0] = 1 + (float)steps * 0x1p-23f;
        begin(ROUNDED_FLOAT, expected, actual, actual, NULL);
        vary(varied, varied);
        cr_expect_eq(explanation_of(0), steps == 128 ? CLTAPE_NEVER_TIPPED : CLTAPE_UNEXPLAINED);
    }
}

Test(movement, a_fault_that_the_varied_kernels_lack_explains_nothing)
{
    const floats expected = {100}, actual = {101};
    begin(ROUNDED_FLOAT, expected, actual, expected, NULL);
    cr_expect_not(
        cltape_surveyed_moves(result, (const uint8_t *)expected, CLTAPE_MOVED_BY_ROUNDING));
    cr_expect(!explanation_of(0) && !cltape_surveyed_is_astray(result));
}

Test(movement, a_fault_that_comes_and_goes_explains_nothing)
{
    const floats expected = {100}, actual = {101};
    begin(ROUNDED_FLOAT, expected, actual, actual, NULL);
    cr_expect(cltape_surveyed_moves(result, (const uint8_t *)expected, CLTAPE_MOVED_BY_ROUNDING));
    vary(expected, actual);
    vary(expected, expected);
    cr_expect_not(explanation_of(0));
}

Test(movement, a_move_to_nan_explains_a_nan_and_no_number)
{
    const floats expected = {NAN, 1000}, actual = {1, 1}, varied = {NAN, NAN};
    begin(ROUNDED_FLOAT, expected, actual, actual, NULL);
    vary(varied, varied);
    cr_expect_eq(explanation_of(0), CLTAPE_MOVED_BY_ROUNDING);
    cr_expect_eq(explanation_of(1), CLTAPE_JUMPS_ELSEWHERE);
}

Test(movement, varied_kernels_that_compute_something_else_are_astray)
{
    const floats expected = {100}, actual = {101}, unvaried = {0};
    begin(ROUNDED_FLOAT, expected, actual, unvaried, NULL);
    cr_expect(cltape_surveyed_is_astray(result));
}

Test(movement, a_result_that_rounding_changes_entirely_is_not_judged)
{
    floats expected, actual;
    for (size_t changed = COUNT / 2; changed <= COUNT / 2 + 1; changed++) {
        for (size_t i = 0; i < COUNT; i++) {
            expected[i] = 1;
            actual[i] = i < changed ? 2 : 1;
        }
        begin(ROUNDED_FLOAT, expected, actual, actual, NULL);
        vary(expected, expected);
        cr_expect_eq(explanation_of(0),
                     changed > COUNT / 2 ? CLTAPE_CHAOTIC : CLTAPE_MOVED_BY_ROUNDING);
    }
}

/* A counter, and then three pairs. */
static const ints pairs = {3, 1, 10, 2, 20, 3, 30}, reversed = {3, 3, 30, 2, 20, 1, 10},
                  turned = {3, 2, 20, 3, 30, 1, 10};

static enum cltape_explanation explain_pairs(const int *expected)
{
    begin(ORDERED_INT, expected, pairs, pairs, (const void *[]){reversed, turned, NULL});
    return explanation_of(3);
}

Test(movement, whole_items_may_trade_places)
{
    cr_expect_eq(explain_pairs((ints){3, 1, 10, 3, 30, 2, 20}), CLTAPE_REORDERED);
    cr_expect_eq(explain_pairs((ints){3, 1, 10, 3, 30, 2, 21}), CLTAPE_UNEXPLAINED);
    cr_expect_eq(explain_pairs((ints){3, 1, 10, 3, 20, 2, 30}), CLTAPE_MOVED_BY_ORDER);
    explain_pairs((ints){4, 1, 10, 3, 30, 2, 20});
    cr_expect_eq(explanation_of(0), CLTAPE_UNEXPLAINED);
}

Test(movement, an_item_may_not_go_to_another_list)
{
    const ints lists = {1, 2, 3, 4, 5, 6}, other = {3, 2, 1, 6, 5, 4}, third = {2, 3, 1, 5, 6, 4};
    const void *reordered[] = {other, third, NULL};
    begin(ORDERED_INT, (ints){2, 1, 3, 4, 6, 5}, lists, lists, reordered);
    cr_expect_eq(explanation_of(0), CLTAPE_REORDERED);
    begin(ORDERED_INT, (ints){4, 2, 3, 1, 5, 6}, lists, lists, reordered);
    cr_expect_eq(explanation_of(0), CLTAPE_MOVED_BY_ORDER);
}

Test(movement, other_items_in_another_order_are_not_judged_but_steady_ones_are)
{
    const ints expected = {7, 8}, actual = {1, 2}, other = {9, 5};
    begin(ORDERED_INT, expected, actual, actual, (const void *[]){other, NULL});
    cr_expect(explanation_of(0) == CLTAPE_MOVED_BY_ORDER && !cltape_surveyed_is_open(result));
    begin(ORDERED_INT, expected, actual, actual, (const void *[]){actual, NULL});
    cr_expect_eq(explanation_of(0), CLTAPE_UNEXPLAINED);
}

Test(movement, a_sum_that_order_moves_a_little_is_still_judged_and_a_last_writer_is_not)
{
    const floats expected = {1100, 1000, 1000, 7}, actual = {1000, 1000, 1000, 1},
                 other = {1000.01F, 1000.01F, 1000.01F, 3};
    begin(ROUNDED_FLOAT | CLTAPE_MARK_ORDER, expected, actual, actual,
          (const void *[]){other, NULL});
    cr_expect_eq(explanation_of(0), CLTAPE_UNEXPLAINED);
    cr_expect_eq(explanation_of(3), CLTAPE_MOVED_BY_ORDER);
}

Test(movement, later_runs_get_the_surveyed_bytes_unless_a_wrong_one_has_changed)
{
    explain_pairs((ints){4, 1, 10, 3, 30, 2, 21});
    g_autoptr(GBytes) steadied = cltape_surveyed_steadied(result, explanations);
    ints later = {9, 3, 30, 2, 20, 1, 10, 5};
    cltape_steady(steadied, (uint8_t *)later);
    cr_expect_arr_eq(later, ((ints){9, 1, 10, 2, 20, 3, 30}), SIZE);
    begin(ROUNDED_FLOAT, (floats){1}, (floats){2}, (floats){2}, NULL);
    cr_expect_null(cltape_surveyed_steadied(result, explanations));
}

Test(movement, a_wrong_sum_that_cancels_is_steadied_too)
{
    const floats actual = {1e-9F, 1e-9F};
    begin(ROUNDED_FLOAT | CLTAPE_MARK_ORDER, (floats){0.4F, 0.4F}, actual, actual, NULL);
    explanation_of(0);
    g_autoptr(GBytes) steadied = cltape_surveyed_steadied(result, explanations);
    floats later = {3e-9F, 0.2F};
    cltape_steady(steadied, (uint8_t *)later);
    cr_expect_arr_eq(later, ((floats){1e-9F, 0.2F}), SIZE);
}

Test(movement, a_damaged_survey_is_refused)
{
    static const uint8_t damaged[][3] = {
        {0, 0, CLTAPE_FLOAT}, {0, 0, CLTAPE_MARK_ELEMENT}, {0, 0, CLTAPE_MARK_OPEN}};
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++) {
        g_autoptr(GBytes) bytes = g_bytes_new_static(damaged[i], sizeof *damaged);
        cr_expect_null(cltape_surveyed_create(bytes));
    }
}
