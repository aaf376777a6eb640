/* The first error of a log is the line that a programmer would look for. */
#include "model/programs/build_log.h"

#include <criterion/criterion.h>

static void check_first(const char *log, guint count, const char *expected)
{
    g_autoptr(GPtrArray) errors = cltape_build_log_errors(log);
    cr_assert_eq(errors->len, count, "%u errors in %s", errors->len, log);
    g_autofree char *first = count ? cltape_build_error_describe(errors->pdata[0]) : g_strdup("");
    cr_expect_str_eq(first, expected);
}

#define INTEL_STEPS                                                                       \
    "Compilation started\nCompilation done\nLinking started\nLinking done\nDevice build " \
    "started\nOptions used by backend compiler: \nFailed to build device program\n"

Test(build_log, a_heading_is_not_the_message)
{
    check_first("Error(s) while linking: \nRecursion detected in function: 'f'\n"
                "-> Infringing function: 'f'\nDevice cpu failed to build the program\n",
                2, "Recursion detected in function: 'f'");
    check_first("Error(s) while linking: \nCannot find symbol g in kernel library\n", 1,
                "Cannot find symbol g in kernel library");
}

Test(build_log, a_message_that_ends_in_a_colon_goes_on)
{
    check_first(INTEL_STEPS "error: Unsupported recursive call in function:\n  k\n  f\n"
                            "remark: <unknown>:0:0: Kernel was 8-way vectorized\n"
                            "CompilerException Optimization error\n",
                1, "error: Unsupported recursive call in function: k, f");
}

Test(build_log, warnings_and_source_lines_that_say_error_are_passed_over)
{
    check_first("Compilation started\n3:1:2: warning: no error: here\n"
                "    1 | #warning no error: here\n      |  ^\n"
                "3:3:4: error: use of undeclared identifier 'x'\n    3 | *o=x;\n      |    ^\n"
                "Compilation failed\n",
                1, "line 3: use of undeclared identifier 'x'");
    check_first("<kernel>:2:1: warning: unused label\nerror: return;\n^~~~~~\n"
                "lib/a.h:7:9: error: expected ';'\n",
                1, "lib/a.h:7: expected ';'");
}

Test(build_log, linkers_and_assemblers_have_styles_of_their_own)
{
    check_first(INTEL_STEPS "CompilerException Failed to lookup symbol k\n"
                            "JIT session error: Symbols not found: [ g ]\n",
                1, "JIT session error: Symbols not found: [ g ]");
    check_first("\nptxas fatal   : Unresolved extern function 'g'\n", 1,
                "ptxas fatal   : Unresolved extern function 'g'");
    check_first("(file=input,line=0): Unresolved external reference to \"g\".\n\nMissing module.",
                2, "(file=input,line=0): Unresolved external reference to \"g\".");
}

Test(build_log, a_log_may_give_no_reason)
{
    check_first("", 0, "");
    check_first(INTEL_STEPS, 0, "");
}
