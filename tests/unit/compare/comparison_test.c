/* Which differences in an output pass, which are a mismatch, and which are in doubt. */
#include "replayer/compare/comparison.h"
#include "tests/unit/compare/programs.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define BIT(name) (1U << CLTAPE_TELLTALE_##name)

/* How an output is compared. A test sets what it needs. */
static struct cltape_tolerance tolerance;
static bool is_recorded_driver;
static const char *source = "kernel void k(global float *out)";

static struct cltape_outcome outcome;
static struct cltape_excused excused;

static const struct cltape_writer *writer_of(enum cltape_element element)
{
    return cltape_writer_get("k", cltape_shape_of(element), 0);
}

/* Compares an output of one piece. Returns "match", "mismatch" or "doubt". */
static const char *compare(const struct cltape_writer *writer, const void *expected,
                           const void *actual, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(actual, size);
    struct cltape_piece piece = {
        .size = size, .expected = expected, .actual = copy, .writer = writer};
    g_autofree struct cltape_comparison *comparison =
        cltape_comparison_create(&tolerance, !is_recorded_driver);
    cltape_comparison_measure(comparison, &piece);
    cltape_comparison_end_measuring(comparison);
    excused = cltape_comparison_excuse(comparison, &piece);
    cltape_comparison_add_errors(comparison, &piece);
    cltape_comparison_finish(comparison, one_program(source), &outcome);
    return *outcome.doubt ? "doubt" : cltape_verdict_name(outcome.verdict);
}

#define EXPECT(verdict, writer, expected, actual) \
    cr_expect_str_eq(compare(writer, expected, actual, sizeof(expected)), verdict)

static const float ones[] = {1, 1, 1, 1}, rounded[] = {1, 1.0005F, 1, 1},
                   wrong[] = {1, 1.0005F, 1.5F, 1.01F};

Test(comparison, rounding_passes_on_another_driver_only)
{
    EXPECT("match", writer_of(CLTAPE_FLOAT), ones, rounded);
    cr_expect_eq(excused.rounded_elements, 1);
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, wrong);
    is_recorded_driver = true;
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), ones, rounded);
    cr_expect_eq(outcome.difference.stats.telltales, BIT(ROUNDING));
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
    const float otherwise[] = {1, 1.0004F, 1, 1};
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
    is_recorded_driver = true;
    EXPECT("match", writer, expected, padded);
    cr_expect_eq(excused.padding_bytes, 1);
    EXPECT("mismatch", writer, expected, changed);
    EXPECT("mismatch", cltape_writer_with_other_types(writer, 1U << CLTAPE_INT), expected, padded);
    tolerance.is_exact = true;
    EXPECT("mismatch", writer, expected, padded);
}

Test(comparison, a_small_result_is_judged_by_the_others_if_those_show_rounding)
{
    const float expected[] = {1, 1, 1, 0}, cancelled[] = {1, 1.0005F, 1, 9e-6F},
                amplified[] = {1, 1.0005F, 1, 9e-4F}, far[] = {1, 1.0005F, 1, 2e-3F},
                alone[] = {1, 1, 1, 9e-6F};
    EXPECT("match", writer_of(CLTAPE_FLOAT), expected, cancelled);
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), expected, alone);
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), expected, far);
    EXPECT("doubt", writer_of(CLTAPE_FLOAT), expected, amplified);
    cr_expect(g_str_has_suffix(outcome.doubt, "such as 1e-3,abs=2e-03"), "%s", outcome.doubt);
    tolerance = (struct cltape_tolerance){.is_given = true, .relative = 1e-3};
    EXPECT("mismatch", writer_of(CLTAPE_FLOAT), expected, amplified);
}

Test(comparison, each_member_of_a_structure_has_its_own_typical_size)
{
    const char pair[] = {CLTAPE_FLOAT, CLTAPE_FLOAT, '\0'};
    const float expected[] = {1e6F, 1, 1e6F, 1}, actual[] = {1e6F + 100, 1, 1e6F, 2};
    EXPECT("match", writer_of(CLTAPE_FLOAT), expected, actual);
    EXPECT("mismatch", cltape_writer_get("k", g_intern_string(pair), 0), expected, actual);
}

Test(comparison, untyped_bytes_are_in_doubt_if_they_look_like_floats_that_the_kernel_has)
{
    EXPECT("doubt", writer_of(CLTAPE_UNTYPED), ones, rounded);
    cr_expect(strstr(outcome.doubt, "--untyped-as float"), "%s", outcome.doubt);
    EXPECT("mismatch", writer_of(CLTAPE_UNTYPED), ones, wrong);
    const int small[] = {1, 2}, other[] = {1, 3};
    EXPECT("mismatch", writer_of(CLTAPE_UNTYPED), small, other);
    source = "kernel void k(global char *out)";
    EXPECT("mismatch", writer_of(CLTAPE_UNTYPED), ones, rounded);
}

Test(comparison, a_subnormal_that_may_be_an_integer_does_not_pass)
{
    const struct cltape_writer *either =
        cltape_writer_with_other_types(writer_of(CLTAPE_FLOAT), 1U << CLTAPE_INT);
    const int expected[] = {7}, actual[] = {8};
    EXPECT("match", writer_of(CLTAPE_FLOAT), expected, actual);
    EXPECT("doubt", either, expected, actual);
    cr_expect(strstr(outcome.doubt, "--untyped-as int"), "%s", outcome.doubt);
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
