/* How far one number may be off. Each limit is tried from both sides. */
#include "replayer/compare/tolerance.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

static struct cltape_tolerance tolerance;

#define BYTES(type, value) ((const uint8_t *)(const type[]){value})

static bool allows_float(float expected, float actual)
{
    return cltape_tolerance_allows(&tolerance, CLTAPE_FLOAT, BYTES(float, expected),
                                   BYTES(float, actual));
}

static bool allows_bits(enum cltape_element element, uint64_t expected, uint64_t actual)
{
    return cltape_tolerance_allows(&tolerance, element, BYTES(uint64_t, expected),
                                   BYTES(uint64_t, actual));
}

static bool are_near(enum cltape_element element, uint64_t expected, uint64_t actual,
                     bool may_flush)
{
    return cltape_is_within_few_ulp(element, BYTES(uint64_t, expected), BYTES(uint64_t, actual),
                                    may_flush);
}

static void give(const char *text)
{
    struct cltape_error error;
    cr_assert(cltape_tolerance_parse(text, &tolerance, &error), "%s", error.message);
}

Test(tolerance, a_few_ulp_are_four_of_a_float_or_double_and_nothing_of_a_half_or_integer)
{
    for (enum cltape_element real = CLTAPE_FLOAT; real <= CLTAPE_DOUBLE; real++)
        cr_expect(are_near(real, 0x67d0, 0x67d4, false) && !are_near(real, 0x67d0, 0x67d5, false));
    cr_expect_not(are_near(CLTAPE_INT, 5, 6, true) || are_near(CLTAPE_HALF, 0x67d0, 0x67d1, true));
}

Test(tolerance, any_nan_equals_any_other_but_none_may_be_new)
{
    give("rel=1e30");
    cr_expect(allows_float(NAN, -NAN) && allows_float(0, -0.0F));
    cr_expect_not(allows_float(1, NAN) || allows_float(NAN, 1));
    cr_expect_not(allows_float(FLT_MAX, INFINITY) || allows_float(INFINITY, -INFINITY));
}

Test(tolerance, only_a_subnormal_may_be_flushed_and_only_where_a_device_flushes)
{
    const uint32_t smallest_normal = 0x800000;
    cr_expect(are_near(CLTAPE_FLOAT, smallest_normal - 1, 0, true));
    cr_expect_not(are_near(CLTAPE_FLOAT, smallest_normal - 1, 0, false));
    cr_expect_not(are_near(CLTAPE_FLOAT, smallest_normal, 0, true));
    cr_expect_not(are_near(CLTAPE_FLOAT, 100, 200, true));
}

Test(tolerance, a_normalised_channel_may_be_off_by_a_step_or_the_given_share)
{
    give("1e-3");
    cr_expect(allows_bits(CLTAPE_UNORM8, 10, 11) && !allows_bits(CLTAPE_UNORM8, 10, 12));
    cr_expect(allows_bits(CLTAPE_SNORM8, 0, 0xff) && !allows_bits(CLTAPE_SNORM8, 0x7f, 0x80));
    cr_expect(allows_bits(CLTAPE_UNORM16, 0, 65) && !allows_bits(CLTAPE_UNORM16, 0, 66));
    cr_expect(allows_bits(CLTAPE_UNORM565, 0, 1 << 11 | 1 << 5 | 1));
    cr_expect_not(allows_bits(CLTAPE_UNORM565, 31, 32));
}

Test(tolerance, integers_and_untyped_bytes_are_exact_unless_steps_are_given)
{
    cr_expect_not(allows_bits(CLTAPE_INT, 5, 6));
    give("50%, int=2");
    cr_expect(allows_bits(CLTAPE_INT, UINT32_MAX, 1) && !allows_bits(CLTAPE_INT, 1000, 1003));
    cr_expect_not(allows_bits(CLTAPE_UINT, UINT32_MAX, 0));
    cr_expect_not(allows_bits(CLTAPE_UNTYPED, 5, 6));
}

Test(tolerance, given_limits_replace_all_the_defaults)
{
    give("2ulp");
    cr_expect(allows_float(1, 1 + 2 * FLT_EPSILON) && !allows_float(1, 1 + 3 * FLT_EPSILON));
    cr_expect_not(allows_float(FLT_MIN / 2, 0));
    give("abs=0.5");
    cr_expect(allows_float(0, 0.5F) && !allows_float(1e6F, 1e6F + 1));
    give("1%");
    cr_expect(allows_float(100, 100.9F) && !allows_float(100, 101.1F));
}

Test(tolerance, halves_have_their_values)
{
    static const struct {
        uint16_t bits;
        double value;
    } halves[] = {{0x3c00, 1},       {0xc100, -2.5},      {0x7bff, 65504},
                  {0x0001, 0x1p-24}, {0x03ff, 0x3ffp-24}, {0xfc00, -INFINITY}};
    for (size_t i = 0; i < sizeof halves / sizeof *halves; i++)
        cr_expect_eq(cltape_element_value(CLTAPE_HALF, (const uint8_t *)&halves[i].bits),
                     halves[i].value);
    cr_expect(isnan(cltape_element_value(CLTAPE_HALF, (const uint8_t[]){0x01, 0x7c})));
}
