/* Branches that are live, dead, or up to the driver. */
#include "tests/unit/includes/fixture.h"

INCLUDES_SUITE(includes_conditions);

static const char *const yes = "a.h", *const no = "b.h", *const maybe = "a.h b.h";

static void check_condition(const char *before, const char *condition, const char *verdict)
{
    CHECK(
        format("%s\n#if %s\n#include \"a.h\"\n#else\n#include \"b.h\"\n#endif", before, condition),
        .finds = verdict);
}

Test(includes_conditions, dead_branches_stay_private)
{
    CHECK("#if 0\n#if 1\n#include \"@/private.h\"\n#else\n#include <private.h>\n#endif\n"
          "#elifdef NOBODY\n#include <private.h>\n#elifndef NOBODY\n#include <a.h>\n"
          "#elif 1\n#include <private.h>\n#else\n#include <private.h>\n#endif",
          .finds = "a.h");
}

Test(includes_conditions, unbalanced_conditionals_are_survived)
{
    CHECK("#endif\n#else\n#include <a.h>\n#if 0\n#include <private.h>", .finds = "a.h");
}

Test(includes_conditions, arithmetic_follows_c)
{
    static const char *const truths[] = {"1 + 2 * 3 == 7 && 7 - 2 - 1 == 4",
                                         "-1 < 0 && -1 > 0u && 2 >= 2 && 2 <= 2 && 1 != 2",
                                         "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
                                         "(0x10 | 010 | 0b1) == 25UL && (6 & 3) == 1 << 1",
                                         "~0 == -1 && !0 && +1 && 'a' == 97",
                                         "(0 ? 1 : 0 ? 2 : 3) == 3 && (1 ? -1 : 0u) > 0",
                                         "true && !false && !NOBODY",
                                         "1 || 1 / 0"};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(truths); i++) {
        check_condition("", truths[i], yes);
        check_condition("", format("!(%s)", truths[i]), no);
    }
    check_condition("", "1 / 0", maybe);
    check_condition("", "1 << 64", maybe);
    check_condition("", "(-0x7fffffffffffffff - 1) / -1", maybe);
    check_condition("", "0 +", maybe);
}

Test(includes_conditions, drivers_macros_are_unknown)
{
    check_condition("", "defined cl_khr_fp64", maybe);
    check_condition("", "defined(M_PI_H)", maybe);
    check_condition("", "__OPENCL_VERSION__ >= CL_VERSION_2_0", maybe);
    check_condition("", "__has_extension(x) && 1", maybe);
    check_condition("", "defined FP_FAST_FMA && 0", no);
    check_condition("", "POCL_DEVICE_ADDRESS_BITS == 64 || 1", yes);
    check_condition("", "defined __BLUR_H__", no);
    check_condition("#undef __AMD__", "defined __AMD__", no);
    check_condition("#define __AMD__ 2", "__AMD__ == 2", yes);
}

Test(includes_conditions, unknown_branches_leave_candidates)
{
    const char *either = "#ifdef __AMD__\n#define N 1\n#elif __NV__\n#define N 2\n"
                         "#else\n#define N 3\n#endif";
    check_condition(either, "N == 2", maybe);
    check_condition(either, "N == 0 || N == 4 || N != N", no);
    check_condition("#if __A\n#else\n#define N\n#endif", "defined N", maybe);
    check_condition("#define N\n#if __A\n#undef N\n#endif", "defined N", maybe);
    CHECK("#ifdef __AMD__\n#define N <a.h>\n#else\n#define N <b.h>\n#endif\n#include N",
          .finds = "a.h b.h");
}

Test(includes_conditions, branches_know_their_own_condition_and_nothing_of_each_other)
{
    CHECK("#if defined(__AMD__)\n#define AMD\n#ifndef __AMD__\n#include <private.h>\n#endif\n"
          "#elif defined AMD || defined __AMD__\n#include <private.h>\n#endif",
          .finds = "");
}

Test(includes_conditions, has_include_takes_the_file_but_does_not_enter_it)
{
    put("inc/x.h", "#include <private.h>");
    CHECK("#if __has_include(<x.h>)\n#else\n#include <b.h>\n#endif", "-Iinc -Dx=y",
          .finds = "inc/x.h");
    check_condition("", "__has_include(\"^@/inc/x.h\")", "a.h inc/x.h");
    check_condition("", "__has_include(\"c.h\")", "a.h b.h c.h");
    check_condition("", "defined __has_include && __has_include(\"none.h\")", no);
    check_condition("", "__has_include(<opencl-c.h>)", maybe);
    check_condition("", "0 && __has_include(\"private.h\")", no);
}
