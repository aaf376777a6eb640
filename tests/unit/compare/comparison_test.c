/* Which differences in an output pass, which are a mismatch, and which are in doubt. */
#include "replayer/compare/comparison.h"
#include "replayer/result/measurement.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define BIT(name) (1U << CLTAPE_TELLTALE_##name)

/* How an output is compared. A test sets what it needs. */
static struct cltape_tolerance tolerance;
static struct cltape_comparison_rules rules = {&tolerance, .is_other_device = true};

static struct cltape_comparison_result result;
static struct cltape_outcome outcome;
static struct cltape_excused excused;
static uint8_t marks[CLTAPE_PIECE_SIZE];

static const struct cltape_writer *writer_with(enum cltape_element element, unsigned freedoms)
{
    return cltape_writer_with_freedoms(cltape_writer_get("k", cltape_shape_of(element), 0),
                                       freedoms, freedoms & CLTAPE_UNJUDGEABLE ? "a cause" : NULL);
}

static const struct cltape_writer *writer_of(enum cltape_element element)
{
    return writer_with(element, CLTAPE_FREE_ROUNDING);
}

/* Compares an output of one piece. Returns "match", "mismatch" or "doubt". */
static const char *compare(const struct cltape_writer *writer, const void *expected,
                           const void *actual, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(actual, size);
    struct cltape_piece piece = {
        .size = size, .expected = expected, .actual = copy, .writer = writer};
    g_autofree struct cltape_comparison *comparison = cltape_comparison_create(rules);
    cltape_comparison_count(comparison, &piece);
    cltape_comparison_mark(comparison, &piece, memset(marks, 0, size));
    excused = cltape_comparison_excuse(comparison, &piece);
    cltape_comparison_add_errors(comparison, &piece);
    result = *cltape_comparison_finish(comparison);
    outcome = result.wrong;
    return *outcome.doubt || (outcome.verdict == CLTAPE_VERDICT_MATCH && *result.unjudged.doubt)
               ? "doubt"
               : cltape_verdict_name(outcome.verdict);
}

#define EXPECT(verdict, writer, expected, actual) \
    cr_expect_str_eq(compare(writer, expected, actual, sizeof(expected)), verdict)

static const float ones[] = {1, 1, 1, 1}, rounded[] = {1, 1 + 4 * FLT_EPSILON, 1, 1},
                   wrong[] = {1, 1 + 4 * FLT_EPSILON, 1.5F, 1 + 5 * FLT_EPSILON};

Test(comparison, rounding_passes_on_another_driver_only)
{
    EXPECT("match", writer_of(CLTAPE_FLOAT), ones, rounded);
    cr_expect_eq(excused.tolerated_elements, 1);
    cr_expect(result.worst_tolerated.explanation == CLTAPE_WITHIN_FEW_ULP &&
              result.worst_tolerated.sample.offset == 4);
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, wrong);
    rules.is_other_device = false;
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, rounded);
    cr_expect_eq(outcome.difference.stats.telltales, BIT(ROUNDING));
    cr_expect_not(result.has_open_elements);
    EXPECT("match", writer_with(CLTAPE_FLOAT, CLTAPE_FREE_ROUNDING | CLTAPE_FREE_ORDER), ones,
           rounded);
}

Test(comparison, the_shortcut_for_floats_excuses_only_what_the_limit_does)
{
    static const uint32_t edges[] = {0, 0x00800000, 0x3f800000, 0x7f800000, 0x80000000, 0xff800000};
    const int reach = 6;
    for (size_t edge = 0; edge < G_N_ELEMENTS(edges); edge++) {
        for (int pair = 0; pair < 4 * reach * reach; pair++) {
            uint32_t first = edges[edge] + (uint32_t)(pair / (2 * reach) - reach),
                     second = edges[edge] + (uint32_t)(pair % (2 * reach) - reach);
            bool passes = cltape_is_within_few_ulp(CLTAPE_FLOAT, (uint8_t *)&first,
                                                   (uint8_t *)&second, false);
            cr_assert_str_eq(compare(writer_of(CLTAPE_FLOAT), &first, &second, sizeof first),
                             passes ? "match" : "mismatch", "%x for %x", second, first);
            cr_assert_eq(excused.tolerated_elements, passes && first != second);
        }
    }
}

Test(comparison, a_copy_is_exact_but_for_the_bits_of_constants)
{
    const struct cltape_writer *copier = writer_with(CLTAPE_FLOAT, 0);
    EXPECT("mismatch", copier, ones, rounded);
    cr_expect(!result.has_open_elements && !(outcome.difference.stats.telltales & BIT(ROUNDING)));
    const uint32_t nan[] = {0x7fc00000}, other_nan[] = {0x7fffffff}, data[] = {0xfffffff0};
    EXPECT("match", copier, nan, other_nan);
    EXPECT("mismatch", copier, nan, data);
}

Test(comparison, nothing_passes_with_exact_or_in_the_hosts_bytes)
{
    EXPECT("mismatch", CLTAPE_HOST_WRITER, ones, rounded);
    tolerance.is_exact = true;
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, rounded);
}

Test(comparison, a_mismatch_names_the_first_byte_and_the_worst_element)
{
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, wrong);
    const struct cltape_element_stats *stats = &outcome.difference.stats;
    cr_expect_str_eq(outcome.difference.message,
                     "the copy differs at offset 10: expected 0x80, got 0xc0");
    cr_expect_str_eq(outcome.difference.kernel, "k");
    cr_expect(stats->elements == 4 && stats->wrong == 2);
    cr_expect(stats->first[0].offset == 8 && stats->first[1].offset == 12);
    cr_expect_eq(stats->worst.offset, 8);
    cr_expect_float_eq(stats->worst_error, 1.0 / 3, 1e-9);
}

Test(comparison, the_fingerprint_covers_what_is_tolerated_too)
{
    const float otherwise[] = {1, 1 + FLT_EPSILON, 1, 1};
    EXPECT("match", writer_of(CLTAPE_FLOAT), ones, rounded);
    uint64_t fingerprint = outcome.fingerprint;
    EXPECT("match", writer_of(CLTAPE_FLOAT), ones, rounded);
    cr_expect_eq(outcome.fingerprint, fingerprint);
    EXPECT("match", writer_of(CLTAPE_FLOAT), ones, otherwise);
    cr_expect_neq(outcome.fingerprint, fingerprint);
}

Test(comparison, padding_may_differ_on_any_driver_but_no_member_may)
{
    const char shape[] = {CLTAPE_UCHAR, CLTAPE_PADDING, CLTAPE_USHORT, '\0'};
    const struct cltape_writer *writer = cltape_writer_get("k", g_intern_string(shape), 0);
    const uint8_t expected[] = {1, 0, 2, 0}, padded[] = {1, 9, 2, 0}, changed[] = {1, 9, 2, 9};
    rules.is_other_device = false;
    EXPECT("match", writer, expected, padded);
    cr_expect_eq(excused.undefined_bytes, 1);
    EXPECT("mismatch", writer, expected, changed);
    EXPECT("mismatch", cltape_writer_with_other_types(writer, 1U << CLTAPE_INT), expected, padded);
    tolerance.is_exact = true;
    EXPECT("mismatch", writer, expected, padded);
}

Test(comparison, few_small_integers_may_be_off_by_one_if_they_come_from_real_numbers)
{
    static uint8_t expected[8192], actual[8192];
    memset(expected, 9, sizeof expected);
    memset(actual, 9, sizeof actual);
    actual[1] = actual[2] = 10;
    EXPECT("match", writer_of(CLTAPE_UCHAR), expected, actual);
    EXPECT("mismatch", writer_with(CLTAPE_UCHAR, 0), expected, actual);
    actual[3] = 8;
    EXPECT("mismatch", writer_of(CLTAPE_UCHAR), expected, actual);
    actual[2] = actual[3] = 9;
    cr_expect_str_eq(compare(writer_of(CLTAPE_UCHAR), expected, actual, 255), "mismatch");
    expected[1] = 0;
    actual[1] = 1;
    EXPECT("mismatch", writer_of(CLTAPE_UCHAR), expected, actual);
}

Test(comparison, what_limits_do_not_allow_is_open_until_a_measurement_explains_it)
{
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, wrong);
    cr_expect(result.has_open_elements);
    const uint8_t mark = CLTAPE_FLOAT | CLTAPE_MARK_ROUNDING;
    cr_expect(marks[4] == mark && marks[8] == (mark | CLTAPE_MARK_OPEN) && !marks[9]);
    rules.obstacle = "the driver crashed";
    EXPECT("doubt", writer_of(CLTAPE_FLOAT), ones, wrong);
    cr_expect(g_str_has_suffix(result.unjudged.doubt, ": the driver crashed"));

    uint8_t explanations[sizeof ones] = {[12] = CLTAPE_MOVED_BY_ROUNDING};
    g_autoptr(GBytes) bytes = g_bytes_new_static(explanations, sizeof explanations);
    rules.explanations = bytes;
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, wrong);
    cr_expect_eq(outcome.difference.stats.wrong, 1);
    explanations[8] = CLTAPE_MOVED_BY_ROUNDING;
    EXPECT("match", writer_of(CLTAPE_FLOAT), ones, wrong);
    cr_expect_eq(result.worst_tolerated.sample.offset, 8);
    EXPECT("mismatch", writer_with(CLTAPE_FLOAT, 0), ones, wrong);
}

Test(comparison, a_writer_with_a_cause_is_not_judged_unless_exactness_is_asked_for)
{
    const struct cltape_writer *grouped = writer_with(CLTAPE_FLOAT, CLTAPE_FREE_SUB_GROUP_SIZE);
    EXPECT("doubt", grouped, ones, wrong);
    cr_expect_str_eq(result.unjudged.doubt, "a cause");
    EXPECT("match", writer_with(CLTAPE_FLOAT, CLTAPE_FREE_IGNORED), ones, wrong);
    cr_expect(result.has_ignored && !excused.tolerated_elements);
    tolerance.is_exact = true;
    EXPECT("mismatch", grouped, ones, wrong);
}

Test(comparison, a_writer_with_a_cause_passes_where_rounding_explains_the_error)
{
    const struct cltape_writer *racing =
        writer_with(CLTAPE_FLOAT, CLTAPE_FREE_UNORDERED | CLTAPE_FREE_ROUNDING);
    EXPECT("doubt", racing, ones, wrong);
    cr_expect(result.has_open_elements);
    uint8_t explanations[sizeof ones] = {[12] = CLTAPE_MOVED_BY_ROUNDING};
    g_autoptr(GBytes) bytes = g_bytes_new_static(explanations, sizeof explanations);
    rules.explanations = bytes;
    EXPECT("doubt", racing, ones, wrong);
    explanations[8] = CLTAPE_MOVED_BY_ROUNDING;
    EXPECT("match", racing, ones, wrong);
}

Test(comparison, a_given_tolerance_decides_without_facts_if_the_type_is_known)
{
    const struct cltape_writer *unknown = writer_with(CLTAPE_FLOAT, CLTAPE_FREE_UNINSPECTED);
    EXPECT("doubt", unknown, ones, rounded);
    tolerance = (struct cltape_tolerance){.is_given = true, .relative = 1e-3};
    EXPECT("match", unknown, ones, rounded);
    EXPECT("mismatch", unknown, ones, wrong);
    EXPECT("doubt", writer_with(CLTAPE_UNTYPED, CLTAPE_FREE_UNINSPECTED), ones, rounded);
}

Test(comparison, a_subnormal_that_may_be_an_integer_does_not_pass)
{
    const struct cltape_writer *either =
        cltape_writer_with_other_types(writer_of(CLTAPE_FLOAT), 1U << CLTAPE_INT);
    const int expected[] = {7}, actual[] = {8};
    EXPECT("match", writer_of(CLTAPE_FLOAT), expected, actual);
    EXPECT("mismatch", either, expected, actual);
    EXPECT("match", either, ones, rounded);
    EXPECT("mismatch", either, ones, wrong);
}

static unsigned telltales(enum cltape_element element, const void *expected, const void *actual)
{
    cr_expect_str_eq(compare(writer_of(element), expected, actual, 12), "mismatch");
    return outcome.difference.stats.telltales;
}

Test(comparison, a_telltale_needs_every_wrong_element)
{
    const int expected[] = {5, 6, 7}, poison = (int)0xa5a5a5a5;
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){0, 0, 0}), BIT(ALL_ZERO));
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){5, 0, 0}), BIT(ZEROES));
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){5, poison, poison}), BIT(NOT_DELIVERED));
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){5, -6, -7}), BIT(WRONG_SIGN));
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){5, 22, 39}), BIT(ONE_BIT));
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){4, 7, 7}), BIT(OFF_BY_ONE));
    cr_expect_eq(telltales(CLTAPE_INT, expected, (int[]){4, 0, 7}), 0);
}

Test(comparison, one_new_nan_or_infinity_is_a_telltale)
{
    cr_expect_eq(telltales(CLTAPE_FLOAT, ones, (float[]){1, NAN, 3}), BIT(NEW_NANS));
    cr_expect(isinf(outcome.difference.stats.worst_error));
    cr_expect_eq(telltales(CLTAPE_FLOAT, ones, (float[]){1, INFINITY, 3}), BIT(NEW_INFINITIES));
}
