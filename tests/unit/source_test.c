/* A kernel's parameters are taken from its source only where they are certain. */
#include "model/programs/code.h"

#include <criterion/criterion.h>
#include <string.h>

static void check_parameters(const char *text, const char *expected)
{
    g_autoptr(GHashTable) lists = cltape_source_find_parameters(text);
    cr_expect_str_eq(g_hash_table_lookup(lists, "k"), expected, "in %s", text);
}

Test(source, comments_and_line_breaks_are_dropped)
{
    check_parameters("kernel void k(\n int /* a, (b) */ x, // c, d\n\tlocal int *y) {}",
                     "int x, local int *y");
}

Test(source, a_kernel_may_be_declared_twice_alike)
{
    check_parameters("kernel void k(int x); kernel void k(int x) {}", "int x");
}

Test(source, uncertain_parameters_are_left_out)
{
    check_parameters("#if A\nkernel void k(int x) {}\n#else\nkernel void k(float x) {}\n#endif",
                     "");
    check_parameters("kernel void k(\n#if A\nint x\n#else\nfloat x\n#endif\n) {}", "");
    check_parameters("kernel void k(PAIR(int, x)) {}", "");
    check_parameters("kernel void k(int x /* cut", "");
}
