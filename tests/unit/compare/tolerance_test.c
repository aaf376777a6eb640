/* How far one number may be off. Each limit is tried from both sides. */
#include "replayer/compare/tolerance.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

static struct cltape_tolerance tolerance;

#define ALLOWS(element, type, expected, actual, typical)                                    \
    cltape_tolerance_allows(&tolerance, element, (const uint8_t *)(const type[]){expected}, \
                            (const uint8_t *)(const type[]){actual}, typical)

static bool allows_float(float expected, float actual)
{
    return ALLOWS(CLTAPE_FLOAT, float, expected, actual, 0);
}

static bool allows_bits(enum cltape_element element, uint64_t expected, uint64_t actual)
{
    return ALLOWS(element, uint64_t, expected, actual, 0);
}

static void give(const char *text)
{
    struct cltape_error error;
    cr_assert(cltape_tolerance_parse(text, &tolerance, &error), "%s", error.message);
}

Test(tolerance, each_real_type_has_its_relative_limit)
{
    cr_expect(allows_float(1000, 1000.9F) && !allows_float(1000, 1001.1F));
    cr_expect(ALLOWS(CLTAPE_DOUBLE, double, 1, 1 + 0.9e-6, 0));
    cr_expect_not(ALLOWS(CLTAPE_DOUBLE, double, 1, 1 + 1.1e-6, 0));
    /* 2000 as a half, whose steps are 1 there. */
    cr_expect(allows_bits(CLTAPE_HALF, 0x67d0, 0x67d0 + 7));
    cr_expect_not(allows_bits(CLTAPE_HALF, 0x67d0, 0x67d0 + 9));
}

Test(tolerance, any_nan_equals_any_other_but_none_may_be_new)
{
    cr_expect(allows_float(NAN, -NAN) && allows_float(0, -0.0F));
    cr_expect_not(allows_float(1, NAN) || allows_float(NAN, 1));
    cr_expect_not(allows_float(FLT_MAX, INFINITY) || allows_float(INFINITY, -INFINITY));
}

Test(tolerance, a_subnormal_may_be_flushed_or_off_by_four_steps)
{
    cr_expect(allows_float(FLT_MIN / 2, 0) && !allows_float(FLT_MIN, 0));
    cr_expect(allows_bits(CLTAPE_FLOAT, 100, 104) && !allows_bits(CLTAPE_FLOAT, 100, 105));
}

Test(tolerance, a_hundredth_of_the_limit_applies_to_the_typical_size)
{
    cr_expect(ALLOWS(CLTAPE_FLOAT, float, 0, 0.009F, 1000));
    cr_expect_not(ALLOWS(CLTAPE_FLOAT, float, 0, 0.011F, 1000));
}

Test(tolerance, a_normalised_channel_may_be_off_by_a_step_or_a_thousandth)
{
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
