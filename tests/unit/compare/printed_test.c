/* When the text that kernels print in two runs counts as the same. */
#include "replayer/compare/printed.h"
#include "tests/unit/compare/programs.h"

#include <criterion/criterion.h>
#include <string.h>

static const struct cltape_tolerance usual, *tolerance = &usual;
static const char *source = "printf(\"%d\\n\", i);";
static GPtrArray *varied;
static struct cltape_difference difference;

static GBytes *bytes_of(const char *text)
{
    return text ? g_bytes_new_static(text, strlen(text)) : NULL;
}

static const char *compare(const char *expected_text, const char *actual_text)
{
    g_autoptr(GBytes) expected = bytes_of(expected_text), actual = bytes_of(actual_text);
    struct cltape_printed_pair pair = {expected, actual, one_program(source), tolerance,
                                       .varied = varied};
    return cltape_verdict_name(
        cltape_printed_compare(&pair, &(struct cltape_printer){.call = 7}, &difference));
}

#define EXPECT(verdict, expected, actual) cr_expect_str_eq(compare(expected, actual), verdict)

Test(printed, lines_may_come_in_any_order_but_each_as_often)
{
    EXPECT("match", "a\nb\nb\n", "b\na\nb\n");
    EXPECT("mismatch", "a\nb\nb\n", "a\na\nb\n");
    cr_expect_str_eq(difference.message,
                     "printf gave \"a\" in the place of \"b\" (1 such difference)");
    EXPECT("mismatch", "a\n", "");
    EXPECT("mismatch", "a b\n", "b a\n");
}

Test(printed, real_numbers_may_be_rounded_and_integers_may_not)
{
    EXPECT("mismatch", "x 1000.000\n", "x 1000.002\n");
    EXPECT("match", "x 0.12\n", "x 0.13\n");
    EXPECT("mismatch", "x 0.12\n", "x 0.14\n");
    EXPECT("match", "x nan\n", "x -nan\n");
    EXPECT("mismatch", "x 1.0\n", "x nan\n");
    EXPECT("mismatch", "x 100000\n", "x 100001\n");
    EXPECT("mismatch", "x 0.12\n", "y 0.12\n");
    tolerance = NULL;
    EXPECT("mismatch", "x 0.12\n", "x 0.13\n");
}

Test(printed, a_real_number_may_differ_by_four_times_its_own_movement)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const char *expected = "1: 5.000 7.000\n2: 5.000 7.000\n";
    g_ptr_array_add(texts, bytes_of(expected));
    g_ptr_array_add(texts, bytes_of("2: 5.000 7.000\n1: 5.010 7.000\n"));
    varied = texts;
    EXPECT("match", expected, "1: 4.960 7.000\n2: 5.000 7.000\n");
    EXPECT("mismatch", expected, "1: 4.950 7.000\n2: 5.000 7.000\n");
    EXPECT("mismatch", expected, "1: 5.000 7.010\n2: 5.000 7.000\n");
    EXPECT("mismatch", expected, "1: 5.000 7.000\n2: 5.010 7.000\n");
}

Test(printed, parts_of_lines_may_mix)
{
    source = "printf(\"%d \", i);";
    EXPECT("match", "1 2\n3 ", "3 1\n2 ");
    EXPECT("mismatch", "1 2 3 ", "1 2 4 ");
    EXPECT("unsupported", "12 3 ", "1 23 ");
}

Test(printed, addresses_may_differ_only_if_a_kernel_prints_one)
{
    EXPECT("mismatch", "at 0xa0\n", "at 0xb0\n");
    source = "printf(\"at %p\\n\", out);";
    EXPECT("match", "at 0xa0\n", "at 0xb0\n");
    EXPECT("mismatch", "at 0xa0\n", "to 0xb0\n");
    source = "printf(\"at %p %#x\\n\", out, i);";
    EXPECT("unsupported", "at 0xa0 0xc\n", "at 0xb0 0xd\n");
}

Test(printed, a_difference_in_more_than_a_driver_must_keep_proves_nothing)
{
    g_autofree char *much = g_strnfill((1 << 20) + 1, 'a');
    EXPECT("match", much, much);
    EXPECT("unsupported", much, "a\n");
    EXPECT("unsupported", NULL, "a\n");
}
