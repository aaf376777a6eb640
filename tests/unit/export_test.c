#include "analysis/export/syntax.h"
#include "analysis/faults/timing.h"

#include <criterion/criterion.h>

static void check(char *made, const char *expected)
{
    cr_assert_str_eq(made, expected);
    g_free(made);
}

Test(syntax, nothing_ends_a_comment)
{
    check(cltape_c_comment("a*/b/*c?\?/\n\\"), "a* /b/ *c? ?/__");
    check(cltape_c_comment("**//"), "** //");
}

Test(syntax, any_text_gives_a_harmless_stem)
{
    check(cltape_c_stem("__srcImage2D"), "src_image2d");
    check(cltape_c_stem("9; abort(); é"), "abort");
    check(cltape_c_stem("CL"), "the_cl");
    check(cltape_c_stem("+"), "");
}

Test(syntax, a_long_statement_is_not_broken_within_a_string)
{
    g_autofree char *filler = g_strnfill(100, 'x'),
                    *statement = g_strdup_printf("f(\"%s\\\", a\", b);", filler);
    GString *text = g_string_new(NULL);
    cltape_c_put_statement(text, statement);
    g_autofree char *expected = g_strdup_printf("    f(\"%s\\\", a\",\n            b);\n", filler);
    check(g_string_free(text, false), expected);
}

Test(estimate, passes_over_outliers_only_when_there_are_enough_samples)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    g_array_append_vals(samples, (double[]){90, 10, 11, 12, 1, 10}, 6);
    struct cltape_estimate few = cltape_estimate_of(samples);
    cr_assert(few.median == 10.5 && few.low == 1 && few.high == 90);
    g_array_append_vals(samples, (double[]){10, 11, 11, 12, 10, 11}, 6);
    struct cltape_estimate many = cltape_estimate_of(samples);
    cr_assert(many.median == 11 && many.low == 10 && many.high == 12);
}
