/* Input that would take too much time, memory or stack. */
#include "tests/unit/includes/fixture.h"

#include <pthread.h>

INCLUDES_SUITE(includes_limits);

Test(includes_limits, runaway_macros_are_cut_short)
{
    const char *source = "#include <a.h>\n#define M0 x\n";
    for (int i = 1; i <= 64; i++)
        source = format("%s#define M%d M%d M%d\n", source, i, i - 1, i - 1);
    CHECK(format("%s#include M64", source), .finds = "a.h", .incomplete = true);
}

Test(includes_limits, runaway_recursion_is_cut_short)
{
    put("x.h", "#undef X\n#define X\n#include \"x.h\"\n#include \"x.h\"");
    CHECK("#include <x.h>", .finds = "x.h", .incomplete = true);
}

static void *check_deep_nesting(void *unused)
{
    enum {
        DEEP = 5000
    };
    put("x.h", format("#undef X\n#define X\n#if %s1%s\n#endif\n#include \"x.h\"", repeat("F(", 60),
                      repeat(")", 60)));
    CHECK("#define F(x) x\n#include <x.h>", .finds = "x.h", .incomplete = true);
    CHECK(repeat("#if 1\n", DEEP), .finds = "", .incomplete = true);
    CHECK(format("#if %s1", repeat("(-", DEEP)), .finds = "", .incomplete = true);
    CHECK(format("#if %s1", repeat("1?1:", DEEP)), .finds = "", .incomplete = true);
    return unused;
}

Test(includes_limits, deep_nesting_fits_a_small_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)512 * 1024); /* sanitizers need most of it */
    cr_assert_eq(pthread_create(&thread, &attributes, check_deep_nesting, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

Test(includes_limits, too_many_candidates_are_reported)
{
    const char *source = "";
    for (int i = 0; i < 100; i++)
        source = format("%s#if __V == %d\n#define N <none%d.h>\n#endif\n", source, i, i);
    CHECK(format("%s#include N", source), .finds = "", .incomplete = true);
}
